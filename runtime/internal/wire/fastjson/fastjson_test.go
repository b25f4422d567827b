package fastjson

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

// strictForms has "" for a text that is invalid.
var strictForms = map[string]string{
	``:                                 `null`,
	`// nothing`:                       ``,
	`{'a':'it\'s "so"'}`:               `{"a":"it's \"so\""}`,
	`{a_1:1, 2:3}`:                     `{"a_1":1,"2":3}`,
	`{,"a":[1,,2 3,],}`:                `{"a":[1,2,3]}`,
	"{\"a\"/*b*/:\"\t\"} // c":         `{"a":"\u0009"}`,
	`[007,-00.50,1.,2L,+3,1e2D]`:       `[7,-0.50,1,2,3,1e2]`,
	`["\x41\v\1"]`:                     `["\u0041\u000b\u0001"]`,
	`[NaN,undefined,new Date(5),true]`: `[null,null,5,true]`,
	`Set[1]`:                           `[1]`,
	`{"a":1`:                           ``,
	`{"a":1 "b":2}`:                    ``,
	`{"a":b}`:                          ``,
	`{"a":"\q"}`:                       ``,
	`{} {}`:                            ``,
	`plain text`:                       ``,
}

func TestAppendStrict(t *testing.T) {
	for text, want := range strictForms {
		got, err := AppendStrict(nil, []byte(text))
		if string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%s became %s (%v), want %s", text, got, err, want)
		}
	}
	if _, err := AppendStrict(nil, []byte(strings.Repeat("[", maxDepth+1))); !errors.Is(err, jsonscan.ErrTooDeep) {
		t.Errorf("a deep text gives %v", err)
	}
}

func FuzzAppendStrict(f *testing.F) {
	for text := range strictForms {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		strict, err := AppendStrict(nil, text)
		if err == nil && !json.Valid(strict) {
			t.Errorf("%q became %q", text, strict)
		}
		if errors.Is(err, errInvalid) && json.Valid(text) {
			t.Errorf("%q is refused", text)
		}
	})
}
