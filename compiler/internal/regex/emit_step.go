package regex

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/regex/syntax"
)

// A place is what is known about how a step is reached.
type place struct {
	once   bool       // at most once for each search
	before syntax.Set // after one of these characters
	// required is a text to look for before any backtracking begins.
	required string
}

// body writes s and the steps after it, as far as one that needs its own method.
func (e *emitter) body(s *step, at place) (code []jen.Code) {
	for s.op < opAccept {
		code = append(code, e.straight(s, at)...)
		switch {
		case s.op == opText:
			last, _ := utf8.DecodeLastRuneInString(s.text)
			at.before = syntax.Of(last)
		case s.op == opChars && !s.lead:
			at.before = s.set
		case s.op == opSkip:
			at.before = at.before.Or(s.set)
		case s.op >= opAtomic:
			at.before = syntax.Any
		}
		next := s.next
		if next.op == opAccept && next.index != keepEnd {
			if s.op == opText || s.op == opChars && narrow(s.set) && s.count <= maxSpelt {
				code = code[:len(code)-1] // Nothing reads the new position.
			}
			return append(code, succeed())
		}
		if s = next; s.joins {
			return append(append(code, require(at.required)...), jen.Return(e.call(s, id("i"))))
		}
	}
	return append(append(code, require(at.required)...), e.branching(s, at)...)
}

// straight writes a step that either fails or moves i on.
func (e *emitter) straight(s *step, at place) []jen.Code {
	switch s.op {
	case opText:
		n := len(s.text)
		if n == 1 {
			return e.chars(syntax.Of(rune(s.text[0])), 1, at)
		}
		return []jen.Code{
			failIf(tooShort(n).Op("||").String().Call(id("s").Index(id("i"), plus(n))).Op("!=").Lit(s.text)),
			advance(n),
		}
	case opChars:
		return e.chars(s.set, s.count, at)
	case opSkip:
		if s.count == 1 && narrow(s.set) {
			return []jen.Code{jen.If(e.guard(ahead{chars: s.set}, id("i"))).Block(advance(1))}
		}
		code, end := e.scan(s, at)
		if code == nil && s.count == syntax.Unbounded && s.set.Is(spaces.Not()) {
			// Logs write an empty field as one dash, and then there is nothing left to skip.
			return []jen.Code{jen.If(e.guard(ahead{chars: s.set}, id("i"))).Block(setI(end))}
		}
		return append(code, setI(end))
	case opAssert:
		return []jen.Code{failIf(violated(s.node))}
	case opSave:
		return []jen.Code{m("spans").Index(lit(s.index)).Op("=").Id("i")}
	case opLook:
		var found jen.Code
		if s.node.Op == syntax.Behind {
			found = e.lookBehind(s)
		} else {
			found = join("&&", e.call(s.sub, id("i")))
		}
		if !s.node.Negate {
			found = not(found)
		}
		return []jen.Code{failIf(found)}
	case opAtomic:
		return []jen.Code{failIf(not(e.call(s.sub, id("i")))), setI(m("end"))}
	case opTimes:
		round := []jen.Code{failIf(not(e.call(s.sub, id("i"))).Op("||").Add(e.spend(lit(1)))), setI(m("end"))}
		if s.count == 1 {
			return round
		}
		return []jen.Code{jen.For(jen.Range().Lit(s.count)).Block(round...)}
	}
	return e.while(s)
}

func tooShort(n int) *jen.Statement {
	if n == 1 {
		return id("i").Op(">=").Add(length())
	}
	return plus(n).Op(">").Add(length())
}

func advance(n int) jen.Code {
	if n == 1 {
		return id("i").Op("++")
	}
	return id("i").Op("+=").Lit(n)
}

// maxSpelt is the longest count of a class that is tested without a loop.
const maxSpelt = 4

func (e *emitter) chars(set syntax.Set, n int, at place) []jen.Code {
	switch {
	case n <= maxSpelt && narrow(set):
		tests := []jen.Code{tooShort(n), e.lacks(set, id("s").Index(id("i")))}
		for k := 1; k < n; k++ {
			tests = append(tests, e.lacks(set, id("s").Index(plus(k))))
		}
		return []jen.Code{failIf(join("||", tests...)), advance(n)}
	case n == 1 && bytewise(set):
		return []jen.Code{
			failIf(join("||", tooShort(1), e.lacks(set, id("s").Index(id("i"))))),
			setI(runtime("Next").Call(id("s"), id("i"))),
		}
	}
	take := e.class(set).Dot("Take").Call(id("s"), id("i"), lit(n))
	if n > 32 && !at.once {
		take = e.state("Take").Call(jen.Op("&").Add(e.class(set)), id("s"), id("i"), lit(n))
	}
	return []jen.Code{failIf(setI(take), id("i").Op("<").Lit(0))}
}

// scan returns the end of the longest run that s allows at i, and code to put before it.
func (e *emitter) scan(s *step, at place) (code []jen.Code, end jen.Code) {
	// A run that is entered only at its start is not scanned over and over. Dots
	// that backtrack come in numbers, and share one scan of the line.
	rescans := !at.once && at.before.Meets(s.set) || s.op == opGreedy && s.set.Is(syntax.Dot)
	switch {
	case s.count != syntax.Unbounded:
		end = e.class(s.set).Dot("SkipUpTo").Call(id("s"), id("i"), lit(s.count))
	case s.set.Is(syntax.Any):
		return nil, length()
	case rescans:
		n := slices.IndexFunc(e.scans, s.set.Is)
		if n < 0 {
			n, e.scans = len(e.scans), append(e.scans, s.set)
		}
		end = e.state("Scanned").Call(id("i"), e.skip(s.set, id("run").Dot("Before").Call(id("s"), id("i"))))
		return []jen.Code{
			jen.If(id("run").Op(":=").Op("&").Add(m("scanned")).Index(lit(n)), not(id("run").Dot("Has").Call(id("i")))).
				Block(id("run").Dot("Add").Call(id("i"), end)),
		}, m("scanned").Index(lit(n)).Dot("Last").Call()
	default:
		end = e.skip(s.set, id("s"))
	}
	if !at.once {
		end = e.state("Scanned").Call(id("i"), end)
	}
	return nil, end
}

// violated returns a test that the assertion n does not hold.
func violated(n *node) jen.Code {
	switch n.Op {
	case syntax.Begin:
		return id("i").Op("!=").Lit(0)
	case syntax.End:
		return id("i").Op("!=").Add(length())
	}
	name := map[syntax.Op]string{
		syntax.FinalEnd: "AtFinalEnd", syntax.LineBegin: "AtLineBegin", syntax.LineEnd: "AtLineEnd", syntax.Boundary: "AtBoundary",
	}[n.Op]
	holds := runtime(name).Call(id("s"), id("i"))
	if n.Negate {
		return holds
	}
	return not(holds)
}

// lookBehind adds a method that tries each start, nearest first, and returns a call of it.
func (e *emitter) lookBehind(s *step) jen.Code {
	_, most := s.node.Subs[0].Width()
	name := fmt.Sprint("behind", s.index+1)
	within := id("i").Op(">=").Lit(0).Op("&&").Add(not(e.spend(lit(1))))
	round := []jen.Code{succeedIf(e.try(s.sub, id("i"))), setI(runtime("Prev").Call(id("s"), id("i")))}
	loop := jen.For(within)
	if most != syntax.Unbounded {
		loop = jen.For(id("n").Op(":=").Lit(0), id("n").Op("<=").Lit(most).Op("&&").Add(within), id("n").Op("++"))
	}
	e.helpers = append(e.helpers, e.method(name, []jen.Code{
		m("behind").Index(lit(s.index)).Op("=").Id("i"), loop.Block(round...), fail(),
	}))
	return m(name).Call(id("s"), id("i"))
}

func (e *emitter) while(s *step) []jen.Code {
	more, giveUp := e.try(s.sub, id("i")), e.spend(lit(1))
	if nullable(s.node.Subs[0]) {
		more.Op("&&").Add(m("end")).Op(">").Id("i")
	}
	loop := jen.For(more)
	if s.count != syntax.Unbounded {
		loop = jen.For(id("n").Op(":=").Lit(0), id("n").Op("<").Lit(s.count).Op("&&").Add(more), id("n").Op("++"))
	} else if s.pure && s.main {
		giveUp = m("Revisited").Call(lit(e.choices), id("i"))
		e.choices++
	}
	return []jen.Code{loop.Block(failIf(giveUp), setI(m("end")))}
}
