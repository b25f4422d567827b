package taildir

import (
	"encoding/binary"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/charset"
)

// encoding is what a file's byte order mark says. The zero value is for a file
// with none, whose bytes pass through.
type encoding struct {
	mark int // its length
	// width is that of a code unit of UTF-16 or UTF-32, or else 0.
	width int
	order binary.ByteOrder
}

func encodingOf(top []byte) encoding {
	marked, size := charset.Marked(top)
	if marked.IsUTF8() {
		return encoding{mark: size}
	}
	// The mark is one code unit, U+FEFF.
	if top[0] == 0xff {
		return encoding{size, size, binary.LittleEndian}
	}
	return encoding{size, size, binary.BigEndian}
}

// unit returns the size of the smallest character.
func (e encoding) unit() int64 { return int64(max(e.width, 1)) }

// lead returns how many bytes at an offset come before the text: the mark, or the
// rest of a line feed in the middle of which Flume has stopped.
func (e encoding) lead(offset int64) int {
	return int(max(roundUp(offset, e.unit()), int64(e.mark)) - offset)
}

// appendUTF8 decodes UTF-16 or UTF-32. Each invalid unit becomes one U+FFFD. Half
// a surrogate pair at the end is left out, unless nothing will follow.
func (e encoding) appendUTF8(dst, src []byte, last bool) []byte {
	for len(src) >= e.width {
		if e.width == 4 {
			dst = utf8.AppendRune(dst, rune(e.order.Uint32(src)))
			src = src[4:]
			continue
		}
		r := rune(e.order.Uint16(src))
		src = src[2:]
		if utf16.IsSurrogate(r) && len(src) < 2 && !last {
			break
		}
		if utf16.IsSurrogate(r) && len(src) >= 2 {
			if pair := utf16.DecodeRune(r, rune(e.order.Uint16(src))); pair != utf8.RuneError {
				r = pair
				src = src[2:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// sizeOf returns how many bytes of the file gave some text of appendUTF8's.
func (e encoding) sizeOf(text []byte) (size int) {
	for _, b := range text {
		switch {
		case b >= 0xF0: // It begins a character that needs four bytes in either encoding.
			size += 4
		case utf8.RuneStart(b):
			size += e.width
		}
	}
	return size
}
