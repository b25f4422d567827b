package properties

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/flumec/flumec/runtime/charset"
)

// FuzzEntries wants every place to lie within the file, and every entry to survive being
// written with escapes, as Java's Properties.store would.
func FuzzEntries(f *testing.F) {
	f.Add([]byte("# c\r\na.b = x \\\n  y\\u00e9\\ud83d\\ude00\nk\\ 1:\\q\\ \n\\\n\\u12"))
	f.Add([]byte("\xff\xfea\x00=\x00b\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text := Decode(data, charset.UTF8())
		for line := range Lines(text) {
			if line.IsComment || line.Text == "" {
				continue
			}
			e := line.Entry()
			for _, at := range slices.Concat(e.Dropped, e.BadEscapes, []Range{e.KeyAt, e.ValueAt, e.LostBackslash, e.BadText}) {
				if at.Start < 0 || at.Start > at.End || at.End > len(text) {
					t.Fatalf("%v is not within %q", at, text)
				}
			}
			if len(e.Offsets) != len(e.Value)+1 || !slices.IsSorted(e.Offsets) {
				t.Fatalf("%q has the offsets %v", e.Value, e.Offsets)
			}
			for stored := range Lines(escaped(e.Key) + "=" + escaped(e.Value)) {
				again := stored.Entry()
				if again.Key != e.Key || again.Value != e.Value {
					t.Fatalf("%q=%q came back as %q=%q", e.Key, e.Value, again.Key, again.Value)
				}
			}
		}
	})
}

func escaped(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&out, `\u%04x`, unit)
	}
	return out.String()
}
