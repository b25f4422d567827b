package regex

import (
	"slices"

	"github.com/flumec/flumec/compiler/internal/regex/syntax"
)

type node = syntax.Node

func empty() *node { return syntax.New(syntax.Concat) }

func isEmpty(n *node) bool { return n.Op == syntax.Concat && len(n.Subs) == 0 }

func concat(subs ...*node) *node {
	var flat []*node
	for _, sub := range subs {
		if sub.Op == syntax.Concat {
			flat = append(flat, sub.Subs...)
		} else {
			flat = append(flat, sub)
		}
	}
	if len(flat) == 1 {
		return flat[0]
	}
	return syntax.New(syntax.Concat, flat...)
}

// alternate joins neighbours that are single characters into one set.
func alternate(subs ...*node) *node {
	var joined []*node
	for _, sub := range subs {
		if last := len(joined) - 1; last >= 0 && sub.Op == syntax.Char && joined[last].Op == syntax.Char {
			joined[last] = &node{Op: syntax.Char, Set: joined[last].Set.Or(sub.Set)}
		} else {
			joined = append(joined, sub)
		}
	}
	if len(joined) == 1 {
		return joined[0]
	}
	return syntax.New(syntax.Alternate, joined...)
}

func repeat(body *node, least, most int, mode syntax.Mode) *node {
	switch {
	case most == 0 || isEmpty(body):
		return empty()
	case body.Op == syntax.Char:
	case most == 1 && mode == syntax.Possessive:
		return syntax.New(syntax.Atomic, repeat(body, least, 1, syntax.Greedy))
	case most == 1 && least == 0 && mode == syntax.Lazy:
		return alternate(empty(), body)
	case most == 1 && least == 0:
		return alternate(body, empty())
	case most > 1 && body.Op == syntax.Capture && body.Subs[0].Op == syntax.Char && mode != syntax.Possessive:
		// Only the last round is captured: (x)+ is x*(x).
		if most != syntax.Unbounded {
			most--
		}
		return repeat(concat(repeat(body.Subs[0], max(least-1, 0), most, mode), body), min(least, 1), 1, mode)
	}
	if least == 1 && most == 1 {
		return body
	}
	return &node{Op: syntax.Repeat, Subs: []*node{body}, Min: least, Max: most, Mode: mode}
}

// mapSubs returns a copy of n with f applied to each sub-node.
func mapSubs(n *node, f func(*node) *node) *node {
	out := *n
	out.Subs = make([]*node, len(n.Subs))
	for i, sub := range n.Subs {
		out.Subs[i] = f(sub)
	}
	return &out
}

// simplify flattens n, and keeps its groups only if captures is set.
func simplify(n *node, captures bool) *node {
	n = mapSubs(n, func(sub *node) *node { return simplify(sub, captures && !n.Negate) })
	switch {
	case n.Op == syntax.Concat, n.Op == syntax.Capture && !captures:
		return concat(n.Subs...)
	case n.Op == syntax.Alternate:
		return alternate(n.Subs...)
	case n.Op == syntax.Repeat:
		return repeat(n.Subs[0], n.Min, n.Max, n.Mode)
	}
	return n
}

// trim cuts the repeats at one edge of n down to their least, which cannot
// change whether n is found somewhere: .*ERROR is found where ERROR is.
func trim(n *node, front bool) *node {
	switch n.Op {
	case syntax.Repeat:
		if n.Mode != syntax.Possessive && n.Min == 1 {
			return trim(n.Subs[0], front)
		} else if n.Mode != syntax.Possessive {
			return repeat(n.Subs[0], n.Min, n.Min, n.Mode)
		}
	case syntax.Alternate:
		n = mapSubs(n, func(sub *node) *node { return trim(sub, front) })
		if slices.ContainsFunc(n.Subs, isEmpty) {
			return empty()
		}
	case syntax.Concat:
		subs := slices.Clone(n.Subs)
		for i := range subs {
			if !front {
				i = len(subs) - 1 - i
			}
			if subs[i] = trim(subs[i], front); !isEmpty(subs[i]) {
				break
			}
		}
		return concat(subs...)
	}
	return n
}

// harden makes possessive each repeat in n that gains nothing by backtracking
// when rest follows n.
func harden(n *node, rest ahead) *node {
	switch n.Op {
	case syntax.Concat:
		subs := slices.Clone(n.Subs)
		for i := len(subs) - 1; i >= 0; i-- {
			subs[i] = harden(subs[i], rest)
			rest = first(subs[i], rest)
		}
		return concat(subs...)
	case syntax.Repeat:
		return hardenRepeat(n, rest)
	case syntax.Atomic, syntax.Ahead:
		rest = accepting
	case syntax.Behind:
		rest = unknown
	}
	return mapSubs(n, func(sub *node) *node { return harden(sub, rest) })
}

func hardenRepeat(n *node, rest ahead) *node {
	body, least, most := n.Subs[0], n.Min, n.Max
	if n.Mode == syntax.Lazy && rest.sure {
		most = least
	}
	if most == 0 {
		return empty()
	}
	if n.Mode == syntax.Possessive || rest.sure && least <= 1 && !nullable(body) {
		return repeat(harden(body, accepting), least, most, syntax.Possessive)
	}
	again := first(body, rest)
	afterRound := again.or(rest).and(unknown)
	body = harden(body, afterRound)
	if !nullable(body) && settled(body, afterRound) && (least == most || rest.sure || !again.meets(rest)) {
		return repeat(body, least, most, syntax.Possessive)
	}
	return &node{Op: syntax.Repeat, Subs: []*node{body}, Min: least, Max: most, Mode: n.Mode}
}

// settled reports whether rest can follow no match of n but the first.
func settled(n *node, rest ahead) bool {
	switch n.Op {
	case syntax.Repeat:
		return n.Mode == syntax.Possessive
	case syntax.Concat, syntax.Capture:
		for _, sub := range slices.Backward(n.Subs) {
			if !settled(sub, rest) {
				return false
			}
			rest = first(sub, rest)
		}
	case syntax.Alternate:
		var choices []ahead
		for i, sub := range n.Subs {
			if !settled(sub, rest) || i < len(n.Subs)-1 && nullable(sub) {
				return false
			}
			choices = append(choices, first(sub, rest))
		}
		return exclusive(choices)
	}
	return true
}
