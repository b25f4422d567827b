package jsonhandler

import (
	"bytes"
	"net/http"
	"strings"

	"github.com/flumec/flumec/runtime/handler"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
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

// takeAdjacent passes over c, if it is the very next byte. Most JSON has no blanks,
// and unlike peek this needs no call.
func (s *scanner) takeAdjacent(c byte) bool {
	found := uint(s.at) < uint(len(s.text)) && s.text[s.at] == c
	if found {
		s.at++
	}
	return found
}

// peek passes over blanks and comments, and returns the next byte, or 0.
func (s *scanner) peek() byte {
	if c := jsonscan.At(s.text, s.at); c > '/' {
		return c
	}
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
	if s.takeAdjacent('"') {
		return s.quoted('"'), true
	}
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
