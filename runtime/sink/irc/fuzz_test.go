package irc

import (
	"bytes"
	"testing"
	"unicode/utf8"
)

func FuzzCut(f *testing.F) {
	f.Add([]byte("one\r\nQUIT\x00 日本語のテキスト"), uint8(3))
	f.Fuzz(func(t *testing.T, body []byte, extra uint8) {
		room := utf8.UTFMax + int(extra)
		for text, rest := cut(body, room); text != nil; text, rest = cut(rest, room) {
			if len(text) > room || bytes.ContainsAny(text, breaks) || utf8.Valid(body) && !utf8.Valid(text) {
				t.Fatalf("a message is %q", text)
			}
		}
	})
}
