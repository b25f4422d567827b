package regex

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/flumec/flumec/compiler/internal/regex/syntax"
)

// An emitter writes one pattern as a type. In each method, s is the input and i
// the position in it. A step's method reports whether the rest of the pattern
// matches from i, so backtracking is returning false.
type emitter struct {
	name    string
	use     Use
	pattern *Pattern
	linker  linker

	queue   []*step // the steps that have methods, in order of their numbers
	numbers map[*step]int
	helpers []jen.Code
	classes []syntax.Set
	scans   []syntax.Set // the class of each element of the field scanned

	// What the methods have needed of the type so far.
	counted, usesEnd, restores bool
	choices, failures          int
}

func newEmitter(name string, use Use, p *Pattern) *emitter {
	return &emitter{name: name, use: use, pattern: p, numbers: map[*step]int{}}
}

// declare adds the type, its classes and its methods to f.
func (e *emitter) declare(f *jen.File) {
	searches := e.linker.searches(e.pattern.tree.Root, e.use)
	var steps []jen.Code
	bodies := make([][]jen.Code, len(searches))
	for i, s := range searches {
		if s.anchored {
			bodies[i] = e.anchoredSearch(s)
		} else if !isPlainText(s) {
			e.call(s.start, id("i"))
		}
	}
	for len(steps) < len(e.queue) { // Writing one method can queue others.
		i := len(steps)
		at := place{before: syntax.Any}
		if s := searches[0]; e.queue[i] == s.start && s.run != nil && !s.start.joins {
			at.before = nil
		}
		steps = append(steps, e.method(fmt.Sprint("step", i+1), e.body(e.queue[i], at)))
	}
	var finds, found []jen.Code
	for i, s := range searches {
		if isPlainText(s) {
			found = append(found, index(lit(0), s.marker).Op(">=").Lit(0))
			continue
		}
		if !s.anchored {
			bodies[i] = e.movingSearch(s)
		}
		name, from := "find", id("from")
		if len(searches) > 1 {
			name += strconv.Itoa(i + 1)
		}
		if e.use != Search {
			from = lit(0)
		}
		finds, found = append(finds, e.method(name, bodies[i])), append(found, m(name).Call(id("s"), from))
	}

	verb := [...]string{Find: "looks for", Whole: "matches the whole input against", Search: "finds the groups of"}[e.use]
	f.Commentf("%s %s %s.", e.name, verb, quote(e.pattern.text))
	f.Type().Id(e.name).Struct(e.fields()...)
	e.declareClasses(f)
	for _, list := range [][]jen.Code{e.entryPoints(join("||", found...)), finds, steps, e.helpers} {
		for _, method := range list {
			f.Line().Add(method)
		}
	}
	f.Line()
}

// isPlainText reports whether s only has to find a text.
func isPlainText(s search) bool { return s.start.op == opText && s.start.next.op == opAccept }

func (e *emitter) fields() (fields []jen.Code) {
	array := func(name string, n int, of jen.Code, comment string) {
		if n > 0 {
			fields = append(fields, id(name).Index(lit(n)).Add(of).Comment(comment))
		}
	}
	if e.counted {
		fields = append(fields, runtime("State"))
	}
	if e.use == Search {
		array("spans", 2*e.pattern.Groups()+2, jen.Int(), "the start and end of each group")
	}
	array("scanned", len(e.scans), runtime("Run"), "the last run found of each class")
	array("failed", e.failures, runtime("Run"), "where each repeat has tried in vain")
	array("loops", e.linker.counters, runtime("Loop"), "how far each repeated group has got")
	array("behind", e.linker.behinds, jen.Int(), "where each look-behind must end")
	if e.usesEnd {
		fields = append(fields, id("end").Int().Comment("where the last atomic part ended"))
	}
	return fields
}

// entryPoints returns the exported methods. Found is true if the pattern matches.
func (e *emitter) entryPoints(found jen.Code) []jen.Code {
	var reset []jen.Code
	if e.counted {
		reset = append(reset, m("Start").Call(length(), lit(max(e.choices, 1))))
	}
	if len(e.scans) > 0 {
		reset = append(reset, jen.Clear(m("scanned").Index(jen.Op(":"))))
	}
	if e.failures > 0 {
		reset = append(reset, jen.Clear(m("failed").Index(jen.Op(":"))))
	}
	// Once the steps have run out, a negative look-around can succeed wrongly.
	var run []jen.Code
	giveUp := func(zero jen.Code) {
		if e.counted {
			run = append(run, id("found").Op(":=").Add(found),
				jen.If(jen.Err().Op(":=").Add(m("Err")).Call(), jen.Err().Op("!=").Nil()).Block(jen.Return(zero, jen.Err())))
			found = id("found")
		}
	}
	if e.use != Search {
		giveUp(jen.False())
		return []jen.Code{e.receiver("Match").Params(id("s").Index().Byte()).Params(jen.Bool(), jen.Error()).
			Block(append(append(reset, run...), jen.Return(found, jen.Nil()))...)}
	}
	if e.restores || e.pattern.Groups() > 0 && e.pattern.tree.Root.Has(dropsGroups) {
		run = append(run, jen.For(id("k").Op(":=").Range().Add(m("spans"))).Block(m("spans").Index(id("k")).Op("=").Lit(-1)))
	}
	giveUp(jen.Nil())
	run = append(run, jen.If(not(found)).Block(jen.Return(jen.Nil(), jen.Nil())), jen.Return(m("spans").Index(jen.Op(":")), jen.Nil()))
	searcher := func(name string, body ...jen.Code) jen.Code {
		return e.receiver(name).Params(id("s").Index().Byte(), id("from").Int()).Params(jen.Index().Int(), jen.Error()).Block(body...)
	}
	if len(reset) == 0 {
		return []jen.Code{searcher("Search", run...)}
	}
	return []jen.Code{
		searcher("Search", append(reset, jen.Return(m("Resume").Call(id("s"), id("from"))))...),
		jen.Comment("Resume searches on in the input of the last Search.").Line().Add(searcher("Resume", run...)),
	}
}

// dropsGroups reports whether groups inside n may have no steps, being never set.
func dropsGroups(n *node) bool {
	return len(n.Subs) > 0 && (n.Negate || n.Op == syntax.Repeat && n.Min == 0) &&
		n.Has(func(n *node) bool { return n.Op == syntax.Capture })
}

func (e *emitter) anchoredSearch(s search) []jen.Code {
	var code []jen.Code
	if e.use == Search {
		code = append(code, m("spans").Index(lit(0)).Op("=").Id("i"))
	}
	if s.start.joins {
		return append(append(code, require(s.required)...), jen.Return(e.try(s.start, id("i"))))
	}
	return append(code, e.body(s.start, place{once: true, before: syntax.Any, required: s.required})...)
}

// movingSearch tries each position that can start a match.
func (e *emitter) movingSearch(s search) []jen.Code {
	var loop []jen.Code
	switch a := s.start.ahead; {
	case s.marker != "" && s.offset > 0:
		loop = append(loop, jen.If(setI(index(plus(s.offset), s.marker)), id("i").Op("<").Lit(0)).Block(fail()), id("i").Op("-=").Lit(s.offset))
	case s.marker != "":
		loop = append(loop, jen.If(setI(index(id("i"), s.marker)), id("i").Op("<").Lit(0)).Block(fail()))
	case a.chars.Is(syntax.Any), a.chars.Is(syntax.Dot):
		// A match may start nearly anywhere, so a skip would only cost time.
	default:
		loop = append(loop, setI(e.skip(a.chars.Not(), id("s"))))
	}
	matched := []jen.Code{succeed()}
	if e.use == Search {
		matched = []jen.Code{m("spans").Index(lit(0)).Op("=").Id("i"), succeed()}
	}
	loop = append(loop, jen.If(join("&&", e.call(s.start, id("i")))).Block(matched...))
	if s.run != nil {
		loop = append(loop, setI(e.skip(s.run, id("s"))).Comment("a later start in this run would fail too"))
	}
	done := id("i").Op("==").Add(length())
	if e.counted {
		done.Op("||").Add(e.spend(lit(1)))
	}
	loop = append(loop, jen.If(done).Block(fail()), setI(runtime("Next").Call(id("s"), id("i"))))
	return append(require(s.required), jen.For().Block(loop...))
}

// require fails unless text, if there is any, lies ahead.
func require(text string) []jen.Code {
	if text == "" {
		return nil
	}
	return []jen.Code{failIf(index(id("i"), text).Op("<").Lit(0))}
}

func (e *emitter) receiver(method string) *jen.Statement {
	return jen.Func().Params(id("m").Op("*").Id(e.name)).Id(method)
}

func (e *emitter) method(name string, body []jen.Code) *jen.Statement {
	return e.receiver(name).Params(id("s").Index().Byte(), id("i").Int()).Bool().Block(body...)
}

// call returns a call of the method for s, or nil if s is plain success.
func (e *emitter) call(s *step, at jen.Code) jen.Code {
	if s.op == opAccept && s.index != keepEnd {
		return nil
	}
	if e.numbers[s] == 0 {
		e.queue = append(e.queue, s)
		e.numbers[s] = len(e.queue)
	}
	return m(fmt.Sprint("step", e.numbers[s])).Call(id("s"), at)
}

// try is call, after a look at the next byte.
func (e *emitter) try(s *step, at jen.Code) *jen.Statement {
	return join("&&", e.guard(s.ahead, at), e.call(s, at))
}

// state returns a method of the embedded State.
func (e *emitter) state(method string) *jen.Statement {
	e.counted = true
	return m(method)
}

func (e *emitter) spend(n jen.Code) *jen.Statement { return e.state("Spend").Call(n) }

// quote returns text in a form that is safe in a line comment.
func quote(text string) string {
	if strconv.CanBackquote(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return "`" + text + "`"
	}
	return strconv.Quote(text)
}

// Shorthands for the code that recurs.

func id(name string) *jen.Statement      { return jen.Id(name) }
func lit(n int) *jen.Statement           { return jen.Lit(n) }
func m(member string) *jen.Statement     { return id("m").Dot(member) }
func runtime(name string) *jen.Statement { return jen.Qual(runtimePath, name) }
func length() *jen.Statement             { return jen.Len(id("s")) }
func plus(n int) *jen.Statement          { return id("i").Op("+").Lit(n) }
func setI(to jen.Code) *jen.Statement    { return id("i").Op("=").Add(to) }
func not(c jen.Code) *jen.Statement      { return jen.Op("!").Add(c) }
func fail() *jen.Statement               { return jen.Return(jen.False()) }
func succeed() *jen.Statement            { return jen.Return(jen.True()) }
func failIf(c ...jen.Code) jen.Code      { return jen.If(c...).Block(fail()) }
func succeedIf(c jen.Code) jen.Code      { return jen.If(c).Block(succeed()) }

func index(from jen.Code, text string) *jen.Statement {
	if len(text) == 1 {
		return runtime("IndexByte").Call(id("s"), from, character(rune(text[0])))
	}
	a, b := rarestPair(text)
	return runtime("Index").Call(id("s"), from, jen.Lit(text), lit(a), lit(b))
}

// join puts op between the terms that are not nil. With none, it returns true.
func join(op string, terms ...jen.Code) *jen.Statement {
	var out *jen.Statement
	for _, term := range terms {
		switch {
		case term == nil:
		case out == nil:
			out = jen.Add(term)
		default:
			out.Op(op).Add(term)
		}
	}
	if out == nil {
		return jen.True()
	}
	return out
}
