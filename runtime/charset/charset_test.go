package charset_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/big5"
	"github.com/flumec/flumec/runtime/charset/chinese"
	"github.com/flumec/flumec/runtime/charset/japanese"
	"github.com/flumec/flumec/runtime/charset/korean"
	"github.com/flumec/flumec/runtime/charset/singlebyte"
)

var samples = []struct {
	charset       charset.Charset
	text, encoded string
}{
	{charset.UTF8(), "a日😀", "a日😀"},
	{charset.Latin1(), "aé", "a\xE9"},
	{charset.UTF16(), "a😀", "\xFE\xFF\x00a\xD8\x3D\xDE\x00"},
	{charset.UTF16LE(), "\uFEFFa", "\xFF\xFEa\x00"},
	{charset.UTF32LE(), "a😀", "a\x00\x00\x00\x00\xF6\x01\x00"},
	{singlebyte.Windows1252(), "a€", "a\x80"},
	{singlebyte.ISO8859Part5(), "я\u0085", "\xEF\x85"},
	{chinese.GB2312(), "a中", "a\xD6\xD0"},
	{chinese.GBK(), "中丂", "\xD6\xD0\x81\x40"},
	{chinese.GB18030(), "中\u0080😀", "\xD6\xD0\x81\x30\x81\x30\x94\x39\xFC\x36"},
	{big5.Big5(), "中ぁ", "\xA4\xA4\xC6\xA5"},
	{japanese.ShiftJIS(), "ｱ表〜", "\xB1\x95\x5C\x81\x60"},
	{japanese.Windows31J(), "①～", "\x87\x40\x81\x60"},
	{japanese.EUCJP(), "ｱ日丂", "\x8E\xB1\xC6\xFC\x8F\xB0\xA1"},
	{korean.EUCKR(), "가", "\xB0\xA1"},
	{korean.Windows949(), "갂", "\x81\x41"},
}

func TestRoundTripWithoutAllocation(t *testing.T) {
	for _, s := range samples {
		text, encoded := []byte(s.text), []byte(s.encoded)
		var gotText, gotEncoded []byte
		var err error
		allocs := testing.AllocsPerRun(5, func() {
			gotText, err = s.charset.AppendDecode(gotText[:0], encoded, charset.Fail)
			gotEncoded = s.charset.AppendEncode(gotEncoded[:0], text)
		})
		if err != nil || string(gotText) != s.text || string(gotEncoded) != s.encoded || allocs != 0 {
			t.Errorf("%s: got %q, %q, %v with %v allocations", s.charset, gotText, gotEncoded, err, allocs)
		}
	}
}

// A reader may be handed any number of bytes, and must cut between characters.
func TestPrefixEndsAtABoundary(t *testing.T) {
	for _, s := range samples {
		c, skip := s.charset.ForStream([]byte(s.encoded))
		src := []byte(s.encoded[skip:])
		for n := range len(src) + 1 {
			size, _ := c.Prefix(src[:n], n)
			head, errHead := c.AppendDecode(nil, src[:size], charset.Fail)
			whole, errTail := c.AppendDecode(head, src[size:], charset.Fail)
			if errHead != nil || errTail != nil || string(whole) != s.text || n-size >= charset.MaxCharLen {
				t.Errorf("%s: %d bytes are cut at %d, and give %q", c, n, size, whole)
			}
		}
	}
}

func TestPrefixCountsUTF16Units(t *testing.T) {
	for limit, want := range [][2]int{{0, 0}, {1, 1}, {1, 1}, {5, 3}, {8, 4}, {8, 4}} {
		if size, units := charset.UTF8().Prefix([]byte("a😀日"), limit); [2]int{size, units} != want {
			t.Errorf("limit %d: got %d bytes and %d units, want %v", limit, size, units, want)
		}
	}
}

func TestPolicies(t *testing.T) {
	for policy, want := range map[charset.Policy]string{charset.Fail: "a", charset.Replace: "a\uFFFD\nb\uFFFD", charset.Ignore: "a\nb"} {
		for _, c := range []charset.Charset{charset.UTF8(), charset.ASCII(), chinese.GBK(), chinese.GB18030(), japanese.EUCJP()} {
			got, err := c.AppendDecode(nil, []byte("a\xE4\nb\xE4"), policy)
			e, failed := errors.AsType[*charset.DecodeError](err)
			if string(got) != want || failed != (policy == charset.Fail) || failed && e.Offset != 1 {
				t.Errorf("%s, policy %d: got %q, %v", c, policy, got, err)
			}
		}
	}
}

func TestIndexNewline(t *testing.T) {
	// The first two characters hold the bytes of LF, but not in one unit.
	const text = "\u0A00\u0100\u0A0A\nx\n"
	for _, c := range []charset.Charset{charset.UTF8(), chinese.GB18030(), charset.UTF16BE(), charset.UTF16LE(), charset.UTF32BE(), charset.UTF32LE()} {
		src, line := c.AppendEncode(nil, []byte(text)), c.AppendEncode(nil, []byte(text[:strings.IndexByte(text, '\n')]))
		offset, size := c.IndexNewline(src)
		if offset != len(line) || size != len(c.AppendEncode(nil, []byte("\n"))) {
			t.Fatalf("%s: got %d bytes at %d", c, size, offset)
		}
		if offset, _ := c.IndexNewline(src[:offset+size-1]); offset != -1 {
			t.Errorf("%s: found part of an LF at %d", c, offset)
		}
	}
}

func TestByteOrderMarkHoldsForTheStream(t *testing.T) {
	c, skip := charset.UTF16().ForStream([]byte("\xFF\xFEa\x00"))
	got, err := c.AppendDecode(nil, []byte("\xFF\xFEb\x00"), charset.Fail)
	if skip != 2 || err != nil || string(got) != "\uFEFFb" {
		t.Errorf("skipped %d, then got %q, %v", skip, got, err)
	}
}

func BenchmarkDecodeGBK(b *testing.B) {
	c := chinese.GBK()
	src := c.AppendEncode(nil, []byte(strings.Repeat("2024-03-05 INFO 用户登录成功，耗时 12 毫秒\n", 100)))
	var dst []byte
	b.SetBytes(int64(len(src)))
	for b.Loop() {
		dst, _ = c.AppendDecode(dst[:0], src, charset.Replace)
	}
}
