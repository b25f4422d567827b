// Package fastjson reads the loose JSON that Alibaba's fastjson 1.2 accepts, and rewrites
// it as RFC 8259. The rules were found by comparing with that library on random texts.
//
// Where the two disagree, this one accepts more, so that a filter loses no event.
package fastjson

import (
	"bytes"
	"errors"

	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

// maxDepth is that of package jsonscan, which reads the result.
const maxDepth = 1000

var errInvalid = errors.New("the body is not JSON, even by fastjson's rules")

// AppendStrict appends the standard form of a text. A blank one becomes null.
func AppendStrict(dst, text []byte) ([]byte, error) {
	r := reader{rest: bytes.TrimPrefix(text, []byte("\ufeff")), out: dst}
	r.takeWhile(isSpace)
	if len(r.rest) == 0 {
		return append(dst, "null"...), nil
	}
	r.skipSpace()
	ok := r.value()
	r.skipSpace()
	switch {
	case r.depth > maxDepth:
		return dst, jsonscan.ErrTooDeep
	case !ok || len(r.rest) > 0:
		return dst, errInvalid
	}
	return r.out, nil
}

// reader moves values from rest to out. Its methods report whether the text was sound.
type reader struct {
	rest  []byte
	out   []byte
	depth int
}

// peek returns the next byte, or 0 at the end.
func (r *reader) peek() byte { return jsonscan.At(r.rest, 0) }

// take passes a prefix, if it is there.
func (r *reader) take(prefix string) bool {
	rest, found := bytes.CutPrefix(r.rest, []byte(prefix))
	r.rest = rest
	return found
}

// takeWhile passes and returns the bytes that meet a test.
func (r *reader) takeWhile(test func(byte) bool) []byte {
	n := 0
	for n < len(r.rest) && test(r.rest[n]) {
		n++
	}
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

// skipSpace passes control characters and comments too. A comment may run to the end.
func (r *reader) skipSpace() {
	for {
		r.takeWhile(isSpace)
		switch {
		case r.take("//"):
			_, r.rest, _ = bytes.Cut(r.rest, []byte("\n"))
		case r.take("/*"):
			_, r.rest, _ = bytes.Cut(r.rest, []byte("*/"))
		default:
			return
		}
	}
}

// skipCommas passes any number of them.
func (r *reader) skipCommas() {
	r.skipSpace()
	for r.take(",") {
		r.skipSpace()
	}
}

func (r *reader) value() bool {
	switch c := r.peek(); {
	case c == '{':
		return r.container('{', '}', r.member)
	case c == '[':
		return r.container('[', ']', r.value)
	case c == '"' || c == '\'':
		return r.quoted()
	case c == '-' || c == '+' || isDigit(c):
		return r.number()
	}
	return r.word()
}

// container reads items, between which it needs no commas.
func (r *reader) container(opening, closing byte, item func() bool) bool {
	r.depth++
	if r.depth > maxDepth {
		return false
	}
	r.rest = r.rest[1:]
	r.out = append(r.out, opening)
	r.skipCommas()
	for n := 0; r.peek() != closing; n++ {
		if n > 0 {
			r.out = append(r.out, ',')
		}
		if !item() {
			return false
		}
		r.skipCommas()
	}
	r.rest = r.rest[1:]
	r.out = append(r.out, closing)
	r.depth--
	return true
}

// member reads a key and a value, which a comma or the object's end must follow.
func (r *reader) member() bool {
	if !r.key() {
		return false
	}
	r.skipSpace()
	if !r.take(":") {
		return false
	}
	r.out = append(r.out, ':')
	r.skipSpace()
	if !r.value() {
		return false
	}
	r.skipSpace()
	return r.peek() == ',' || r.peek() == '}'
}

// key reads a string, a bare name, or any other value, whose text becomes the key.
func (r *reader) key() bool {
	c := r.peek()
	if c == '"' || c == '\'' {
		return r.quoted()
	}
	if isNamePart(c) && !isDigit(c) {
		r.out = appendQuoted(r.out, r.takeWhile(isNamePart))
		return true
	}
	start := len(r.out)
	if !r.value() {
		return false
	}
	// No path leads through a container, and quoting nested ones would double their size at each level.
	var text []byte
	if c != '{' && c != '[' {
		text = bytes.Clone(r.out[start:])
	}
	r.out = appendQuoted(r.out[:start], text)
	return true
}

func (r *reader) word() bool {
	word := r.takeWhile(isNamePart)
	switch string(word) {
	case "true", "false", "null":
		r.out = append(r.out, word...)
		return true
	case "NaN", "undefined":
		r.out = append(r.out, "null"...)
		return true
	case "x":
		return r.peek() == '\'' && r.quoted() // bytes in hexadecimal
	case "Set", "TreeSet":
		r.skipSpace()
		return r.peek() == '[' && r.value()
	case "new":
		return r.date()
	}
	return false
}

// date reads the rest of new Date(MILLISECONDS), which becomes that number.
func (r *reader) date() bool {
	r.skipSpace()
	r.takeWhile(isNamePart)
	r.skipSpace()
	if !r.take("(") {
		return false
	}
	r.skipSpace()
	if !r.number() {
		return false
	}
	r.skipSpace()
	return r.take(")")
}

func isSpace(c byte) bool { return c <= ' ' || c == 0x7f }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isNamePart(c byte) bool {
	return isDigit(c) || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' || c == '_' || c == '$' || c >= 0x80
}
