package jsonhandler

import (
	"unicode/utf16"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/internal/scan"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

// unescaped gives the meaning of the byte after a backslash. Gson knows two more than JSON has.
var unescaped = [256]byte{
	'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t',
	'\'': '\'', '\n': '\n',
}

// The bytes that stand for themselves between double quotes, and between single ones.
var (
	withinDouble = scan.NewSet(func(b byte) bool { return b != '"' && b != '\\' })
	withinSingle = scan.NewSet(func(b byte) bool { return b != '\'' && b != '\\' })
)

// shortRun is how many plain bytes are passed one by one before a kernel is called.
// Names, and the text between escapes, are often too short to repay that.
const shortRun = 6

// quoted reads the rest of a string. Undoing an escape shortens it, so the result
// takes the place of the text.
func (s *scanner) quoted(quote byte) []byte {
	plain := &withinDouble
	if quote == '\'' {
		plain = &withinSingle
	}
	text, start := s.text, s.at

	// What comes before the first escape stays where it is.
	at := start
	for at < min(start+shortRun, len(text)) && plain.Has(text[at]) {
		at++
	}
	if at == start+shortRun {
		at = scan.Span(text, at, plain)
	}
	end := at // of the result so far
	for at < len(text) {
		switch c := text[at]; {
		case c == quote:
			s.at = at + 1
			return text[start:end:end]
		case c != '\\':
			short := at + shortRun
			for at < min(short, len(text)) && plain.Has(text[at]) {
				text[end] = text[at]
				end++
				at++
			}
			if at == short {
				at = scan.Span(text, at, plain)
				end += copy(text[end:], text[short:at])
			}
		case unescaped[jsonscan.At(text, at+1)] != 0:
			text[end] = unescaped[text[at+1]]
			end++
			at += 2
		default:
			r, size := unicodeEscape(text, at)
			if size == 0 {
				s.at = at + 1
				s.expected("an escape")
				return nil
			}
			end += utf8.EncodeRune(text[end:], r)
			at += size
		}
	}
	s.expected("the end of the string")
	return nil
}

// unitSize is the length of \uXXXX.
const unitSize = 6

// unicodeEscape reads the character that one or two units at text[at] stand for.
// The size is 0 if no unit is there.
func unicodeEscape(text []byte, at int) (r rune, size int) {
	r = jsonscan.Unit(text, at)
	if r < 0 {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, unitSize
	}
	r = utf16.DecodeRune(r, jsonscan.Unit(text, at+unitSize))
	if r == utf8.RuneError {
		return '?', unitSize // as Java encodes half a pair
	}
	return r, 2 * unitSize
}
