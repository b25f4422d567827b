package fastjson

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// number reads one that may have a plus, leading zeros, a bare point, and Java's letter for its type.
func (r *reader) number() bool {
	hasPlus := r.take("+") // Alone, it is a zero.
	if r.take("-") {
		r.out = append(r.out, '-')
	}
	whole := r.takeWhile(isDigit)
	var fraction []byte
	if r.take(".") {
		fraction = r.takeWhile(isDigit)
	}
	if len(whole)+len(fraction) == 0 && !hasPlus {
		return false
	}
	whole = bytes.TrimLeft(whole, "0")
	if len(whole) == 0 {
		r.out = append(r.out, '0')
	}
	r.out = append(r.out, whole...)
	if len(fraction) > 0 {
		r.out = append(append(r.out, '.'), fraction...)
	}
	if r.peek() == 'e' || r.peek() == 'E' {
		r.rest = r.rest[1:]
		if !r.exponent() {
			return false
		}
	}
	if strings.IndexByte("LSBFD", r.peek()) >= 0 {
		r.rest = r.rest[1:]
	}
	return true
}

func (r *reader) exponent() bool {
	r.out = append(r.out, 'e')
	if r.peek() == '-' || r.peek() == '+' {
		r.out = append(r.out, r.peek())
		r.rest = r.rest[1:]
	}
	digits := r.takeWhile(isDigit)
	r.out = append(r.out, digits...)
	return len(digits) > 0
}

// quoted reads a string in either kind of quotes, which may hold any byte.
func (r *reader) quoted() bool {
	quote := r.peek()
	r.rest = r.rest[1:]
	r.out = append(r.out, '"')
	for len(r.rest) > 0 {
		c := r.rest[0]
		r.rest = r.rest[1:]
		switch c {
		case quote:
			r.out = append(r.out, '"')
			return true
		case '\\':
			if !r.escape() {
				return false
			}
		default:
			r.out = appendByte(r.out, c)
		}
	}
	return false
}

var escapes = map[byte]byte{
	'"': '"', '\'': '\'', '/': '/', '\\': '\\', 'b': '\b', 'f': '\f', 'F': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v',
	'0': 0, '1': 1, '2': 2, '3': 3, '4': 4, '5': 5, '6': 6, '7': 7,
}

// escape reads what follows a backslash.
func (r *reader) escape() bool {
	if r.take("x") {
		return r.codeUnit(2)
	}
	if r.take("u") {
		return r.codeUnit(4)
	}
	c, known := escapes[r.peek()]
	if known {
		r.rest = r.rest[1:]
		r.out = appendByte(r.out, c)
	}
	return known
}

func (r *reader) codeUnit(digits int) bool {
	if len(r.rest) < digits {
		return false
	}
	// As in Java, the number may have a sign.
	unit, err := strconv.ParseInt(string(r.rest[:digits]), 16, 32)
	r.rest = r.rest[digits:]
	r.out = fmt.Appendf(r.out, `\u%04x`, uint16(unit))
	return err == nil || digits == 2 // fastjson does not check those of \x.
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	for _, c := range text {
		dst = appendByte(dst, c)
	}
	return append(dst, '"')
}

// appendByte appends a byte as it must stand in a string.
func appendByte(dst []byte, c byte) []byte {
	switch {
	case c < ' ':
		return fmt.Appendf(dst, `\u%04x`, c)
	case c == '"' || c == '\\':
		return append(dst, '\\', c)
	}
	return append(dst, c)
}
