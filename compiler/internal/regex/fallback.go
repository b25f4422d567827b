package regex

import (
	"fmt"
	"strings"

	"github.com/flumec/flumec/compiler/internal/regex/syntax"
	rt "github.com/flumec/flumec/runtime/regex"
)

// needsFallback reports whether n is a construct for which no code is generated.
func needsFallback(n *syntax.Node) bool {
	return n.Op == syntax.Backref || n.Op == syntax.Grapheme || n.Op == syntax.LastEnd
}

// fallbackPatterns returns the arguments of fallback.New.
func (p *Pattern) fallbackPatterns(use Use) (pattern, withoutLastEnd string) {
	root := p.tree.Root
	if use == Whole {
		root = anchored(root)
	}
	render := func(lastEnd string) string {
		pr := printer{groups: p.tree.Groups, lastEnd: lastEnd}
		pr.node(root)
		return pr.String()
	}
	if root.Has(func(n *syntax.Node) bool { return n.Op == syntax.LastEnd }) {
		withoutLastEnd = render(never)
	}
	return render(`\G`), withoutLastEnd
}

// Assertions that hold nowhere and everywhere.
const (
	never  = `(?!)`
	always = `(?!\za)`
)

// A printer writes a tree in the syntax of regexp2. It keeps to constructs that
// mean the same there as here: Java's classes and anchors are spelt out.
type printer struct {
	strings.Builder
	groups  int
	lastEnd string
}

func (p *printer) node(n *syntax.Node) {
	switch n.Op {
	case syntax.Char:
		p.set(n.Set)
	case syntax.Concat:
		for _, sub := range n.Subs {
			p.node(sub)
		}
	case syntax.Alternate:
		p.group("(?:", n.Subs...)
	case syntax.Repeat:
		p.repeat(n)
	case syntax.Capture:
		p.group("(", n.Subs...)
	case syntax.Atomic:
		p.group("(?>", n.Subs...)
	case syntax.Ahead, syntax.Behind:
		p.look(n)
	case syntax.Begin:
		p.WriteString(`\A`)
	case syntax.End:
		p.WriteString(`\z`)
	case syntax.Boundary:
		p.boundary(n.Negate)
	case syntax.Grapheme:
		p.WriteString(`\X`)
	case syntax.LastEnd:
		p.WriteString(p.lastEnd)
	case syntax.Backref:
		switch {
		case n.Group > p.groups:
			p.WriteString(never)
		case n.Fold:
			fmt.Fprintf(p, `(?i:\k<%d>)`, n.Group)
		default:
			fmt.Fprintf(p, `\k<%d>`, n.Group)
		}
	default:
		p.node(syntax.Plain(n))
	}
}

// boundary writes \b or \B. A mark is part of a word if it stands on a letter or a digit.
func (p *printer) boundary(negate bool) {
	marked := fmt.Sprintf(`[\p{L}\p{Nd}]\p{Mn}{0,%d}`, rt.MaxMarks)
	before, after := `_|`+marked, `[\p{L}\p{Nd}_]|\p{Mn}(?<=`+marked+`)`
	format := `(?:(?<=%[1]s)(?!%[2]s)|(?<!%[1]s)(?=%[2]s))`
	if negate {
		format = `(?:(?<=%[1]s)(?=%[2]s)|(?<!%[1]s)(?!%[2]s))`
	}
	fmt.Fprintf(p, format, before, after)
}

func (p *printer) look(n *syntax.Node) {
	open := "(?"
	if n.Op == syntax.Behind {
		open += "<"
	}
	if n.Negate {
		p.group(open+"!", n.Subs...)
	} else {
		p.group(open+"=", n.Subs...)
	}
}

func (p *printer) group(open string, alternatives ...*syntax.Node) {
	for _, n := range alternatives {
		p.WriteString(open)
		p.node(n)
		open = "|"
	}
	p.WriteByte(')')
}

func (p *printer) repeat(n *syntax.Node) {
	body := n.Subs[0]
	if n.Mode == syntax.Possessive {
		p.WriteString("(?>")
		defer p.WriteByte(')')
	}
	if body.Op == syntax.Char {
		p.node(body)
	} else {
		if n.Mode == syntax.Possessive {
			body = syntax.New(syntax.Atomic, body)
		}
		p.WriteString("(?:")
		p.node(body)
		if body.Has(func(n *node) bool { return n.Op == syntax.Atomic || n.Mode == syntax.Possessive }) {
			p.WriteString(always) // Without it, regexp2 reads (?>a+){2} as a{2,}.
		}
		p.WriteByte(')')
	}
	if n.Max == syntax.Unbounded {
		fmt.Fprintf(p, "{%d,}", n.Min)
	} else {
		fmt.Fprintf(p, "{%d,%d}", n.Min, n.Max)
	}
	if n.Mode == syntax.Lazy {
		p.WriteByte('?')
	}
}

func (p *printer) set(s syntax.Set) {
	if c, ok := literal(s); ok {
		p.char(c)
		return
	}
	p.WriteByte('[')
	if len(s) == 0 {
		p.WriteByte('^')
		s = syntax.Any
	}
	for _, r := range s {
		if p.char(r.Lo); r.Hi > r.Lo {
			p.WriteByte('-')
			p.char(r.Hi)
		}
	}
	p.WriteByte(']')
}

func (p *printer) char(c rune) {
	if isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' {
		p.WriteRune(c)
	} else {
		fmt.Fprintf(p, `\x{%X}`, c)
	}
}
