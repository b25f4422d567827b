package regex

import (
	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/regex/syntax"
)

// branching writes a step that ends its method, as it may try the rest of the
// pattern more than once or have something to undo.
func (e *emitter) branching(s *step, at place) []jen.Code {
	switch s.op {
	case opAccept:
		if s.index != keepEnd {
			return []jen.Code{succeed()}
		}
		e.usesEnd = true
		return []jen.Code{m("end").Op("=").Id("i"), succeed()}
	case opReach:
		return []jen.Code{jen.Return(id("i").Op("==").Add(m("behind")).Index(lit(s.index)))}
	case opGreedy:
		return e.greedy(s, at)
	case opLazy:
		return e.lazy(s, at)
	case opChoice:
		return e.choice(s, at)
	case opRestore:
		e.restores = true
		spans := m("spans").Index(lit(s.index), lit(s.index+s.count))
		return []jen.Code{
			id("saved").Op(":=").Index(lit(s.count)).Int().Call(spans),
			succeedIf(join("&&", e.call(s.next, id("i")))),
			jen.Copy(spans, id("saved").Index(jen.Op(":"))),
			fail(),
		}
	case opNewCount:
		counter := func() *jen.Statement { return m("loops").Index(lit(s.index)) }
		return []jen.Code{
			id("outer").Op(":=").Add(counter()),
			counter().Op("=").Add(runtime("Loop")).Values(),
			succeedIf(e.call(s.next, id("i"))),
			counter().Op("=").Id("outer"),
			fail(),
		}
	}
	return e.loop(s)
}

// remembering wraps code that returns true or runs off its end, so that it is
// counted and, if s is pure, does not fail twice at one position.
func (e *emitter) remembering(s *step, at place, code ...jen.Code) []jen.Code {
	switch {
	case at.once:
		return append(code, fail())
	case !s.pure:
		return append(append([]jen.Code{failIf(e.spend(lit(1)))}, code...), fail())
	}
	choice := lit(e.choices)
	e.choices++
	code = append([]jen.Code{failIf(e.state("Failed").Call(choice, id("i")))}, code...)
	return append(code, jen.Return(m("Fail").Call(choice, id("i"))))
}

func (e *emitter) choice(s *step, at place) []jen.Code {
	var code []jen.Code
	var aheads []ahead
	for _, c := range s.choices {
		code, aheads = append(code, succeedIf(e.try(c, id("i")))), append(aheads, c.ahead)
	}
	at.once = at.once || exclusive(aheads)
	return e.remembering(s, at, code...)
}

// failedRun declares the variable failed, if s can keep its failures as one run.
// That costs less than a bit for each position, and covers a whole run at once.
func (e *emitter) failedRun(s *step, at place) (jen.Code, bool) {
	if at.once || !s.pure || s.count != syntax.Unbounded {
		return nil, false
	}
	e.failures++
	return id("failed").Op(":=").Op("&").Add(m("failed")).Index(lit(e.failures - 1)), true
}

func failed(method string, args ...jen.Code) *jen.Statement {
	return id("failed").Dot(method).Call(args...)
}

func (e *emitter) greedy(s *step, at place) []jen.Code {
	code, end := e.scan(s, at)
	code = append(code, id("end").Op(":=").Add(end))
	declare, hasRun := e.failedRun(s, at)
	if !hasRun {
		code = append(code, failIf(e.spend(id("end").Op("-").Id("i").Op("+").Lit(1))))
		loop, matches := e.givingBack(s, id("end"))
		return e.remembering(s, at, append(code, loop.Block(succeedIf(matches)))...)
	}
	matched := []jen.Code{succeed()}
	if !s.main {
		// A look-ahead can succeed at one position after another, and should not search its run for each.
		matched = []jen.Code{failed("Add", id("j").Op("+").Lit(1), id("end")), succeed()}
	}
	loop, matches := e.givingBack(s, failed("Untried", id("s"), id("end")))
	code = append([]jen.Code{declare, failIf(failed("Has", id("i")))}, code...)
	return append(code,
		loop.Block(failIf(e.spend(lit(1))), jen.If(matches).Block(matched...)),
		failed("Add", id("i"), id("end")), fail())
}

// givingBack returns the head of a loop that moves j from top down to i, and a
// test that the rest of the pattern matches at j.
func (e *emitter) givingBack(s *step, top jen.Code) (loop *jen.Statement, matches jen.Code) {
	loop = jen.Comment("Take all, then give back until the rest matches.").Line()
	if c, ok := firstByte(s.next.ahead); ok {
		last := func(hi jen.Code) jen.Code { return runtime("LastByte").Call(id("s"), id("i"), hi, c) }
		loop.For(id("j").Op(":=").Add(last(top)), id("j").Op(">=").Lit(0), id("j").Op("=").Add(last(id("j").Op("-").Lit(1))))
		return loop, e.call(s.next, id("j"))
	}
	loop.For(id("j").Op(":=").Add(top), id("j").Op(">=").Id("i"), id("j").Op("=").Add(runtime("Prev")).Call(id("s"), id("j")))
	return loop, e.try(s.next, id("j"))
}

func (e *emitter) lazy(s *step, at place) []jen.Code {
	declare, hasRun := e.failedRun(s, at)
	var round []jen.Code
	if idle := s.set.And(s.next.ahead.chars.Not()); s.count == syntax.Unbounded && len(idle) > 0 {
		input := id("s")
		if hasRun {
			input = failed("Before", id("s"), id("i"))
		}
		round = append(round, setI(e.state("Scanned").Call(id("i"), e.skip(idle, input))))
	}
	round = append(round,
		failIf(e.spend(lit(1))),
		succeedIf(e.try(s.next, id("i"))),
		id("next").Op(":=").Add(e.class(s.set)).Dot("Take").Call(id("s"), id("i"), lit(1)),
		jen.If(id("next").Op("<").Lit(0)).Block(jen.Break()),
		setI(id("next")))
	comment := jen.Comment("Take as little as lets the rest match.")
	switch {
	case hasRun:
		return []jen.Code{
			declare, id("start").Op(":=").Id("i"), comment,
			jen.For(not(failed("Has", id("i")))).Block(round...),
			failed("Add", id("start"), id("i")), fail(),
		}
	case s.count == syntax.Unbounded:
		return []jen.Code{comment, jen.For().Block(round...), fail()}
	}
	return e.remembering(s, at, comment,
		jen.For(jen.List(id("i"), id("n")).Op(":=").List(id("i"), lit(0)), id("n").Op("<=").Lit(s.count), id("n").Op("++")).Block(round...))
}

// loop writes the head of a repeated group: each round calls it again.
func (e *emitter) loop(s *step) []jen.Code {
	round := []jen.Code{
		id("matched").Op(":=").Add(e.state("Enter")).Call(lit(s.count)).Op("&&").Add(e.try(s.sub, id("i"))),
		m("Leave").Call(lit(s.count)),
		succeedIf(id("matched")),
	}
	inOrder := func(round []jen.Code, stop jen.Code) []jen.Code {
		if s.node.Mode == syntax.Lazy {
			return append([]jen.Code{succeedIf(stop)}, round...)
		}
		return append(round, succeedIf(stop))
	}
	if s.op == opLoop {
		return e.remembering(s, place{}, inOrder(round, e.try(s.next, id("i")))...)
	}

	counter := func() *jen.Statement { return m("loops").Index(lit(s.index)) }
	canStop := func() *jen.Statement { return id("loop").Dot("CanStop").Call(id("i"), lit(s.node.Min)) }
	again := id("loop").Dot("CanRepeat").Call(id("i"), lit(s.node.Max))
	round = append([]jen.Code{counter().Op("=").Id("loop").Dot("Round").Call(id("i"))}, round...)
	round = append(round, counter().Op("=").Id("loop"))
	if s.pure && s.node.Max == syntax.Unbounded {
		// Once the least count is reached, what a round leads to depends on its position alone.
		known, record := m("Failed").Call(lit(e.choices), id("i")), m("Fail").Call(lit(e.choices), id("i"))
		e.choices++
		if s.node.Min > 1 {
			known, record = jen.Parens(canStop().Op("&&").Add(known)), jen.If(canStop()).Block(record)
		}
		again, round = again.Op("&&").Add(not(known)), append(round, record)
	}
	code := []jen.Code{failIf(e.spend(lit(1))), id("loop").Op(":=").Add(counter())}
	code = append(code, inOrder([]jen.Code{jen.If(again).Block(round...)}, canStop().Op("&&").Add(e.try(s.next, id("i"))))...)
	return append(code, fail())
}
