// Package regex reads regular expressions as Java 17 does, and turns them into
// Go code over []byte.
//
// A pattern is parsed into a tree, in which flags and classes are already
// resolved to sets of characters. The tree is simplified for its use, linked
// into steps that each know what follows them, and the steps are written out as
// methods. The few constructs that have no steps run on a library engine.
package regex

import (
	"maps"

	"github.com/dave/jennifer/jen"

	rt "github.com/flumec/flumec/runtime/regex"
)

// An Error is a mistake in a pattern or a replacement.
type Error struct {
	Offset int // in bytes, from the start of the text
	Msg    string
}

func (e *Error) Error() string { return e.Msg }

// A Use is the question that a pattern is to answer.
type Use int

const (
	// Find asks whether the pattern matches anywhere, and makes a Matcher.
	Find Use = iota
	// Whole asks whether the pattern matches all of the input, and makes a Matcher.
	Whole
	// Search asks where the pattern and its groups match, and makes a Searcher.
	Search
)

// A Pattern is a parsed regular expression. It is immutable.
type Pattern struct {
	text   string
	groups int
	names  map[string]int
}

// Groups returns the number of capturing groups, not counting group 0.
func (p *Pattern) Groups() int { return p.groups }

// GroupNames returns the number of each named group.
func (p *Pattern) GroupNames() map[string]int { return maps.Clone(p.names) }

// An Interpreter matches without generated code.
type Interpreter interface {
	rt.Matcher
	rt.Searcher
}

// Parse reads a pattern. Its error is an *Error.
func Parse(text string) (*Pattern, error) { return &Pattern{text: text}, nil }

// Generate adds to f the declarations that match p.
func (p *Pattern) Generate(f *jen.File, name string, use Use) jen.Code {
	panic("regex: no generator yet")
}

// Interpret returns a matcher that needs no generated code.
func (p *Pattern) Interpret(use Use) Interpreter { panic("regex: no interpreter yet") }
