// Package singlebyte has the charsets with one byte to a character. Their
// tables are linked together, and take about 90 kB.
package singlebyte

import (
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/flumec/flumec/runtime/charset"
)

// Windows1250 returns windows-1250.
func Windows1250() charset.Charset { return page("windows-1250", charmap.Windows1250) }

// Windows1251 returns windows-1251.
func Windows1251() charset.Charset { return page("windows-1251", charmap.Windows1251) }

// Windows1252 returns windows-1252.
func Windows1252() charset.Charset { return page("windows-1252", charmap.Windows1252) }

// Windows1253 returns windows-1253.
func Windows1253() charset.Charset { return page("windows-1253", charmap.Windows1253) }

// Windows1254 returns windows-1254.
func Windows1254() charset.Charset { return page("windows-1254", charmap.Windows1254) }

// Windows1255 returns windows-1255.
func Windows1255() charset.Charset {
	c := newCodec(charmap.Windows1255)
	c.runes[0xCA] = charset.Malformed // Assigned after Java took its table.
	return charset.New("windows-1255", c)
}

// Windows1256 returns windows-1256.
func Windows1256() charset.Charset { return page("windows-1256", charmap.Windows1256) }

// Windows1257 returns windows-1257.
func Windows1257() charset.Charset { return page("windows-1257", charmap.Windows1257) }

// Windows1258 returns windows-1258.
func Windows1258() charset.Charset { return page("windows-1258", charmap.Windows1258) }

// Windows874 returns x-windows-874.
func Windows874() charset.Charset { return page("x-windows-874", charmap.Windows874) }

// ISO8859Part2 returns ISO-8859-2.
func ISO8859Part2() charset.Charset { return iso("ISO-8859-2", charmap.ISO8859_2) }

// ISO8859Part3 returns ISO-8859-3.
func ISO8859Part3() charset.Charset { return iso("ISO-8859-3", charmap.ISO8859_3) }

// ISO8859Part4 returns ISO-8859-4.
func ISO8859Part4() charset.Charset { return iso("ISO-8859-4", charmap.ISO8859_4) }

// ISO8859Part5 returns ISO-8859-5.
func ISO8859Part5() charset.Charset { return iso("ISO-8859-5", charmap.ISO8859_5) }

// ISO8859Part6 returns ISO-8859-6.
func ISO8859Part6() charset.Charset { return iso("ISO-8859-6", charmap.ISO8859_6) }

// ISO8859Part7 returns ISO-8859-7.
func ISO8859Part7() charset.Charset { return iso("ISO-8859-7", charmap.ISO8859_7) }

// ISO8859Part8 returns ISO-8859-8.
func ISO8859Part8() charset.Charset { return iso("ISO-8859-8", charmap.ISO8859_8) }

// ISO8859Part9 returns ISO-8859-9.
func ISO8859Part9() charset.Charset { return iso("ISO-8859-9", charmap.ISO8859_9) }

// ISO8859Part13 returns ISO-8859-13.
func ISO8859Part13() charset.Charset { return iso("ISO-8859-13", charmap.ISO8859_13) }

// ISO8859Part15 returns ISO-8859-15.
func ISO8859Part15() charset.Charset { return iso("ISO-8859-15", charmap.ISO8859_15) }

// ISO8859Part16 returns ISO-8859-16.
func ISO8859Part16() charset.Charset { return iso("ISO-8859-16", charmap.ISO8859_16) }

// KOI8R returns KOI8-R.
func KOI8R() charset.Charset { return page("KOI8-R", charmap.KOI8R) }

// KOI8U returns KOI8-U.
func KOI8U() charset.Charset {
	c := newCodec(charmap.KOI8U)
	c.runes[0xAE], c.runes[0xBE] = '╝', '╬' // The web has Belarusian letters here.
	return charset.New("KOI8-U", c)
}

// IBM437 returns IBM437.
func IBM437() charset.Charset { return page("IBM437", charmap.CodePage437) }

// IBM850 returns IBM850.
func IBM850() charset.Charset { return page("IBM850", charmap.CodePage850) }

// IBM852 returns IBM852.
func IBM852() charset.Charset { return page("IBM852", charmap.CodePage852) }

// IBM855 returns IBM855.
func IBM855() charset.Charset { return page("IBM855", charmap.CodePage855) }

// IBM860 returns IBM860.
func IBM860() charset.Charset { return page("IBM860", charmap.CodePage860) }

// IBM862 returns IBM862.
func IBM862() charset.Charset { return page("IBM862", charmap.CodePage862) }

// IBM863 returns IBM863.
func IBM863() charset.Charset { return page("IBM863", charmap.CodePage863) }

// IBM865 returns IBM865.
func IBM865() charset.Charset { return page("IBM865", charmap.CodePage865) }

// IBM866 returns IBM866.
func IBM866() charset.Charset { return page("IBM866", charmap.CodePage866) }

// codec holds the character of each byte, or charset.Malformed.
type codec struct {
	runes [256]rune
	table *charmap.Charmap
}

func newCodec(table *charmap.Charmap) *codec {
	c := &codec{table: table}
	for b := range c.runes {
		if c.runes[b] = table.DecodeByte(byte(b)); c.runes[b] == utf8.RuneError {
			c.runes[b] = charset.Malformed
		}
	}
	return c
}

func page(name string, table *charmap.Charmap) charset.Charset {
	return charset.New(name, newCodec(table))
}

// iso adds the C1 controls, which Java has in every part of ISO 8859.
func iso(name string, table *charmap.Charmap) charset.Charset {
	c := newCodec(table)
	for r := rune(0x80); r < 0xA0; r++ {
		c.runes[r] = r
	}
	return charset.New(name, c)
}

func (c *codec) DecodeRune(src []byte) (rune, int) { return c.runes[src[0]], 1 }

func (c *codec) AppendRune(dst []byte, r rune) []byte {
	if b, ok := c.table.EncodeRune(r); ok && c.runes[b] == r {
		return append(dst, b)
	}
	if b := slices.Index(c.runes[:], r); b >= 0 {
		return append(dst, byte(b))
	}
	return append(dst, '?')
}
