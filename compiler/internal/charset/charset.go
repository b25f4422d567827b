// Package charset resolves Java's charset names at compile time, so that an
// agent links only the tables that its configuration names.
package charset

import (
	"slices"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/runtime/charset"
)

const runtimePath = "github.com/flumec/flumec/runtime/charset"

// Entry is a supported charset.
type Entry struct {
	charset charset.Charset
	pkg     string // below runtimePath
	fn      string // returns charset
	aliases string // separated by spaces
}

// Lookup finds a charset by Java's name or one of its aliases, in any case.
func Lookup(name string) (Entry, bool) {
	matches := func(s string) bool { return strings.EqualFold(s, name) }
	for _, e := range entries {
		if matches(e.charset.Name()) || slices.ContainsFunc(strings.Fields(e.aliases), matches) {
			return e, true
		}
	}
	return Entry{}, false
}

// Names returns the canonical names, the most common first.
func Names() []string {
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.charset.Name()
	}
	return names
}

// Code returns an expression of type charset.Charset.
func (e Entry) Code() jen.Code { return jen.Qual(runtimePath+e.pkg, e.fn).Call() }

// Charset returns the value of the expression that Code returns.
func (e Entry) Charset() charset.Charset { return e.charset }
