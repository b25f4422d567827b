package jsonhandler

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"testing"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/jsonwrite"
)

// FuzzLines wants any text that is accepted to give an event for each line, and any event
// to come back from the line that the json serializer makes of it.
func FuzzLines(f *testing.F) {
	f.Add([]byte("{\"headers\":{\"a\":\"\\n\"},\"body\":{}}\r\n\n[1]\n{\"body_base64\":\"/w==\"}"), "host")
	f.Add([]byte("\xff"), "\xfe")
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		b := event.Of()
		if parseLines(slices.Clone(data), b) == nil {
			lines := 0
			for line := range bytes.Lines(bytes.TrimPrefix(data, []byte("\ufeff"))) {
				lines += min(len(bytes.Trim(line, " \t\r\n")), 1)
			}
			if len(b.Events) != lines {
				t.Fatalf("%d lines gave %d events", lines, len(b.Events))
			}
		}

		want := event.Event{Headers: []event.Header{{Name: name, Value: data}}, Body: data}
		line := jsonwrite.AppendHeaders([]byte("{"), want.Headers)
		line = fmt.Appendf(line, `"body_base64":%q}`, base64.StdEncoding.EncodeToString(data))
		b = event.Of()
		err := parseLines(line, b)
		if err != nil || len(b.Events) != 1 || b.Events[0].String() != want.String() {
			t.Errorf("%s gave %q, %v", line, b.Events, err)
		}
	})
}
