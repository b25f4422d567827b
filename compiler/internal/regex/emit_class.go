package regex

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/regex/syntax"
)

var beyondASCII = syntax.ASCII.Not()

// narrow reports whether s holds only ASCII.
func narrow(s syntax.Set) bool { return !s.Meets(beyondASCII) }

// bytewise reports whether a character's first byte says if it is in s.
func bytewise(s syntax.Set) bool { return narrow(s) || narrow(s.Not()) }

// onlyByte returns the member of a set that holds just one ASCII character.
func onlyByte(s syntax.Set) (jen.Code, bool) {
	c, ok := s.Only()
	return character(c), ok && c < utf8.RuneSelf
}

// firstByte returns the byte with which a must begin, if there is just one.
func firstByte(a ahead) (jen.Code, bool) {
	c, ok := literal(a.chars)
	return character(rune(string(c)[0])), ok && !a.end
}

func character(c rune) jen.Code {
	if c >= ' ' && c <= '~' || c >= '\t' && c <= '\r' {
		return jen.LitRune(c)
	}
	return jen.Op(fmt.Sprintf("0x%02X", c))
}

var digits = syntax.Set{{Lo: '0', Hi: '9'}}

var spaces = syntax.Of(' ', '\t', '\n', '\v', '\f', '\r')

var namedClasses = []struct {
	name string
	set  syntax.Set
}{
	{"Digit", digits},
	{"NonDigit", digits.Not()},
	{"Space", spaces},
	{"NonSpace", spaces.Not()},
	{"Word", digits.Or(syntax.Set{{Lo: 'A', Hi: 'Z'}, {Lo: '_', Hi: '_'}, {Lo: 'a', Hi: 'z'}})},
	{"Dot", syntax.Dot},
}

// class returns the variable that holds s.
func (e *emitter) class(s syntax.Set) *jen.Statement {
	n := slices.IndexFunc(e.classes, s.Is)
	if n < 0 {
		n, e.classes = len(e.classes), append(e.classes, s)
	}
	for _, named := range namedClasses {
		if named.set.Is(s) {
			return id(e.name + named.name)
		}
	}
	return id(fmt.Sprint(e.name, "Class", n+1))
}

func (e *emitter) declareClasses(f *jen.File) {
	var defs []jen.Code
	for _, s := range e.classes {
		var ends []jen.Code
		for i, r := range s {
			lo := character(r.Lo)
			if i > 0 && i%6 == 0 {
				lo = jen.Line().Add(lo)
			}
			ends = append(ends, lo, character(r.Hi))
		}
		defs = append(defs, e.class(s).Op("=").Add(runtime("NewClass")).Call(ends...))
	}
	if defs != nil {
		f.Line().Var().Defs(defs...)
	}
}

// lacks returns a test that the character starting with b is not in s, which is bytewise.
func (e *emitter) lacks(s syntax.Set, b *jen.Statement) jen.Code {
	if c, ok := onlyByte(s); ok {
		return b.Op("!=").Add(c)
	}
	if c, ok := onlyByte(s.Not()); ok {
		return b.Op("==").Add(c)
	}
	if s.Is(syntax.Any) {
		return nil
	}
	return not(e.class(s).Dot("Has").Call(b))
}

// guard returns a quick test that a could match at a position, or nil.
func (e *emitter) guard(a ahead, at jen.Code) jen.Code {
	if c, ok := firstByte(a); ok {
		return jen.Add(at).Op("<").Add(length()).Op("&&").Id("s").Index(at).Op("==").Add(c)
	}
	chars := a.chars
	if !narrow(chars) {
		chars = chars.Or(beyondASCII)
	}
	atEnd := jen.Add(at).Op("==").Add(length())
	switch {
	case chars.Is(syntax.Any):
		return nil
	case a.end && len(chars) == 0:
		return atEnd
	case a.end:
		return jen.Parens(atEnd.Op("||").Add(e.class(chars)).Dot("Has").Call(id("s").Index(at)))
	}
	return jen.Add(at).Op("<").Add(length()).Op("&&").Add(e.class(chars)).Dot("Has").Call(id("s").Index(at))
}

// skip returns the end of the run of set that starts at input[i].
func (e *emitter) skip(set syntax.Set, input jen.Code) jen.Code {
	others, method := set.Not(), "Skip"
	if c, ok := onlyByte(others); ok {
		return runtime("SkipTo").Call(input, id("i"), c)
	}
	switch {
	case len(others) == 0:
		return jen.Len(input)
	case set.Is(syntax.Dot):
		return runtime("SkipLine").Call(input, id("i"))
	case bytewise(set) && hasLongRuns(set):
		method = "SkipMany"
	case narrow(set):
		method = "SkipBytes"
	}
	return e.class(set).Dot(method).Call(input, id("i"))
}

// wordSize is the number of characters in \w.
const wordSize = 63

// hasLongRuns guesses whether the runs of s repay a call of a vector kernel.
// Numbers and words are too short for that; paths, tokens and fields are not.
func hasLongRuns(s syntax.Set) bool {
	size := 0
	for _, r := range s {
		size += int(r.Hi-r.Lo) + 1
	}
	return size > wordSize
}
