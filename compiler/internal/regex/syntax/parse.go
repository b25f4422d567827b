package syntax

import (
	"fmt"
	"strings"
)

// Limits on a pattern.
const (
	MaxLength = 8192    // bytes
	MaxDepth  = 100     // groups and classes inside one another
	MaxCount  = 100_000 // either number in {n,m}
	maxRanges = 100_000 // in all its sets together; \p{L} has about 650
)

// A Tree is a parsed pattern.
type Tree struct {
	Root   *Node
	Groups int
	Names  map[string]int
}

type parser struct {
	scanner
	Tree
	depth  int
	ranges int
}

// Parse reads a pattern. Its error is an *Error.
func Parse(text string) (tree *Tree, err error) {
	if len(text) > MaxLength {
		return nil, &Error{Msg: fmt.Sprintf("the pattern is %d bytes long, and the limit is %d", len(text), MaxLength)}
	}
	defer func() {
		switch e := recover().(type) {
		case nil:
		case *Error:
			err = e
		default:
			panic(e)
		}
	}()
	p := &parser{scanner: scanner{tokens: tokenize(text)}, Tree: Tree{Names: map[string]int{}}}
	p.Root = p.alternatives()
	if p.peek() != eof {
		p.fail(p.pos, `")" closes no group`)
	}
	return &p.Tree, nil
}

func (p *parser) alternatives() *Node {
	subs := []*Node{p.sequence()}
	for p.accept('|') {
		subs = append(subs, p.sequence())
	}
	if len(subs) == 1 {
		return subs[0]
	}
	return New(Alternate, subs...)
}

func (p *parser) sequence() *Node {
	var subs []*Node
	for c := p.peek(); c != eof && c != '|' && c != ')'; c = p.peek() {
		if n := p.atom(); n != nil {
			subs = append(subs, p.repeat(n))
		}
	}
	if len(subs) == 1 {
		return subs[0]
	}
	return New(Concat, subs...)
}

// atom reads something that can be repeated. It returns nil for (?flags).
func (p *parser) atom() *Node {
	switch c := p.peek(); c {
	case '(':
		return p.group()
	case '[':
		return char(p.class())
	case '\\':
		return p.escape()
	case '^', '$':
		p.pos++
		return p.anchor(c, p.flags&multiline != 0)
	case '.':
		p.pos++
		if p.flags&dotAll != 0 {
			return char(Any)
		}
		return char(p.terminators().Not())
	case '*', '+', '?':
		p.fail(p.pos, `"%c" has nothing before it to repeat`, c)
	case '{':
		return New(Concat) // Java repeats the empty string.
	}
	return char(p.literal(p.take()))
}

func (p *parser) anchor(c rune, everyLine bool) *Node {
	unix, other := p.flags&unixLines != 0, char(Of('\n').Not())
	switch {
	case c == '^' && !everyLine:
		return New(Begin)
	case c == '^' && unix:
		return New(Concat, not(Behind, other), not(Ahead, New(End)))
	case c == '^':
		return New(LineBegin)
	case everyLine && unix:
		return not(Ahead, other)
	case everyLine:
		return New(LineEnd)
	case unix:
		return New(Ahead, New(Alternate, New(End), New(Concat, text("\n"), New(End))))
	}
	return New(FinalEnd)
}

// repeat reads the quantifier of n, if it has one.
func (p *parser) repeat(n *Node) *Node {
	r := &Node{Op: Repeat, Subs: []*Node{n}, Max: Unbounded}
	switch {
	case p.accept('?'):
		r.Max = 1
	case p.accept('*'):
	case p.accept('+'):
		r.Min = 1
	case p.accept('{'):
		r.Min, r.Max = p.counts()
	default:
		return n
	}
	if p.accept('?') {
		r.Mode = Lazy
	} else if p.accept('+') {
		r.Mode = Possessive
	}
	return r
}

func (p *parser) counts() (least, most int) {
	open := p.pos - 1
	if !isDigit(p.raw(0)) {
		p.fail(open, `"{" must begin a count such as {2} or {2,5}; put a backslash before it for a brace`)
	}
	count := func() int {
		n, _ := p.number(10, MaxLength, MaxCount)
		if p.digit(10) >= 0 {
			p.fail(open, "the count is over the limit of %d", MaxCount)
		}
		return n
	}
	least = count()
	most = least
	if p.accept(',') {
		if most = Unbounded; p.peek() != '}' {
			most = count()
		}
	}
	if !p.accept('}') {
		p.fail(open, `the count has no closing "}"`)
	}
	if most < least {
		p.fail(open, "the count {%d,%d} runs backwards", least, most)
	}
	return least, most
}

// open consumes the bracket that opens a group or a class, and returns its place.
func (p *parser) open() int {
	if p.depth++; p.depth > MaxDepth {
		p.fail(p.pos, "groups and classes are nested deeper than the limit of %d", MaxDepth)
	}
	p.pos++
	return p.pos - 1
}

func (p *parser) group() *Node {
	open, outer := p.open(), p.flags
	defer func() { p.depth-- }()
	n := New(Concat)
	switch {
	case !p.accept('?'):
		p.Groups++
		n.Op, n.Group = Capture, p.Groups
	case p.accept(':'):
	case p.accept('>'):
		n.Op = Atomic
	case p.accept('='):
		n.Op = Ahead
	case p.accept('!'):
		n.Op, n.Negate = Ahead, true
	case !p.accept('<'):
		if p.setFlags(); p.accept(')') {
			return nil
		}
		if !p.accept(':') {
			p.fail(p.pos, `"(?" must be followed by one of : = ! > <= <! <name>, or by flags from "idmsuxU"`)
		}
	case p.peek() == '=' || p.peek() == '!':
		n.Op, n.Negate = Behind, p.take() == '!'
	default:
		name := p.groupName()
		if p.Names[name] != 0 {
			p.fail(open, "two groups are named %q", name)
		}
		p.Groups++
		n.Op, n.Group, p.Names[name] = Capture, p.Groups, p.Groups
	}
	n.Subs = []*Node{p.alternatives()}
	if !p.accept(')') {
		p.fail(open, `the group has no closing ")"`)
	}
	p.flags = outer
	if n.Op == Behind && !measurable(n.Subs[0]) {
		p.fail(open, "a look-behind needs an obvious longest match: it cannot hold a back-reference, or repeat a group that has choices")
	}
	return n
}

// measurable reports whether Java finds a greatest length for n.
func measurable(n *Node) bool {
	switch n.Op {
	case Backref:
		return false
	case Ahead, Behind:
		return true
	case Repeat:
		if n.Mode != Possessive && (n.Min != 0 || n.Max != 1) && varies(n.Subs[0]) {
			return false
		}
	}
	for _, sub := range n.Subs {
		if !measurable(sub) {
			return false
		}
	}
	return true
}

// varies reports whether n has alternatives or a count that is not fixed.
func varies(n *Node) bool {
	if n.Op == Ahead || n.Op == Behind || n == lineBreak {
		return false
	}
	for _, sub := range n.Subs {
		if varies(sub) {
			return true
		}
	}
	return n.Op == Alternate || n.Min != n.Max
}

var flagLetters = map[rune]flags{
	'i': ignoreCase, 'd': unixLines, 'm': multiline, 's': dotAll, 'u': unicodeCase,
	'x': comments, 'U': unicodeClasses | unicodeCase,
}

func (p *parser) setFlags() {
	for on := true; ; p.pos++ {
		switch c := p.peek(); {
		case c == 'c':
			p.fail(p.pos, "the flag c (canonical equivalence) is not supported")
		case c == '-' && on:
			on = false
		case flagLetters[c] == 0:
			return
		case on:
			p.flags |= flagLetters[c]
		default:
			p.flags &^= flagLetters[c]
		}
	}
}

// groupName reads a name and the ">" after it.
func (p *parser) groupName() string {
	var name strings.Builder
	for isLetter(p.peek()) || name.Len() > 0 && isDigit(p.peek()) {
		name.WriteRune(p.take())
	}
	if name.Len() == 0 || !p.accept('>') {
		p.fail(p.pos, `a group's name must be an ASCII letter, then letters or digits, then ">"`)
	}
	return name.String()
}
