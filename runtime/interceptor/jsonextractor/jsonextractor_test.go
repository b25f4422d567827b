package jsonextractor

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/interceptor/jsonfilter"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

func extract(i *Interceptor, body string) *event.Draft {
	d := event.NewDraft(event.Of())
	d.Load(&event.Event{Body: []byte(body)})
	i.Intercept(&d)
	return &d
}

func TestValues(t *testing.T) {
	for _, c := range []struct {
		header     Header
		body, want string
		fault      bool
	}{
		{Header{Path: "a.table"}, `{"table":"no","a":{"table":"orders"}}`, "{h=orders}", false},
		{Header{Path: `$.a[1]["b.c"]`}, `{"a":[0,{"b.c":"\u540d\n"}]}`, "{h=名\n}", false},
		{Header{Path: "a"}, "\ufeff{\"\\u0061\": [1, 2]}\r", "{h=[1, 2]}", false},
		{Header{Path: "a.b"}, `{"a":{"b":1},"a":{"c":2}}`, "{}", false},
		{Header{Path: "a", Default: "none"}, `{"a":null}`, "{h=none}", false},
		{Header{Path: "a", Default: "none"}, `{"a":""}`, "{h=}", false},
		{Header{Path: "a", Default: "none"}, `{"a":1,`, "{h=none}", true},
		{Header{Path: "a", Unit: "seconds"}, `{"a":1700000000}`, "{h=1700000000000}", false},
		{Header{Path: "a", Unit: "seconds"}, `{"a":"1700000000.0019"}`, "{h=1700000000001}", false},
		{Header{Path: "a", Unit: "seconds"}, `{"a":-1.7E9}`, "{h=-1700000000000}", false},
		{Header{Path: "a", Unit: "milliseconds"}, `{"a":12.5}`, "{h=12}", false},
		{Header{Path: "a", Unit: "nanoseconds"}, `{"a":1700000000123999999}`, "{h=1700000000123}", false},
		{Header{Path: "a", Unit: "seconds"}, `{"a":1e30}`, "{}", true},
		{Header{Path: "a", Unit: "seconds"}, `{"a":"soon"}`, "{}", true},
		{Header{Path: "a", Unit: "seconds"}, `{"a":""}`, "{}", true},
	} {
		c.header.Name = "h"
		d := extract(New(Config{Headers: []Header{c.header}}), c.body)
		if got := string(d.AppendHeaders(nil)); got != c.want || (d.Err() != nil) != c.fault {
			t.Errorf("%s of %s: got %s and the fault %v, want %s", c.header.Path, c.body, got, d.Err(), c.want)
		}
	}
}

func TestBadPaths(t *testing.T) {
	for _, path := range []string{"a..b", "a.", "/a/b", "a[", "a[-1]", "a[*]", "a.*", `a["b]`, "a[0]b", `"a"`} {
		if steps, err := ParsePath(path); err == nil {
			t.Errorf("%s was read as %q", path, steps)
		}
	}
}

func TestAfterAFilter(t *testing.T) {
	filter, i := jsonfilter.New(jsonfilter.Config{}), New(Config{Headers: []Header{{Name: "h", Path: "a"}}})
	for rewritten, want := range map[string]string{"": "1", `{ "a":2}`: "2", `{"a":33`: ""} {
		d := event.NewDraft(event.Of())
		d.Load(&event.Event{Body: []byte(`{"a": 1}`)})
		if filter.Intercept(&d); rewritten != "" {
			d.Body = []byte(rewritten)
		}
		if i.Intercept(&d); string(d.Value("h")) != want {
			t.Errorf("got %s, want %q", d.Event, want)
		}
	}
}

// lookUp is what encoding/json finds at a path.
func lookUp(value json.RawMessage, steps []string) (text string, found bool) {
	for _, step := range steps {
		var (
			object map[string]json.RawMessage
			array  []json.RawMessage
		)
		if json.Unmarshal(value, &object) == nil {
			value = object[step]
		} else if n := indexOf(step); json.Unmarshal(value, &array) == nil && n >= 0 && n < len(array) {
			value = array[n]
		} else {
			return "", false
		}
	}
	if value == nil || string(value) == "null" {
		return "", false
	}
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	return text, true
}

func FuzzExtract(f *testing.F) {
	paths := [][]string{{"a"}, {"a", "b"}, {"a", "1", "b"}, {"0"}, {"é"}, {""}}
	var config Config
	for n, steps := range paths {
		config.Headers = append(config.Headers, Header{Name: fmt.Sprint(n), Path: `["` + strings.Join(steps, `"]["`) + `"]`})
	}
	for _, s := range []string{`{"a" : {"b":"x\ty"} , "\u00e9":1.50, "":true}`, `{"a":[1, {"b":{"c":[]}}],"0":null}`, `[ "x" , 2 ]`, `{"a":{"b":1},"a":2}`} {
		for cut := range len(s) + 1 {
			f.Add([]byte(s[:cut]))
			f.Add(slices.Delete([]byte(s), cut, min(cut+1, len(s))))
		}
	}
	i := New(config)
	f.Fuzz(func(t *testing.T, body []byte) {
		d, plain := extract(i, string(body)), bytes.TrimPrefix(body, []byte("\ufeff"))
		if !errors.Is(d.Err(), jsonscan.ErrTooDeep) && (d.Err() == nil) != json.Valid(plain) {
			t.Fatalf("%q: got the fault %v", body, d.Err())
		}
		if !utf8.Valid(body) || errors.Is(d.Err(), jsonscan.ErrTooDeep) {
			return // There encoding/json replaces bytes, and has another limit.
		}
		for n, steps := range paths {
			got, ok := d.Header(fmt.Sprint(n))
			if want, found := lookUp(plain, steps); string(got) != want || ok != found {
				t.Fatalf("%q of %q: got %q (%v), want %q (%v)", steps, body, got, ok, want, found)
			}
		}
	})
}

func TestFastjsonSyntax(t *testing.T) {
	filter := jsonfilter.New(jsonfilter.Config{Syntax: "fastjson", ObjectsOnly: true})
	extractor := New(Config{Syntax: "fastjson", Headers: []Header{{Name: "h", Path: "a.b"}}})
	var kept []*event.Draft
	for _, body := range []string{`{a:{'b':007,}}`, `{"a":{"b":1}}`, ``, `[1,]`, `{a:{b:'x'}} // y`, `{a:`} {
		d := event.NewDraft(event.Of())
		d.Load(&event.Event{Body: []byte(body)})
		if filter.Intercept(&d) && extractor.Intercept(&d) {
			kept = append(kept, &d)
		}
	}
	var got []string
	for _, d := range kept {
		got = append(got, string(d.AppendHeaders(nil))+string(d.Body))
	}
	if want := []string{`{h=7}{a:{'b':007,}}`, `{h=1}{"a":{"b":1}}`, `{}`, `{h=x}{a:{b:'x'}} // y`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
