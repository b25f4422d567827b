package props

import (
	"testing"

	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/runtime/charset"
)

func parse(text string) (entries []*Entry, failed bool) {
	var log diag.Log
	entries = Parse("a.properties", 0, []byte(text), charset.Charset{}, &log)
	for _, d := range log.Sorted(nil) {
		failed = failed || d.Warning == ""
	}
	return entries, failed
}

func TestEntries(t *testing.T) {
	for _, c := range []struct{ text, key, value string }{
		{"k=v", "k", "v"},
		{" k \t: v ", "k", "v"},
		{"k v w", "k", "v w"},
		{"k == v", "k", "= v"},
		{"=====", "", "===="},
		{`a\ b\=c=\\d\d`, "a b=c", `\dd`},
		{"k=a\\\r\n  #b", "k", "a#b"},
		{"k\\\n  ey\\\n=v\\", "key", "v"},
		{"# a comment \\\nk=v", "k", "v"},
		{`k=\u4e2d\uD83D\uDE00`, "k", "中😀"},
		{`k=\t a\tb \u0001`, "k", "a\tb"},
		{"k=${a", "k", "${a"},
	} {
		entries, failed := parse(c.text)
		if failed || len(entries) != 1 || entries[0].Key != c.key || entries[0].Value != c.value {
			t.Errorf("%q: want only %q = %q, got %d entries, the first %+v", c.text, c.key, c.value, len(entries), entries[0])
		}
	}
}

func TestBadValues(t *testing.T) {
	for _, text := range []string{`k=C:\users`, `k=\u12`, `k=\uD83D!`, "k=\xff"} {
		if entries, failed := parse(text + "\nnext=1"); !failed || len(entries) != 2 || !entries[0].Broken || entries[1].Broken {
			t.Errorf("%q should be an error that spoils only its own line", text)
		}
	}
}

func TestPlacesWithinAValue(t *testing.T) {
	entries, _ := parse("k = \\tone\\u00e9 \\\n    two")
	e := entries[0]
	if at := e.Within(len("oneé "), len(e.Value)); at.Text() != "two" || at.String() != "a.properties:2:5" {
		t.Errorf("got %q at %v", at.Text(), at)
	}
	if at := e.Within(3, 5); at.Text() != `\u00e9` {
		t.Errorf("got %q", at.Text())
	}
}
