// Package properties reads a file as java.util.Properties does, and keeps the place of
// every key and value. The compiler reads files with it, and so does a configurable agent.
//
// No library serves: they have no positions, and differ from Java on continuations, empty
// keys and surrogates.
package properties

import (
	"bytes"
	"iter"
	"sort"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/value/setting"
)

// MaxSize is the most bytes in a file.
const MaxSize = 4 << 20

// Decode returns a file's text, which is in encoding unless it begins with a byte order mark.
// What is not valid becomes U+FFFD.
func Decode(data []byte, encoding charset.Charset) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // It replaces what is bad.
	if bytes.Equal(text, data) {
		text, _ = encoding.AppendDecode(nil, data, charset.Replace)
	}
	return strings.ToValidUTF8(string(text), "\uFFFD")
}

// Range is a part of a file's text, in bytes.
type Range struct{ Start, End int }

// Line is a logical line: one or more of the file's, joined.
type Line struct {
	Text string // without the blanks that begin it; empty for a blank line
	// IsComment is set if Text begins with # or !.
	IsComment bool
	// First and Last are the numbers of the file's lines, from 1.
	First, Last int

	pieces []piece
}

// piece says that Text[from:] comes from an offset in the file.
type piece struct{ from, offset int }

// Lines yields every logical line of a text.
func Lines(text string) iter.Seq[*Line] {
	return func(yield func(*Line) bool) {
		r := lineReader{text: text}
		for r.offset < len(text) {
			if !yield(r.logical()) {
				return
			}
		}
	}
}

type lineReader struct {
	text           string
	offset, number int
}

// physical returns the next line of the file without its leading blanks, and where that begins.
func (r *lineReader) physical() (text string, offset int) {
	rest := r.text[r.offset:]
	length := strings.IndexAny(rest, "\r\n")
	if length < 0 {
		length = len(rest)
	}
	text = strings.TrimLeftFunc(rest[:length], setting.IsBlank)
	offset = r.offset + length - len(text)

	r.number++
	r.offset += length + 1
	if strings.HasPrefix(rest[length:], "\r\n") {
		r.offset++
	}
	return text, offset
}

func (r *lineReader) logical() *Line {
	l := &Line{First: r.number + 1}
	var joined strings.Builder
	for continues := true; continues && r.offset < len(r.text); {
		text, offset := r.physical()
		l.Last = r.number
		l.pieces = append(l.pieces, piece{from: joined.Len(), offset: offset})
		l.IsComment = joined.Len() == 0 && (strings.HasPrefix(text, "#") || strings.HasPrefix(text, "!"))
		continues = !l.IsComment && endsInEscape(text)
		if continues {
			text = text[:len(text)-1]
		}
		joined.WriteString(text)
	}
	l.Text = joined.String()
	return l
}

func endsInEscape(s string) bool { return (len(s)-len(strings.TrimRight(s, `\`)))%2 == 1 }

func (l *Line) offset(i int) int {
	p := l.pieces[sort.Search(len(l.pieces), func(n int) bool { return l.pieces[n].from > i })-1]
	return p.offset + i - p.from
}

// Range returns the place in the file of Text[start:end].
func (l *Line) Range(start, end int) Range {
	at := Range{Start: l.offset(start), End: l.offset(start)}
	if end > start {
		at.End = l.offset(end-1) + 1
	}
	return at
}

// Split returns where in Text the key ends, and where the value starts.
func (l *Line) Split() (keyEnd, valueStart int) {
	keyEnd = len(l.Text)
	escaped := false
	for i, r := range l.Text {
		if !escaped && (r == '=' || r == ':' || setting.IsBlank(r)) {
			keyEnd = i
			break
		}
		escaped = !escaped && r == '\\'
	}
	rest := strings.TrimLeftFunc(l.Text[keyEnd:], setting.IsBlank)
	if strings.HasPrefix(rest, "=") || strings.HasPrefix(rest, ":") {
		rest = strings.TrimLeftFunc(rest[1:], setting.IsBlank)
	}
	return keyEnd, len(l.Text) - len(rest)
}
