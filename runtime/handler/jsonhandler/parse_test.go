package jsonhandler

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/event"
)

// Any bytes end in events or an error, and strict JSON reads as it was written.
func FuzzParse(f *testing.F) {
	f.Add(`[{headers:{n:1.50,'a':"\ud83d\ude00\ud83d"};body=>x,/**/o:[1,,{}]},{"headers":[["k","v"]]}] # end`, "k\"\\")
	f.Add("é\x00\n\u2028<", "")
	f.Fuzz(func(t *testing.T, text, name string) {
		_ = parse([]byte(text), event.Of())
		if !utf8.ValidString(text) || !utf8.ValidString(name) {
			return
		}
		strict, _ := json.Marshal([]struct {
			Headers map[string]string `json:"headers"`
			Body    string            `json:"body"`
		}{{map[string]string{name: text}, text}})
		b := event.Of()
		if err := parse(strict, b); err != nil || len(b.Events) != 1 || b.Events[0].String() != "{"+name+"="+text+"} "+text {
			t.Errorf("%s gives %q, %v", strict, b.Events, err)
		}
	})
}

func TestNoAllocationPerEvent(t *testing.T) {
	text := "[" + strings.Repeat(`{"headers":{"host":"web1"},"body":"a \"line\""},`, 999) + "{}]"
	var pool event.Pool
	allocs := testing.AllocsPerRun(20, func() {
		b := pool.Get()
		if err := parse(b.Use(copy(b.Spare(len(text)), text)), b); err != nil || len(b.Events) != 1000 {
			t.Fatal(len(b.Events), err)
		}
		b.Release()
	})
	if allocs > 30 {
		t.Errorf("%.0f allocations for 1,000 events", allocs)
	}
}
