package jsonhandler

import (
	"bytes"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/handler"
)

// scanner reads the tokens of lenient JSON. After an error it is at the end.
type scanner struct {
	text []byte
	at   int
	err  error
}

func (s *scanner) fail(err error) {
	if s.at = len(s.text); s.err == nil {
		s.err = err
	}
}

func (s *scanner) expected(what string) {
	if s.err == nil {
		s.fail(handler.Refuse(http.StatusBadRequest, "invalid JSON at byte %d: expected %s", s.at, what))
	}
}

// accept passes over prefix, if it comes next.
func (s *scanner) accept(prefix string) bool {
	found := len(s.text)-s.at >= len(prefix) && string(s.text[s.at:s.at+len(prefix)]) == prefix
	if found {
		s.at += len(prefix)
	}
	return found
}

// peek passes over blanks and comments, and returns the next byte, or 0.
func (s *scanner) peek() byte {
	for s.at < len(s.text) {
		switch c := s.text[s.at]; {
		case c == ' ' || c == '\n' || c == '\r' || c == '\t':
			s.at++
		case c != '#' && c != '/':
			return c
		case s.accept("/*"):
			if end := bytes.Index(s.text[s.at:], []byte("*/")); end >= 0 {
				s.at += end + 2
			} else {
				s.expected("the end of the comment")
			}
		case s.accept("#") || s.accept("//"):
			for s.at < len(s.text) && s.text[s.at] != '\n' && s.text[s.at] != '\r' {
				s.at++
			}
		default:
			return c
		}
	}
	return 0
}

// word reads a string, or text with no quotes, such as a number.
func (s *scanner) word() (text []byte, quoted bool) {
	if c := s.peek(); c == '"' || c == '\'' {
		s.at++
		return s.quoted(c), true
	}
	start := s.at
	for s.at < len(s.text) && strings.IndexByte("{}[]:,;=#/\\ \t\f\r\n", s.text[s.at]) < 0 {
		s.at++
	}
	if s.at == start {
		s.expected("a string")
		return nil, false
	}
	return s.text[start:s.at:s.at], false
}

// quoted reads the rest of a string. Undoing an escape shortens it, so the result
// takes the place of the text.
func (s *scanner) quoted(quote byte) []byte {
	result, end := s.text[s.at:s.at], -1
	for s.err == nil {
		if end < s.at { // The last quote was escaped.
			n := bytes.IndexByte(s.text[s.at:], quote)
			if n < 0 {
				s.expected("the end of the string")
				break
			}
			end = s.at + n
		}
		piece := s.text[s.at:end:end]
		slash := bytes.IndexByte(piece, '\\')
		if slash < 0 {
			if s.at = end + 1; len(result) == 0 {
				return piece
			}
			return slices.Clip(append(result, piece...))
		}
		s.at += slash + 1
		result = utf8.AppendRune(append(result, piece[:slash]...), s.escape())
	}
	return nil
}

// escape reads what follows a backslash, which is not the last byte.
func (s *scanner) escape() rune {
	if i := strings.IndexByte("\"'\\/\nbfnrt", s.text[s.at]); i >= 0 {
		s.at++
		return rune("\"'\\/\n\b\f\n\r\t"[i])
	}
	r, ok := s.unit("u")
	if !ok {
		s.expected("an escape")
	}
	if !utf16.IsSurrogate(r) {
		return r
	}
	before := s.at
	low, _ := s.unit(`\u`)
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		s.at = before
		return '?' // as Java encodes half a pair
	}
	return r
}

// unit reads a prefix and four hexadecimal digits.
func (s *scanner) unit(prefix string) (rune, bool) {
	var unit [2]byte
	if !s.accept(prefix) || len(s.text)-s.at < 4 {
		return 0, false
	}
	if _, err := hex.Decode(unit[:], s.text[s.at:s.at+4]); err != nil {
		return 0, false
	}
	s.at += 4
	return rune(unit[0])<<8 | rune(unit[1]), true
}
