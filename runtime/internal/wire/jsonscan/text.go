package jsonscan

import (
	"bytes"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the meaning of the letter after a backslash.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// hex4 returns the value of the four hexadecimal digits at i, or -1.
func hex4(data []byte, i int) (r rune) {
	for at := i; at < i+4; at++ {
		switch c := At(data, at); {
		case c-'0' <= 9:
			r = r<<4 | rune(c-'0')
		case c|0x20-'a' <= 5:
			r = r<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return r
}

// Escaped reports whether a string has escapes. If not, its text is what stands between its quotes.
func Escaped(quoted []byte) bool { return bytes.IndexByte(quoted, '\\') >= 0 }

// AppendText appends the text of a valid string. Half a surrogate pair becomes U+FFFD.
func AppendText(dst, quoted []byte) []byte {
	rest := quoted[1 : len(quoted)-1]
	for {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return append(dst, rest...)
		}
		if dst, rest = append(dst, rest[:at]...), rest[at:]; rest[1] != 'u' {
			dst, rest = append(dst, unescaped[rest[1]]), rest[2:]
			continue
		}
		r := hex4(rest, 2)
		if rest = rest[6:]; At(rest, 0) == '\\' && At(rest, 1) == 'u' {
			if pair := utf16.DecodeRune(r, hex4(rest, 2)); pair != utf8.RuneError {
				r, rest = pair, rest[6:]
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
}

// Items reads the members of a valid object or the elements of a valid array.
type Items struct {
	Key, Value []byte // The key has its quotes, and is nil in an array.

	data []byte
	at   int // of the bracket or comma before the next item
}

// ItemsOf returns a reader that stands before the first item.
func ItemsOf(container []byte) Items { return Items{data: container} }

// Next moves to the next item, and reports whether there is one.
func (it *Items) Next() bool {
	data := it.data
	i := Space(data, it.at+1)
	if i >= len(data)-1 {
		return false
	}
	if data[0] == '{' {
		end := String(data, i)
		it.Key, i = data[i:end], Space(data, Space(data, end)+1)
	}
	end := Value(data, i, 0)
	it.Value, it.at = data[i:end:end], Space(data, end)
	return true
}
