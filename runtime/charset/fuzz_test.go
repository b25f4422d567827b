package charset_test

import (
	"testing"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/big5"
	"github.com/flumec/flumec/runtime/charset/chinese"
	"github.com/flumec/flumec/runtime/charset/japanese"
	"github.com/flumec/flumec/runtime/charset/korean"
)

func FuzzDecode(f *testing.F) {
	all := []charset.Charset{
		charset.UTF8(), charset.UTF16(), charset.UTF32(), charset.ASCII(),
		chinese.GBK(), chinese.GB18030(), japanese.ShiftJIS(), japanese.EUCJP(), korean.EUCKR(), big5.Big5(),
	}
	f.Add([]byte("\xfe\xff\xd8\x00\x00\n\x81\x30\x81\x30\xa4\xa2\n\xe6\x97"), uint8(3))
	f.Add([]byte{}, uint8(50))
	f.Fuzz(func(t *testing.T, data []byte, most uint8) {
		for _, c := range all {
			if text, err := c.AppendDecode(nil, data, charset.Replace); err != nil || !utf8.Valid(text) {
				t.Errorf("%s: got %q, %v", c, text, err)
			}
			stream, skip := c.ForStream(data)
			rest := data[skip:]
			if offset, width := stream.IndexNewline(rest); offset >= 0 && offset+width > len(rest) {
				t.Errorf("%s: a line ends past the data", c)
			}
			if size, units := stream.Prefix(rest, int(most)); size > len(rest) || units > int(most) {
				t.Errorf("%s: a prefix of at most %d units has %d, in %d of %d bytes", c, most, units, size, len(rest))
			}
		}
	})
}
