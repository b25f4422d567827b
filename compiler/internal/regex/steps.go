package regex

import (
	"github.com/flumec/flumec/compiler/internal/regex/syntax"
)

type op int

// The kinds of step. Those from opAccept on end a method.
const (
	opText   op = iota // text
	opChars            // count characters of set
	opSkip             // as many characters of set as there are, up to count
	opAssert           // the assertion in node
	opSave             // the position becomes spans[index]
	opLook             // sub matches, or does not, as the look-around in node says
	opAtomic           // the first match of sub
	opTimes            // count matches of sub
	opWhile            // as many matches of sub as there are, up to count

	opAccept   // success
	opReach    // success if the look-behind numbered index has been reached
	opGreedy   // up to count characters of set, most first
	opLazy     // up to count characters of set, fewest first
	opChoice   // the first of choices that leads to success; all lead on to next
	opRestore  // next, and if it fails, count spans from index are put back
	opLoop     // another round of sub, which leads back here, or next
	opNewCount // next, with a new counter for the loop numbered index
	opCounted  // opLoop, with the counter numbered index
)

// A step is a part of a pattern together with all that follows it.
type step struct {
	op      op
	next    *step
	sub     *step
	choices []*step
	node    *node
	set     syntax.Set
	text    string
	count   int
	index   int

	ahead ahead
	// lead marks the characters that a repeat must have, before its optional ones.
	lead bool
	// pure says that whether the step succeeds depends on the position alone,
	// so that its failures can be remembered. An opCounted depends on its own counter too.
	pure bool
	// main says that the step is in no look-around and no atomic group.
	main bool
	// joins says that several steps lead here, so that it needs a method of its own.
	joins bool
}

// A linker turns trees into steps.
type linker struct {
	pure, main bool
	steps      int
	counters   int
	behinds    int
}

func (l *linker) add(s step) *step {
	l.steps++
	s.pure, s.main = l.pure, l.main
	return &s
}

// link returns the steps that match n and then go on to next.
func (l *linker) link(n *node, next *step) *step {
	s := step{node: n, next: next}
	switch n.Op {
	case syntax.Concat:
		return l.concat(n.Subs, next)
	case syntax.Capture:
		return l.save(2*n.Group, l.link(n.Subs[0], l.save(2*n.Group+1, next)))
	case syntax.Char:
		if _, ok := literal(n.Set); ok {
			return l.concat([]*node{n}, next)
		}
		s.op, s.set, s.count = opChars, n.Set, 1
	case syntax.Repeat:
		return l.repeat(n, next)
	case syntax.Alternate:
		s.op, next.joins = opChoice, true
		for _, sub := range n.Subs {
			s.choices = append(s.choices, l.restoring(sub, l.link(sub, next)))
		}
		s.ahead = first(n, next.ahead)
		return l.add(s)
	case syntax.Atomic:
		s.op, s.sub = opAtomic, l.apart(n.Subs[0], step{op: opAccept, index: keepEnd, ahead: accepting})
	case syntax.Ahead:
		s.op, s.sub = opLook, l.apart(n.Subs[0], step{op: opAccept, ahead: accepting})
	case syntax.Behind:
		s.op, s.index = opLook, l.behinds
		l.behinds++
		s.sub = l.apart(n.Subs[0], step{op: opReach, index: s.index, ahead: unknown})
	default:
		s.op = opAssert
	}
	s.ahead = first(n, next.ahead)
	return l.restoring(n, l.add(s))
}

// keepEnd is the index of an opAccept that reports where it was reached.
const keepEnd = 1

func (l *linker) concat(subs []*node, next *step) *step {
	for end := len(subs); end > 0; {
		start := end
		for start > 0 && isLiteral(subs[start-1]) {
			start--
		}
		if start == end {
			next, end = l.link(subs[end-1], next), end-1
			continue
		}
		var text []rune
		for _, sub := range subs[start:end] {
			text = append(text, sub.Set[0].Lo)
		}
		next, end = l.add(step{op: opText, text: string(text), next: next, ahead: ahead{chars: subs[start].Set}}), start
	}
	return next
}

func isLiteral(n *node) bool {
	_, ok := literal(n.Set)
	return ok
}

func (l *linker) save(index int, next *step) *step {
	return l.add(step{op: opSave, index: index, next: next, ahead: next.ahead})
}

// apart links n as a match of its own, which ends in last.
func (l *linker) apart(n *node, last step) *step {
	pure, main := l.pure, l.main
	l.pure, l.main = last.op == opAccept, false
	s := l.link(n, l.add(last))
	l.pure, l.main = pure, main
	return s
}

// restoring returns s, which begins with n, made to undo n's captures if it fails.
// It is needed wherever a match could later go by without setting them again.
func (l *linker) restoring(n *node, s *step) *step {
	lo, hi := syntax.Unbounded, 0
	n.Has(func(n *node) bool {
		if n.Op == syntax.Capture {
			lo, hi = min(lo, n.Group), max(hi, n.Group)
		}
		return false
	})
	if hi == 0 {
		return s
	}
	l.steps += (hi - lo) / 4 // The saved spans make its frame as large as several.
	return l.add(step{op: opRestore, index: 2 * lo, count: 2 * (hi - lo + 1), next: s, ahead: s.ahead})
}

// optional returns how many more rounds than its least n allows.
func optional(n *node) int {
	if n.Max == syntax.Unbounded {
		return n.Max
	}
	return n.Max - n.Min
}

func (l *linker) repeat(n *node, next *step) *step {
	body, more := n.Subs[0], optional(n)
	all, rest := first(n, next.ahead), first(body, next.ahead).or(next.ahead)
	switch {
	case body.Op == syntax.Char:
		if more > 0 {
			op := [...]op{syntax.Greedy: opGreedy, syntax.Lazy: opLazy, syntax.Possessive: opSkip}[n.Mode]
			next = l.add(step{op: op, set: body.Set, count: more, next: next, ahead: rest})
		}
		if n.Min > 0 {
			next = l.add(step{op: opChars, set: body.Set, count: n.Min, lead: more > 0, next: next, ahead: all})
		}
		return next

	case n.Mode == syntax.Possessive:
		sub := l.restoring(body, l.apart(body, step{op: opAccept, index: keepEnd, ahead: accepting}))
		if more > 0 {
			next = l.add(step{op: opWhile, node: n, sub: sub, count: more, next: next, ahead: rest})
		}
		if n.Min > 0 {
			next = l.add(step{op: opTimes, sub: sub, count: n.Min, next: next, ahead: all})
		}
		return l.restoring(body, next)

	case !nullable(body) && n.Min <= 1 && n.Max == syntax.Unbounded:
		loop := l.add(step{op: opLoop, node: n, next: next, ahead: rest, joins: true})
		round := l.round(loop)
		if n.Min == 1 {
			round.joins = true
			return round
		}
		return loop

	case !nullable(body) && unrolledSize(n) <= maxUnrolled:
		// Written out, the rounds need no counter, and so stay pure.
		tail := empty()
		if more == syntax.Unbounded {
			tail = repeat(body, 0, more, n.Mode)
		} else {
			for range more {
				tail = repeat(concat(body, tail), 0, 1, n.Mode)
			}
		}
		for range n.Min {
			tail = concat(body, tail)
		}
		return l.link(tail, next)
	}
	pure, index := l.pure, l.counters
	l.counters++
	loop := l.add(step{op: opCounted, node: n, index: index, next: next, ahead: rest.and(unknown), joins: true})
	l.pure = false
	l.round(loop)
	l.pure = pure
	return l.add(step{op: opNewCount, index: index, next: loop, ahead: all})
}

// round links the body of a loop, and sets its count to the most calls that one
// round can keep open.
func (l *linker) round(loop *step) *step {
	before, body := l.steps, loop.node.Subs[0]
	loop.sub = l.restoring(body, l.link(body, loop))
	loop.count = 1 + l.steps - before
	return loop.sub
}

const maxUnrolled = 100

// unrolledSize returns the number of nodes in n with its counted groups written
// out, or any number over maxUnrolled.
func unrolledSize(n *node) int {
	size := 1
	for _, sub := range n.Subs {
		size += unrolledSize(sub)
	}
	if n.Op == syntax.Repeat && n.Subs[0].Op != syntax.Char {
		if n.Max == syntax.Unbounded {
			size *= min(n.Min+1, maxUnrolled)
		} else {
			size *= min(n.Max, maxUnrolled)
		}
	}
	return min(size, maxUnrolled+1)
}
