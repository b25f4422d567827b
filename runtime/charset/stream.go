package charset

import (
	"bytes"
	"unicode/utf16"
)

// MaxCharLen is the most bytes that a character or a byte order mark takes.
const MaxCharLen = 4

const byteOrderMark = '\uFEFF'

// ForStream settles the byte order of a stream from its first MaxCharLen bytes,
// or all of a shorter one. It returns the charset in which to cut and decode the
// stream from any character boundary on, and the length of a byte order mark
// that is not part of the text. A reader that resumes at a saved offset must
// still pass the bytes at offset 0.
//
// As in Java, the mark is text in UTF-8, UTF-16BE and UTF-16LE.
func (c Charset) ForStream(head []byte) (stream Charset, skip int) {
	if !c.readsBOM {
		return c, 0
	}
	c.readsBOM, c.writesBOM = false, false
	if len(head) == 0 {
		return c, 0
	}
	if r, size := c.codec.DecodeRune(head); r == byteOrderMark {
		return c, size
	}
	if c.swapped != nil {
		if r, size := c.swapped.codec.DecodeRune(head); r == byteOrderMark {
			return *c.swapped, size
		}
	}
	return c, 0
}

// IndexNewline returns the offset and the length of the first LF in src, which
// starts at a character boundary. The offset is -1 if there is none.
func (c Charset) IndexNewline(src []byte) (offset, size int) {
	if c.newline == "" {
		return bytes.IndexByte(src, '\n'), 1
	}
	size = len(c.newline)
	for i := 0; ; i += size {
		n := bytes.IndexByte(src[i:], '\n')
		if n < 0 {
			return -1, size
		}
		i += n - n%size
		if i+size > len(src) {
			return -1, size
		}
		if string(src[i:i+size]) == c.newline {
			return i, size
		}
	}
}

// Prefix measures the longest run of whole characters at the start of src that
// makes at most maxUnits UTF-16 code units, the unit of Java's length limits. It
// returns the run's length in bytes and in units.
//
// A malformed sequence counts as one unit. A character that src cuts short is
// left out, so Prefix(src, len(src)) finds the last character boundary. The
// result is 0 if the first character alone is over the limit.
func (c Charset) Prefix(src []byte, maxUnits int) (size, units int) {
	codec := c.runeCodec()
	for size < len(src) && units < maxUnits {
		if c.newline == "" && src[size] < 0x80 {
			size++
			units++
			continue
		}
		r, n := codec.DecodeRune(src[size:])
		width := max(utf16.RuneLen(r), 1)
		if r == Incomplete || units+width > maxUnits {
			break
		}
		size += n
		units += width
	}
	return size, units
}
