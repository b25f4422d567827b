package newline

import (
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/charset"
)

func TestFinderAgreesWithTheCharset(t *testing.T) {
	// In UTF-16, one byte of Ċ is that of a line feed.
	lines := strings.Repeat("Ċ商品\n\n"+strings.Repeat("x", 70)+"\n", 5) + "unfinished"
	for _, c := range []charset.Charset{{}, charset.Latin1(), charset.UTF16LE(), charset.UTF16BE()} {
		text := c.AppendEncode(nil, []byte(lines))
		var finder Finder
		finder.Reset(text, c)
		for rest := text; len(rest) > 0; rest = rest[finder.width:] {
			for _, limit := range []int{0, min(9, len(rest)), len(rest)} {
				offset, width := finder.Index(rest, limit)
				wantOffset, wantWidth := c.IndexNewline(rest[:limit])
				if offset != wantOffset || width != wantWidth {
					t.Fatalf("%s: got %d, %d in %q; want %d, %d", c.Name(), offset, width, rest[:limit], wantOffset, wantWidth)
				}
			}
		}
	}
}
