package diag

import (
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// File is the decoded text of a file that diagnostics point into.
type File struct {
	Name  string
	Text  string
	Order int // among the files of one run

	starts []int // of each line
	hidden []Span
	quiet  map[int][]string // by line: the warnings that a comment silences
}

// NewFile indexes text, whose lines end in LF, CR or CRLF.
func NewFile(name, text string, order int) *File {
	f := &File{Name: name, Text: text, Order: order, starts: []int{0}, quiet: map[int][]string{}}
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && !strings.HasPrefix(text[i+1:], "\n") {
			f.starts = append(f.starts, i+1)
		}
	}
	return f
}

// Lines returns the number of lines.
func (f *File) Lines() int { return len(f.starts) }

// Line returns line n, counted from 1, without its ending.
func (f *File) Line(n int) Span {
	start, end := f.starts[n-1], len(f.Text)
	if n < len(f.starts) {
		end = start + len(strings.TrimRight(f.Text[start:f.starts[n]], "\r\n"))
	}
	return Span{f, start, end}
}

// Span is a range of bytes in a file. The zero value is nowhere.
type Span struct {
	File       *File
	Start, End int
}

// Text returns the bytes of the span.
func (s Span) Text() string { return s.File.Text[s.Start:s.End] }

// Line returns the line on which the span starts, counted from 1.
func (s Span) Line() int {
	return sort.SearchInts(s.File.starts, s.Start+1)
}

// Column returns the character at which the span starts, counted from 1.
func (s Span) Column() int {
	return utf8.RuneCountInString(s.File.Text[s.File.starts[s.Line()-1]:s.Start]) + 1
}

// String returns file:line:column.
func (s Span) String() string { return fmt.Sprintf("%s:%d:%d", s.File.Name, s.Line(), s.Column()) }

// Hide keeps the span, which holds a secret, out of every excerpt.
func (s Span) Hide() { s.File.hidden = append(s.File.hidden, s) }

// Silence leaves out the named warnings that start on line n.
func (f *File) Silence(n int, names []string) { f.quiet[n] = names }

func (s Span) silences(name Warning) bool {
	return s.File != nil && slices.Contains(s.File.quiet[s.Line()], string(name))
}

// shown returns the span's text with a star for each hidden character.
func (s Span) shown() string {
	var covering []Span
	for _, h := range s.File.hidden {
		if h.Start < s.End && s.Start < h.End {
			covering = append(covering, h)
		}
	}
	var text strings.Builder
	for i, r := range s.Text() {
		for _, h := range covering {
			if at := s.Start + i; h.Start <= at && at < h.End {
				r = '*'
			}
		}
		text.WriteRune(r)
	}
	return text.String()
}
