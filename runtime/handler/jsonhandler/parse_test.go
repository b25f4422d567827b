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

// Runs of each length lie before, between and after escapes, which moves them by different amounts.
func TestEscapesAmongRuns(t *testing.T) {
	escapes := map[string]string{
		``: "", `\"`: `"`, `\'`: "'", `\\`: `\`, `\n`: "\n", "\\\n": "\n",
		`\u5546`: "商", `\uD83D\ude00`: "😀", `\ud83d\u0041`: "?A", `\ude00`: "?",
	}
	letters := strings.Repeat("abcdefghijklmnopqrstuvwxyz", 3)
	for escape, meaning := range escapes {
		for _, quote := range []string{`"`, `'`} {
			for length := range len(letters) {
				run := letters[:length]
				text := "[{body:" + quote + run + escape + run + escape + run + quote + "}]"
				want := run + meaning + run + meaning + run
				b := event.Of()
				err := parse([]byte(text), b)
				if err != nil || string(b.Events[0].Body) != want {
					t.Fatalf("%s gives %q, %v; want %q", text, b.Events, err, want)
				}
			}
		}
	}
}

func TestBrokenStrings(t *testing.T) {
	for text, want := range map[string]string{
		`[{"body":"abc`:          "at byte 10: expected the end of the string",
		`[{"body":"abc\"}]`:      "at byte 10: expected the end of the string",
		`[{"body":"abc\`:         "at byte 14: expected an escape",
		`[{"body":"abc\x"}]`:     "at byte 14: expected an escape",
		`[{"body":"abc\u12g4"}]`: "at byte 14: expected an escape",
		`[{"body":"abc\u12`:      "at byte 14: expected an escape",
	} {
		err := parse([]byte(text), event.Of())
		if err == nil || !strings.HasSuffix(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", text, err, want)
		}
	}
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
