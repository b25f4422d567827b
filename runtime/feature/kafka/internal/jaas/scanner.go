package jaas

import (
	"fmt"
	"strings"
)

const (
	marks  = "{}=;"
	blanks = " \t\r\n\f"
)

// token is a word, quoted or not, or a mark. The zero value ends the text.
type token struct {
	word   string
	isWord bool
	mark   string
}

type scanner struct {
	text string
	at   int
}

func (s *scanner) expected(what string) error {
	before := s.text[:s.at]
	return fmt.Errorf("line %d, column %d: expected %s", 1+strings.Count(before, "\n"), s.at-1-strings.LastIndexByte(before, '\n'), what)
}

func (s *scanner) next() token {
	for s.at < len(s.text) {
		switch rest := s.text[s.at:]; {
		case strings.IndexByte(blanks, rest[0]) >= 0:
			s.at++
		case strings.HasPrefix(rest, "//"):
			s.skipPast("\n")
		case strings.HasPrefix(rest, "/*"):
			s.skipPast("*/")
		case strings.IndexByte(marks, rest[0]) >= 0:
			s.at++
			return token{mark: rest[:1]}
		case rest[0] == '"' || rest[0] == '\'':
			return s.quoted(rest[0])
		default:
			n := strings.IndexAny(rest+" ", marks+blanks)
			s.at += n
			return token{word: rest[:n], isWord: true}
		}
	}
	return token{}
}

func (s *scanner) skipPast(end string) {
	_, rest, _ := strings.Cut(s.text[s.at:], end)
	s.at = len(s.text) - len(rest)
}

// quoted reads a string. One that is never closed is a mark that fits nowhere.
func (s *scanner) quoted(quote byte) token {
	var word []byte
	for s.at++; s.at < len(s.text) && s.text[s.at] != '\n'; s.at++ {
		c := s.text[s.at]
		if c == quote {
			s.at++
			return token{word: string(word), isWord: true}
		}
		if c == '\\' && s.at+1 < len(s.text) {
			s.at++
			c = s.text[s.at]
			if strings.IndexByte("abfnrtv", c) >= 0 {
				c = "\a\b\f\n\r\t\v"[strings.IndexByte("abfnrtv", c)]
			}
		}
		word = append(word, c)
	}
	return token{mark: string(quote)}
}
