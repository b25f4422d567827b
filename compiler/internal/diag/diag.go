// Package diag collects the compiler's errors and warnings, with their places.
package diag

import (
	"cmp"
	"fmt"
	"slices"
)

// Diagnostic is an error or a warning.
type Diagnostic struct {
	Warning Warning // empty for an error
	Span    Span
	Text    string
	Hint    string // the likely fix
	Notes   []Note
}

// Note points at another place that matters.
type Note struct {
	Span Span
	Text string
}

// Fix sets the likely fix, and returns d.
func (d *Diagnostic) Fix(format string, args ...any) *Diagnostic {
	d.Hint = fmt.Sprintf(format, args...)
	return d
}

// Suggest sets the fix to the candidate that got is a slip for, if there is one.
func (d *Diagnostic) Suggest(got string, candidates []string) *Diagnostic {
	if nearest, ok := Nearest(got, candidates); ok {
		d.Fix("did you mean %q?", nearest)
	}
	return d
}

// Note adds a note, and returns d.
func (d *Diagnostic) Note(at Span, format string, args ...any) *Diagnostic {
	d.Notes = append(d.Notes, Note{at, fmt.Sprintf(format, args...)})
	return d
}

// Log is the diagnostics of one run. The zero value is empty.
type Log struct {
	all []*Diagnostic
}

// Errorf reports an error.
func (l *Log) Errorf(at Span, format string, args ...any) *Diagnostic {
	return l.Warnf("", at, format, args...)
}

// Warnf reports a warning.
func (l *Log) Warnf(name Warning, at Span, format string, args ...any) *Diagnostic {
	d := &Diagnostic{Warning: name, Span: at, Text: fmt.Sprintf(format, args...)}
	l.all = append(l.all, d)
	return d
}

// Sorted returns the diagnostics in the order of their places, each once. It
// leaves out warnings that are silenced, here or by a comment in the file.
func (l *Log) Sorted(silenced []Warning) []*Diagnostic {
	type identity struct {
		at   Span
		text string
	}
	seen := map[identity]bool{}
	kept := slices.DeleteFunc(slices.Clone(l.all), func(d *Diagnostic) bool {
		repeated := seen[identity{d.Span, d.Text}]
		seen[identity{d.Span, d.Text}] = true
		return repeated || d.Warning != "" && (slices.Contains(silenced, d.Warning) || d.Span.silences(d.Warning))
	})
	order := func(s Span) int {
		if s.File == nil {
			return -1
		}
		return s.File.Order
	}
	slices.SortStableFunc(kept, func(a, b *Diagnostic) int {
		return cmp.Or(order(a.Span)-order(b.Span), a.Span.Start-b.Span.Start)
	})
	return kept
}

// Reword changes the text of every diagnostic so far.
func (l *Log) Reword(change func(string) string) {
	for _, d := range l.all {
		d.Text, d.Hint = change(d.Text), change(d.Hint)
	}
}
