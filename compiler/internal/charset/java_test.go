//go:build integration

package charset

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/flumec/flumec/compiler/internal/gentest"
	"github.com/flumec/flumec/runtime/charset"
)

// TestAgainstJava decodes every sequence of one and two bytes, the longer ones
// where there are any, and encodes every character of the basic plane.
func TestAgainstJava(t *testing.T) {
	var characters [][]byte
	for r := rune(0); r <= utf8.MaxRune; r++ {
		if utf8.ValidRune(r) && (r <= 0xFFFF || r%997 == 0) {
			characters = append(characters, utf8.AppendRune(nil, r))
		}
	}
	var requests []string
	var inputs [][][]byte
	for _, e := range entries {
		name := e.charset.Name()
		encoded := sequences(e)
		requests = append(requests, "names "+name, "decode "+name+" "+hexWords(encoded), "encode "+name+" "+hexWords(characters))
		inputs = append(inputs, encoded)
	}
	answers := gentest.Java(t, "testdata/Oracle.java")(requests)

	for i, e := range entries {
		c := e.charset
		t.Run(c.Name(), func(t *testing.T) {
			if got := strings.TrimSpace(c.Name() + " " + e.aliases); got != answers[3*i] {
				t.Errorf("names are %q, want %q", got, answers[3*i])
			}
			compare(t, c.Name(), "decode", inputs[i], answers[3*i+1], func(src []byte) []byte {
				text, _ := c.AppendDecode(nil, src, charset.Replace)
				return text
			})
			compare(t, c.Name(), "encode", characters, answers[3*i+2], func(src []byte) []byte { return c.AppendEncode(nil, src) })
		})
	}
}

func compare(t *testing.T, name, what string, inputs [][]byte, answer string, convert func([]byte) []byte) {
	t.Helper()
	var wrong []string
	for i, want := range strings.Split(answer, " ") {
		if got := convert(inputs[i]); hex.EncodeToString(got) != want {
			java, _ := hex.DecodeString(want)
			if what == "encode" {
				wrong = append(wrong, fmt.Sprintf("%X:%X/%X", []rune(string(inputs[i])), got, java))
			} else if !isDeliberate(name, inputs[i], got, java) {
				wrong = append(wrong, fmt.Sprintf("%X:%X/%X", inputs[i], []rune(string(got)), []rune(string(java))))
			}
		}
	}
	if len(wrong) > 0 {
		t.Errorf("%s: %d differ (input:ours/Java's): %s", what, len(wrong), wrong[:min(len(wrong), maxShown)])
	}
}

const maxShown = 40

// isDeliberate reports whether ours differs from Java's decoding in a documented
// way: Java swallows ASCII after a bad first byte, and lets a surrogate in UTF-32
// through, to be written as '?'.
func isDeliberate(name string, src, ours, java []byte) bool {
	const bad = "\uFFFD"
	switch {
	case name == "EUC-JP" || name == "GB18030":
		return len(src) == 2 && src[1] < utf8.RuneSelf && string(java) == bad && string(ours) == bad+string(src[1:])
	case strings.HasPrefix(name, "UTF-32"):
		return string(ours) == strings.ReplaceAll(string(java), "?", bad)
	}
	return false
}

func hexWords(list [][]byte) string {
	words := make([]string, len(list))
	for i, b := range list {
		words[i] = hex.EncodeToString(b)
	}
	return strings.Join(words, " ")
}

func sequences(e Entry) (list [][]byte) {
	for b := range 0x100 {
		list = append(list, []byte{byte(b)})
	}
	if e.pkg == "/singlebyte" {
		return list
	}
	for code := 0x8000; code <= 0xFFFF; code++ {
		list = append(list, []byte{byte(code >> 8), byte(code)})
	}
	switch name := e.charset.Name(); {
	case name == "GB18030":
		for n := range 126 * 10 * 126 * 10 {
			if n < 40000 || n%101 == 0 {
				list = append(list, []byte{byte(0x81 + n/12600), byte('0' + n/1260%10), byte(0x81 + n/10%126), byte('0' + n%10)})
			}
		}
	case name == "EUC-JP":
		for n := range 94 * 94 {
			list = append(list, []byte{0x8F, byte(0xA1 + n/94), byte(0xA1 + n%94)})
		}
	case strings.Contains(name, "UTF"):
		const edges = "\x00\x00\x00\x00\x01\x0A\x10\x11A\x7F\x80\x8F\x90\x9F\xA0\xBF\xC0\xC2\xD8\xDC\xDF\xE0\xED\xEF\xF0\xF4\xF5\xFE\xFF"
		random := rand.New(rand.NewPCG(1, 2))
		for range 20000 {
			b := []byte([]string{"", "", "\xFE\xFF", "\xFF\xFE", "\x00\x00\xFE\xFF", "\xFF\xFE\x00\x00"}[random.IntN(6)])
			for range 1 + random.IntN(8) {
				b = append(b, edges[random.IntN(len(edges))])
			}
			list = append(list, b)
		}
	}
	return list
}
