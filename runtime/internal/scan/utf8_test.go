package scan

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func compareUTF8(t *testing.T, s []byte) {
	if got, want := ValidUTF8(s), utf8.Valid(s); got != want {
		t.Fatalf("ValidUTF8(%q) = %t", s, got)
	}
	if len(s) >= minFollowed && followsUTF8(s) != followsUTF8Portable(s) {
		t.Fatalf("followsUTF8(%q) differs from its twin", s)
	}
}

// The edges are the bytes at which a rule of UTF-8 changes.
func TestUTF8Sequences(t *testing.T) {
	const edges = "\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xe1\xec\xed\xee\xef\xf0\xf1\xf3\xf4\xf5\xff"
	const n, length = len(edges), 50
	for _, place := range []int{0, 33, length - 4} {
		s := bytes.Repeat([]byte("x"), length)
		for k := range n * n * n * n {
			s[place], s[place+1], s[place+2], s[place+3] = edges[k%n], edges[k/n%n], edges[k/n/n%n], edges[k/n/n/n]
			compareUTF8(t, s)
		}
	}
}

func TestUTF8AtEachLengthAndPlace(t *testing.T) {
	for length := range 330 {
		s := bytes.Repeat([]byte("x"), length)
		for place := range length {
			for _, sequence := range []string{"\x80", "\xe5\x95", "商", "😀", "\xed\xa0\x80"} {
				n := copy(s[place:], sequence) // The end of s may cut it short.
				compareUTF8(t, s)
				copy(s[place:], "xxxx"[:n])
			}
		}
	}
}

func BenchmarkValidUTF8(b *testing.B) {
	for _, unit := range []string{"GET / ", "商品 ", "商品" + strings.Repeat("x", 200)} {
		text := bytes.Repeat([]byte(unit), 64<<10/len(unit))
		for name, valid := range map[string]func([]byte) bool{"scan": ValidUTF8, "utf8": utf8.Valid} {
			b.Run(fmt.Sprintf("%.6s/%s", unit, name), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					valid(text)
				}
			})
		}
	}
}
