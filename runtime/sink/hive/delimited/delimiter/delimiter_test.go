package delimiter

import (
	"fmt"
	"testing"
)

func TestSplit(t *testing.T) {
	for _, c := range [][3]string{
		{",", "a,,c,d", `["a" "" "c"]`},
		{`"|"`, "a|b", `["a" "b"]`},
		{`"`, `a"`, `["a" ""]`},
		{`"\t"`, "a\tb", `["a" "b"]`},
		{`\u0001`, "a\x01b", `["a" "b"]`},
		{`\|\|`, "a|b||c", `["a|b" "c"]`},
		{`\s+`, "a  b\tc d", `["a" "b" "c"]`},
		{`[,;]`, "a;", `["a" ""]`},
	} {
		d, err := Parse(c[0])
		if got := fmt.Sprintf("%q", d.Split(nil, []byte(c[1]), 3)); err != nil || got != c[2] {
			t.Errorf("%s splits %q into %s, want %s: %v", c[0], c[1], got, c[2], err)
		}
	}
	for _, setting := range []string{`""`, "||", ",(?=x)", "[a-z&&b]"} {
		if _, err := Parse(setting); err == nil {
			t.Errorf("%s is accepted", setting)
		}
	}
}
