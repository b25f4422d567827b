//go:build unix

package external_test

import (
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/configfilter/external"
	"github.com/flumec/flumec/runtime/value/late"
)

func script(text string) late.Filter {
	return external.New(external.Config{Command: []string{"/bin/sh", "-c", text, "sh"}})
}

func TestTheFirstLineIsTheValue(t *testing.T) {
	if got, err := script(`printf ' %s \r\nmore' "$1"`).Lookup("key"); got != " key " || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAKeyIsAskedForOnce(t *testing.T) {
	f := script("echo $$")
	first, _ := f.Lookup("key")
	if second, err := f.Lookup("key"); first != second || err != nil {
		t.Errorf("got %q, then %q, %v", first, second, err)
	}
}

func TestFailuresShowNoOutput(t *testing.T) {
	for text, want := range map[string]string{
		"echo hunter2; echo hunter2 >&2; exit 3": "exit status 3",
		"true":                                   "printed nothing",
		"head -c 2000000 /dev/zero":              "more than 1 MB",
	} {
		if _, err := script(text).Lookup("key"); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
