package hostfile

import (
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/value/shape"
)

// FuzzExpand wants any references among three keys to end within the limit, and text with
// no reference to stay as it is. It reads no variable, so that a failure can be repeated.
func FuzzExpand(f *testing.F) {
	f.Add("${b}/${c:-x}/$${d}", "${${c}}${env:HOME}", "c")
	f.Add("${b}${b}", "${c}${c}", "${a")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		file := newFile(shape.Shape{})
		file.entries = map[string]entry{"a": {value: a}, "b": {value: b}, "c": {value: c}}
		got, err := file.expandKeys("a", a)
		if len(got) > 1<<20 {
			t.Fatalf("it grew to %d bytes", len(got))
		}
		if !strings.Contains(a, "${") && (got != a || err != nil) {
			t.Fatalf("%q became %q, %v", a, got, err)
		}
		if err != nil {
			return
		}
		// A key that only refers to another has that one's value, short of a limit.
		const other = "a key that no value names"
		indirect, err := file.expandKeys(other, "<${a}>")
		if err == nil && indirect != "<"+got+">" {
			t.Errorf("directly %q, and through a reference %q", got, indirect)
		}
	})
}
