// Package diag collects the compiler's errors and warnings, with their places.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
	kept := slices.DeleteFunc(slices.Clone(l.all), func(d *Diagnostic) bool {
		return d.Warning != "" && (slices.Contains(silenced, d.Warning) || silencedAbove(d))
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
	return slices.CompactFunc(kept, func(a, b *Diagnostic) bool { return a.Span == b.Span && a.Text == b.Text })
}

// silencedAbove reports whether the line above d's entry is "# flumec:no-warn NAME...".
func silencedAbove(d *Diagnostic) bool {
	if d.Span.File == nil {
		return false
	}
	for n := d.Span.Line() - 1; n >= 1; n-- {
		line := strings.TrimSpace(d.Span.File.Line(n).Text())
		if !strings.HasSuffix(line, `\`) {
			words := strings.Fields(strings.NewReplacer("#", " ", ",", " ").Replace(line))
			return strings.HasPrefix(line, "#") && len(words) > 1 && words[0] == "flumec:no-warn" && slices.Contains(words, string(d.Warning))
		}
	}
	return false
}
