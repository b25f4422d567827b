package regex

import "github.com/flumec/flumec/compiler/internal/regex/syntax"

// An ahead is what the rest of a pattern needs of the next character. It may
// allow too much, but never too little.
type ahead struct {
	chars syntax.Set // those with which it can match
	end   bool       // it can match at the end of the input
	sure  bool       // it matches whatever comes
}

var (
	accepting = ahead{chars: syntax.Any, end: true, sure: true}
	unknown   = ahead{chars: syntax.Any, end: true}
)

func (a ahead) or(b ahead) ahead {
	return ahead{a.chars.Or(b.chars), a.end || b.end, a.sure || b.sure}
}

func (a ahead) and(b ahead) ahead {
	return ahead{chars: a.chars.And(b.chars), end: a.end && b.end}
}

func (a ahead) meets(b ahead) bool { return a.end && b.end || a.chars.Meets(b.chars) }

// first returns what n needs of the next character when rest follows it.
func first(n *node, rest ahead) ahead {
	switch n.Op {
	case syntax.Char:
		return ahead{chars: n.Set}
	case syntax.Concat, syntax.Capture, syntax.Atomic:
		subs := n.Subs
		for i, sub := range subs {
			if !nullable(sub) {
				subs, rest = subs[:i+1], unknown
				break
			}
		}
		for i := len(subs) - 1; i >= 0; i-- {
			rest = first(subs[i], rest)
		}
		return rest
	case syntax.Alternate:
		var a ahead
		for _, sub := range n.Subs {
			a = a.or(first(sub, rest))
		}
		return a
	case syntax.Repeat:
		if n.Min == 0 {
			return first(n.Subs[0], rest).or(rest)
		}
		return first(n.Subs[0], rest).and(unknown)
	case syntax.End:
		return rest.and(ahead{end: true})
	case syntax.FinalEnd, syntax.LineEnd:
		return rest.and(ahead{chars: syntax.Terminators, end: true})
	case syntax.Ahead:
		if !n.Negate {
			return rest.and(first(n.Subs[0], unknown))
		}
	}
	return rest.and(unknown)
}

func nullable(n *node) bool {
	least, _ := n.Width()
	return least == 0
}

// exclusive reports whether the next character allows at most one of the choices.
func exclusive(choices []ahead) bool {
	var seen ahead
	for _, a := range choices {
		if seen.meets(a) {
			return false
		}
		seen = seen.or(a)
	}
	return true
}
