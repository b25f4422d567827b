package jsonscan

import (
	"bytes"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the meaning of the letter after a backslash.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// hexValues has the value of each hexadecimal digit, and -1 for any other byte.
var hexValues = func() (values [256]int8) {
	for b := range values {
		values[b] = int8(max(strings.IndexByte("0123456789abcdef", byte(b)), strings.IndexByte("0123456789ABCDEF", byte(b))))
	}
	return values
}()

// Unit returns the value of the \uXXXX at i. It is negative if there is none.
func Unit(data []byte, i int) rune {
	if i+6 > len(data) || string(data[i:i+2]) != `\u` {
		return -1
	}
	// One bad digit sets the sign of the whole.
	hex := data[i+2 : i+6]
	return rune(hexValues[hex[0]])<<12 | rune(hexValues[hex[1]])<<8 | rune(hexValues[hex[2]])<<4 | rune(hexValues[hex[3]])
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
		r := Unit(rest, 0)
		rest = rest[6:]
		if utf16.IsSurrogate(r) {
			pair := utf16.DecodeRune(r, Unit(rest, 0))
			if pair != utf8.RuneError {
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
