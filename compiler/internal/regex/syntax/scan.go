package syntax

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// An Error is a mistake in a pattern.
type Error struct {
	Offset int // in bytes, from the start of the text
	Msg    string
}

func (e *Error) Error() string { return e.Msg }

type flags int

const (
	ignoreCase     flags = 1 << iota // i
	unixLines                        // d
	multiline                        // m
	dotAll                           // s
	unicodeCase                      // u
	comments                         // x
	unicodeClasses                   // U
)

// What peek returns in place of a character.
const (
	eof    = -1
	quoted = -2 // any character but a letter between \Q and \E
)

type token struct {
	char   rune
	quoted bool
	offset int
}

// A scanner reads the characters of a pattern. It reports a mistake by
// panicking with an *Error, which Parse recovers.
type scanner struct {
	tokens []token // the last is eof
	pos    int
	flags  flags
}

// tokenize resolves \Q and \E, which Java does before anything else.
func tokenize(text string) []token {
	var tokens []token
	quoting, escaped := false, false
	for i := 0; i < len(text); {
		r, n := utf8.DecodeRuneInString(text[i:])
		if quoting && strings.HasPrefix(text[i:], `\E`) || !quoting && !escaped && strings.HasPrefix(text[i:], `\Q`) {
			quoting, n = !quoting, 2
		} else {
			tokens = append(tokens, token{r, quoting && !isLetter(r), i})
			escaped = !quoting && !escaped && r == '\\'
		}
		i += n
	}
	return append(tokens, token{char: eof, offset: len(text)})
}

func (s *scanner) fail(at int, format string, args ...any) {
	panic(&Error{s.tokens[at].offset, fmt.Sprintf(format, args...)})
}

// raw returns the character that is n ahead, blanks and comments included.
func (s *scanner) raw(n int) rune {
	t := s.tokens[min(s.pos+n, len(s.tokens)-1)]
	if t.quoted {
		return quoted
	}
	return t.char
}

// peek returns the next character, passing blanks and comments under (?x).
func (s *scanner) peek() rune {
	for s.flags&comments != 0 {
		switch s.raw(0) {
		case ' ', '\t', '\n', '\v', '\f', '\r':
			s.pos++
		case '#':
			for c := '#'; c != eof && !s.terminators().Has(c); c = s.tokens[s.pos].char {
				s.pos++
			}
		default:
			return s.raw(0)
		}
	}
	return s.raw(0)
}

func (s *scanner) terminators() Set {
	if s.flags&unixLines != 0 {
		return Of('\n')
	}
	return Terminators
}

// take consumes one character, quoted or not, and returns it.
func (s *scanner) take() rune {
	c := s.tokens[s.pos].char
	if c != eof {
		s.pos++
	}
	return c
}

// accept consumes c if it is next.
func (s *scanner) accept(c rune) bool {
	if s.peek() != c {
		return false
	}
	s.pos++
	return true
}

// digit returns the value of the next character, or -1 if it is no digit of base.
func (s *scanner) digit(base int) int {
	c := s.peek()
	if 'A' <= c && c <= 'F' {
		c += 'a' - 'A'
	}
	return strings.IndexRune("0123456789abcdef"[:base], c)
}

// number consumes up to n digits while their value stays within limit.
func (s *scanner) number(base, n, limit int) (value, digits int) {
	for ; digits < n; digits++ {
		d := s.digit(base)
		if d < 0 || value*base+d > limit {
			break
		}
		value = value*base + d
		s.pos++
	}
	return value, digits
}

func isLetter(c rune) bool { return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

func isDigit(c rune) bool { return '0' <= c && c <= '9' }
