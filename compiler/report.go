package compiler

import (
	"errors"
	"fmt"
	"strings"

	"github.com/flumec/flumec/compiler/internal/charset"
	"github.com/flumec/flumec/compiler/internal/diag"
	"github.com/flumec/flumec/compiler/internal/emit"
	"github.com/flumec/flumec/compiler/internal/plan"
	"github.com/flumec/flumec/compiler/internal/props"
)

// MaxDiagnostics is how many errors a report holds, and how many warnings. It
// keeps a file that is no configuration from flooding a terminal.
const MaxDiagnostics = 200

// Report is what Check found.
type Report struct {
	Diagnostics      []Diagnostic // in the order of their places
	Errors, Warnings int          // with those past MaxDiagnostics

	agents   []*plan.Agent
	entries  []*props.Entry
	plugins  []*Plugin
	encoding charset.Entry
}

// Position is a place in a file. Lines and columns count from 1, and columns
// count characters. The zero value is no place.
type Position struct {
	File         string
	Line, Column int
}

// Diagnostic is an error or a warning.
type Diagnostic struct {
	Warning    string // its name, or empty for an error
	Start, End Position
	Message    string
	Fix        string // may be empty
	Notes      []Note

	printed string
}

// Note points at another place that matters.
type Note struct {
	Start   Position
	Message string
}

// String returns the diagnostic as flumec prints it: file:line:column, the
// message, and the source line with the fix.
func (d Diagnostic) String() string { return d.printed }

func position(at diag.Span, offset int) Position {
	if at.Start = offset; at.File == nil {
		return Position{}
	}
	return Position{at.File.Name, at.Line(), at.Column()}
}

func newReport(found []*diag.Diagnostic, agents []*plan.Agent) *Report {
	r := &Report{agents: agents}
	for _, d := range found {
		count := &r.Errors
		if d.Warning != "" {
			count = &r.Warnings
		}
		if *count++; *count > MaxDiagnostics {
			continue
		}
		public := Diagnostic{
			Warning: string(d.Warning), Start: position(d.Span, d.Span.Start), End: position(d.Span, d.Span.End),
			Message: d.Text, Fix: d.Hint, printed: d.String(),
		}
		for _, note := range d.Notes {
			public.Notes = append(public.Notes, Note{position(note.Span, note.Span.Start), note.Text})
		}
		r.Diagnostics = append(r.Diagnostics, public)
	}
	return r
}

// Agents returns the names of the agents that were checked.
func (r *Report) Agents() []string {
	names := make([]string, len(r.agents))
	for i, a := range r.agents {
		names[i] = a.Name
	}
	return names
}

// Program returns the agent, if there is just one and no error.
func (r *Report) Program() (*Program, error) {
	switch {
	case len(r.agents) > 1:
		return nil, fmt.Errorf("there are several agents (%s); choose one with -n", strings.Join(r.Agents(), ", "))
	case r.Errors > 0:
		return nil, errors.New("the configuration has errors")
	case len(r.agents) == 0:
		return nil, errors.New("the check was skipped, so there is no program")
	}
	return &Program{agent: r.agents[0], entries: r.entries, plugins: r.plugins, emit: emit.Options{Encoding: r.encoding}}, nil
}
