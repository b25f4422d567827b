package charset

import (
	"unicode/utf16"
	"unicode/utf8"
)

// UTF8 returns UTF-8, which is also the zero Charset.
func UTF8() Charset { return Charset{} }

// ASCII returns US-ASCII.
func ASCII() Charset { return New("US-ASCII", byteCodec{last: 0x7F}) }

// Latin1 returns ISO-8859-1.
func Latin1() Charset { return New("ISO-8859-1", byteCodec{last: 0xFF}) }

// UTF16BE returns big-endian UTF-16, in which a byte order mark is text.
func UTF16BE() Charset {
	return Charset{name: "UTF-16BE", codec: utf16Codec{}, newline: "\x00\n"}
}

// UTF16LE returns little-endian UTF-16, in which a byte order mark is text.
func UTF16LE() Charset {
	return Charset{name: "UTF-16LE", codec: utf16Codec{little: true}, newline: "\n\x00"}
}

// UTF16 returns UTF-16, big-endian unless a byte order mark says otherwise.
// Encoded text begins with a mark.
func UTF16() Charset {
	c := eitherOrder("UTF-16", UTF16BE(), UTF16LE())
	c.writesBOM = true
	return c
}

// UTF16LEWithBOM is like UTF16, but little-endian by default.
func UTF16LEWithBOM() Charset {
	c := eitherOrder("x-UTF-16LE-BOM", UTF16LE(), UTF16BE())
	c.writesBOM = true
	return c
}

// UTF32BE returns big-endian UTF-32. A leading byte order mark is skipped.
func UTF32BE() Charset {
	return Charset{name: "UTF-32BE", codec: utf32Codec{}, newline: "\x00\x00\x00\n", readsBOM: true}
}

// UTF32LE returns little-endian UTF-32. A leading byte order mark is skipped.
func UTF32LE() Charset {
	return Charset{name: "UTF-32LE", codec: utf32Codec{little: true}, newline: "\n\x00\x00\x00", readsBOM: true}
}

// UTF32 returns UTF-32, big-endian unless a byte order mark says otherwise.
// Encoded text has no mark.
func UTF32() Charset { return eitherOrder("UTF-32", UTF32BE(), UTF32LE()) }

func eitherOrder(name string, usual, swapped Charset) Charset {
	swapped.name, swapped.readsBOM = name, false
	usual.name, usual.readsBOM, usual.swapped = name, true, &swapped
	return usual
}

// byteCodec is the first code points of Unicode, one to a byte.
type byteCodec struct{ last byte }

func (c byteCodec) DecodeRune(src []byte) (rune, int) {
	if src[0] > c.last {
		return Malformed, 1
	}
	return rune(src[0]), 1
}

func (c byteCodec) AppendRune(dst []byte, r rune) []byte {
	if r > rune(c.last) {
		r = '?'
	}
	return append(dst, byte(r))
}

type utf8Codec struct{}

// DecodeRune differs from package utf8 in the length of a malformed sequence.
// Go skips one byte. Java skips all that could have begun a character, and
// counts an encoded surrogate as such.
func (utf8Codec) DecodeRune(src []byte) (rune, int) {
	if r, size := utf8.DecodeRune(src); r != utf8.RuneError || size > 1 {
		return r, size
	}
	want, low, high := 0, byte(0x80), byte(0xBF)
	switch lead := src[0]; {
	case lead < 0xC2 || lead > 0xF4:
		return Malformed, 1
	case lead < 0xE0:
		want = 2
	case lead == 0xE0:
		want, low = 3, 0xA0
	case lead < 0xF0:
		want = 3
	case lead == 0xF0:
		want, low = 4, 0x90
	case lead < 0xF4:
		want = 4
	default:
		want, high = 4, 0x8F
	}
	for i := 1; i < want; i++ {
		if i == len(src) {
			return Incomplete, i
		}
		if src[i] < low || src[i] > high {
			return Malformed, i
		}
		low, high = 0x80, 0xBF
	}
	return Malformed, want
}

func (utf8Codec) AppendRune(dst []byte, r rune) []byte { return utf8.AppendRune(dst, r) }

type utf16Codec struct{ little bool }

func (c utf16Codec) DecodeRune(src []byte) (rune, int) {
	if len(src) < 2 {
		return Incomplete, len(src)
	}
	first := c.unit(src)
	switch {
	case !utf16.IsSurrogate(first):
		return first, 2
	case first >= 0xDC00:
		return Malformed, 2
	case len(src) < 4:
		return Incomplete, len(src)
	}
	if r := utf16.DecodeRune(first, c.unit(src[2:])); r != utf8.RuneError {
		return r, 4
	}
	return Malformed, 4 // Java skips the unit after a lone high surrogate too.
}

func (c utf16Codec) AppendRune(dst []byte, r rune) []byte {
	if r <= 0xFFFF {
		return c.appendUnit(dst, r)
	}
	high, low := utf16.EncodeRune(r)
	return c.appendUnit(c.appendUnit(dst, high), low)
}

func (c utf16Codec) unit(b []byte) rune {
	if c.little {
		return rune(b[1])<<8 | rune(b[0])
	}
	return rune(b[0])<<8 | rune(b[1])
}

func (c utf16Codec) appendUnit(dst []byte, u rune) []byte {
	if c.little {
		return append(dst, byte(u), byte(u>>8))
	}
	return append(dst, byte(u>>8), byte(u))
}

type utf32Codec struct{ little bool }

func (c utf32Codec) DecodeRune(src []byte) (rune, int) {
	if len(src) < 4 {
		return Incomplete, len(src)
	}
	half := utf16Codec(c)
	high, low := half.unit(src), half.unit(src[2:])
	if c.little {
		high, low = low, high
	}
	if r := high<<16 | low; utf8.ValidRune(r) {
		return r, 4
	}
	return Malformed, 4
}

func (c utf32Codec) AppendRune(dst []byte, r rune) []byte {
	if c.little {
		return append(dst, byte(r), byte(r>>8), byte(r>>16), 0)
	}
	return append(dst, 0, byte(r>>16), byte(r>>8), byte(r))
}
