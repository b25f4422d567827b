// Package datetime compiles Joda-Time and SimpleDateFormat patterns to Go.
package datetime

import (
	"fmt"
	"strings"
)

const runtimePath = "github.com/flumec/flumec/runtime/datetime"

// maxPatternLen bounds the code that one pattern becomes.
const maxPatternLen = 1000

// Dialect is a language of patterns. The two look alike, but differ in some
// letters and in how strictly they read.
type Dialect uint8

// The dialects.
const (
	Joda Dialect = iota
	SimpleDateFormat
)

func (d Dialect) String() string {
	if d == Joda {
		return "Joda-Time"
	}
	return "SimpleDateFormat"
}

func (d Dialect) letters() string {
	if d == Joda {
		return "GCYxwyeEDMdaKhHkmsSzZ"
	}
	return "GyYMLwWDdFEuaHkKhmsSzZX"
}

// Error is a mistake in a pattern.
type Error struct {
	Offset int // in bytes, from the start of the pattern
	Msg    string
}

func (e *Error) Error() string { return e.Msg }

// Pattern is a valid pattern.
type Pattern struct {
	source  string
	dialect Dialect
	tokens  []token
}

// token is a run of one letter, or literal text if letter is 0.
type token struct {
	letter byte
	count  int
	text   string
	offset int
}

func (t token) errorf(format string, args ...any) *Error {
	return &Error{Offset: t.offset, Msg: fmt.Sprintf(format, args...)}
}

// isNumber reports whether t is written in digits.
func (t token) isNumber() bool {
	if t.letter == 'M' || t.letter == 'L' {
		return t.count <= 2
	}
	return strings.IndexByte("CxyYwWDdFeuHkKhmsS", t.letter) >= 0
}

// Parse checks a pattern. An error is an *Error.
func Parse(pattern string, d Dialect) (*Pattern, error) {
	if pattern == "" {
		return nil, &Error{Msg: "the pattern is empty"}
	}
	if len(pattern) > maxPatternLen {
		return nil, &Error{Offset: maxPatternLen, Msg: fmt.Sprintf("the pattern is longer than %d bytes", maxPatternLen)}
	}
	p := &Pattern{source: pattern, dialect: d}
	quote := -1 // where the open quote is
	for i := 0; i < len(pattern); {
		switch c := pattern[i]; {
		case strings.HasPrefix(pattern[i:], "''"):
			p.addText("'", i)
			i += 2
		case c == '\'' && quote < 0:
			quote = i
			i++
		case c == '\'':
			quote = -1
			i++
		case quote < 0 && 'a' <= c|0x20 && c|0x20 <= 'z':
			count := len(pattern[i:]) - len(strings.TrimLeft(pattern[i:], pattern[i:i+1]))
			t := token{letter: c, count: count, text: pattern[i : i+count], offset: i}
			if err := d.check(t); err != nil {
				return nil, err
			}
			p.tokens = append(p.tokens, t)
			i += count
		default:
			p.addText(pattern[i:i+1], i)
			i++
		}
	}
	if quote >= 0 && (d == SimpleDateFormat || len(p.tokens) == 0) {
		return nil, &Error{Offset: quote, Msg: "this quote is never closed; write '' for a quote itself"}
	}
	return p, nil
}

func (p *Pattern) addText(text string, offset int) {
	if n := len(p.tokens); n > 0 && p.tokens[n-1].letter == 0 {
		p.tokens[n-1].text += text
		return
	}
	p.tokens = append(p.tokens, token{text: text, offset: offset})
}

func (d Dialect) check(t token) *Error {
	switch known := strings.IndexByte(d.letters(), t.letter) >= 0; {
	case d == Joda && t.letter == 'X':
		return t.errorf(`%s has no pattern letter X: write "Z" for an offset`, d)
	case !known:
		return t.errorf(`%s has no pattern letter %c: write '%s' if it is text`, d, t.letter, t.text)
	case t.letter == 'X' && t.count > 3:
		return t.errorf("an offset is X, XX or XXX")
	case t.letter == 'z' && t.count > 3:
		return t.errorf(`full zone names (%s) are not supported: write "z" or "Z"`, t.text)
	}
	return nil
}

// String returns the pattern as it was written.
func (p *Pattern) String() string { return p.source }
