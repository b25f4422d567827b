package agent

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"

	"github.com/flumec/flumec/runtime/component"
)

// FuzzStatus wants whatever an agent says of its components to be shown with no control
// character that a terminal would obey.
func FuzzStatus(f *testing.F) {
	seed, err := json.Marshal(Status{Components: []ComponentStatus{
		{Kind: component.Source, Name: "r\x1b[2J", Trouble: "\a"}, {Kind: component.Channel, Name: "c"}, {Kind: component.Sink, Name: "k", Channels: []string{"c"}},
	}})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed)
	f.Fuzz(func(t *testing.T, answer []byte) {
		var s Status
		if json.Unmarshal(answer, &s) != nil {
			return
		}
		shown := renderStatus(Status{}, s) + renderStatus(s, s)
		if strings.ContainsFunc(shown, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Errorf("it shows %q", shown)
		}
	})
}
