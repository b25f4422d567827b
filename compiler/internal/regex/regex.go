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
	"unicode/utf8"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/regex/syntax"
	rt "github.com/flumec/flumec/runtime/regex"
	"github.com/flumec/flumec/runtime/regex/fallback"
)

// An Error is a mistake in a pattern or a replacement.
type Error = syntax.Error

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
	text string
	tree *syntax.Tree
}

// Groups returns the number of capturing groups, not counting group 0.
func (p *Pattern) Groups() int { return p.tree.Groups }

// GroupNames returns the number of each named group.
func (p *Pattern) GroupNames() map[string]int { return maps.Clone(p.tree.Names) }

// An Interpreter matches without generated code.
type Interpreter interface {
	rt.Matcher
	rt.Searcher
}

// Parse reads a pattern. Its error is an *Error.
func Parse(text string) (*Pattern, error) {
	tree, err := syntax.Parse(text)
	if err != nil {
		return nil, err
	}
	return &Pattern{text, tree}, nil
}

// Generate adds to f the declarations that match p, whose identifiers are name
// alone or name followed by a capital. It returns an expression that makes a new
// Matcher or, for Search, a new Searcher.
func (p *Pattern) Generate(f *jen.File, name string, use Use) jen.Code {
	if p.tree.Root.Has(needsFallback) {
		pattern, withoutLastEnd := p.fallbackPatterns(use)
		f.ImportName(runtimePath+"/fallback", "fallback")
		f.Commentf("%s makes a matcher for %s, on the library engine.", name, quote(p.text))
		f.Func().Id(name).Params().Op("*").Qual(runtimePath+"/fallback", "Regexp").Block(
			jen.Return(jen.Qual(runtimePath+"/fallback", "New").Call(jen.Lit(pattern), jen.Lit(withoutLastEnd))))
		return jen.Id(name).Call()
	}
	f.ImportName(runtimePath, "regex")
	newEmitter(name, use, p).declare(f)
	return jen.New(jen.Id(name))
}

// Interpret returns a matcher that needs no generated code, and is far slower.
// It is not safe for concurrent use.
func (p *Pattern) Interpret(use Use) Interpreter {
	return fallback.New(p.fallbackPatterns(use))
}

// anchored returns a pattern that matches where n matches the whole input.
func anchored(n *syntax.Node) *syntax.Node {
	return syntax.New(syntax.Concat, syntax.New(syntax.Begin), n, syntax.New(syntax.End))
}

// literal returns the character of a set that just one sequence of bytes matches.
func literal(s syntax.Set) (rune, bool) {
	c, ok := s.Only()
	return c, ok && utf8.ValidRune(c) && c != utf8.RuneError
}
