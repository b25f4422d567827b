package chinese

import (
	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/charset/internal/table"
)

// GB18030 returns GB 18030-2022.
func GB18030() charset.Charset {
	c := &gb18030{}
	c.short = table.Table{
		Base:   simplifiedchinese.GB18030,
		Keep:   []table.Range{{0x8140, 0xA39F}, {0xA3A1, 0xFEFE}},
		Adjust: c.build,
	}
	return charset.New("GB18030", c)
}

// moved are the characters that editions after 2000 gave two-byte codes. Each
// changed places with the private character that had its code.
var moved = [...]table.Pair{
	{0xA6D9, 0xFE10}, {0xA6DA, 0xFE12}, {0xA6DB, 0xFE11}, {0xA6DC, 0xFE13}, {0xA6DD, 0xFE14},
	{0xA6DE, 0xFE15}, {0xA6DF, 0xFE16}, {0xA6EC, 0xFE17}, {0xA6ED, 0xFE18}, {0xA6F3, 0xFE19},
	{0xA8BC, 0x1E3F}, {0xFE59, 0x9FB4}, {0xFE61, 0x9FB5}, {0xFE66, 0x9FB6}, {0xFE67, 0x9FB7},
	{0xFE6D, 0x9FB8}, {0xFE7E, 0x9FB9}, {0xFE90, 0x9FBA}, {0xFEA0, 0x9FBB},
}

// The four-byte codes are numbered in order. The first ones are the rest of the
// basic plane, and the other planes follow without gaps from firstAstral.
const (
	basicCodes  = 39420
	firstAstral = 189000
)

type gb18030 struct {
	short table.Table

	runes   []uint16 // by number
	numbers []uint16 // by character
}

func (c *gb18030) build(short *table.Table) {
	addPrivateUse(short)
	c.runes, c.numbers = make([]uint16, basicCodes), make([]uint16, 1<<16)
	decoder := table.NewDecoder(simplifiedchinese.GB18030)
	var buf [4]byte
	for n := range rune(basicCodes) {
		r, _ := decoder.Decode(appendLong(buf[:0], n))
		c.runes[n], c.numbers[r] = uint16(r), uint16(n)
	}
	for _, p := range moved {
		private, n := short.Rune(p[0]), c.numbers[p[1]]
		c.runes[n], c.numbers[private] = uint16(private), n
		short.Set(p)
	}
}

func appendLong(dst []byte, n rune) []byte {
	return append(dst, byte(0x81+n/12600), byte('0'+n/1260%10), byte(0x81+n/10%126), byte('0'+n%10))
}

func isHigh(b byte) bool  { return 0x81 <= b && b <= 0xFE }
func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func (c *gb18030) DecodeRune(src []byte) (rune, int) {
	switch {
	case len(src) < 2 || !isHigh(src[0]) || !isDigit(src[1]):
		return c.short.DecodeRune(src)
	case len(src) > 2 && !isHigh(src[2]), len(src) > 3 && !isDigit(src[3]):
		return charset.Malformed, 1
	case len(src) < 4:
		return charset.Incomplete, len(src)
	}
	switch n := rune(src[0]-0x81)*12600 + rune(src[1]-'0')*1260 + rune(src[2]-0x81)*10 + rune(src[3]-'0'); {
	case n < basicCodes:
		c.short.Load()
		return rune(c.runes[n]), 4
	case firstAstral <= n && n < firstAstral+0x100000:
		return 0x10000 + n - firstAstral, 4
	}
	return charset.Malformed, 4
}

func (c *gb18030) AppendRune(dst []byte, r rune) []byte {
	if out, ok := c.short.TryAppend(dst, r); ok {
		return out
	}
	if r > 0xFFFF {
		return appendLong(dst, firstAstral+r-0x10000)
	}
	return appendLong(dst, rune(c.numbers[r]))
}
