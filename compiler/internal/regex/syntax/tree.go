// Package syntax parses the regular expressions of Java 17. The tree that it
// makes has no flags: they are resolved into sets of characters and assertions.
package syntax

// An Op is a kind of Node.
type Op int

// The kinds of Node, with the fields that each uses.
const (
	Char      Op = iota // one character of Set
	Concat              // each of Subs in turn; with none, the empty string
	Alternate           // the first of Subs that leads to a match
	Repeat              // Subs[0], from Min to Max times
	Capture             // Subs[0], recorded as Group
	Atomic              // the first match of Subs[0], never given up
	Ahead               // Subs[0] matches from here, or with Negate does not
	Behind              // Subs[0] matches up to here, or with Negate does not

	Begin     // \A
	End       // \z
	FinalEnd  // $: the end, or before a line terminator that ends the input
	LineBegin // ^ under (?m)
	LineEnd   // $ under (?m)
	Boundary  // \b, or with Negate \B

	Backref  // the text of Group again, in any case if Fold
	Grapheme // \X
	LastEnd  // \G
)

// Unbounded is the Max of a Repeat that has none.
const Unbounded = 1<<31 - 1

// A Mode says how a Repeat backtracks.
type Mode int

// The modes of a Repeat.
const (
	Greedy Mode = iota
	Lazy
	Possessive // each round is atomic, and none is given back
)

// A Node is a part of a pattern. Nodes may be shared, so they are never changed.
type Node struct {
	Op       Op
	Subs     []*Node
	Set      Set
	Min, Max int
	Mode     Mode
	Group    int
	Negate   bool
	Fold     bool
}

// New returns a node that has only sub-nodes.
func New(op Op, subs ...*Node) *Node { return &Node{Op: op, Subs: subs} }

// Has reports whether f holds for n or any node below it.
func (n *Node) Has(f func(*Node) bool) bool {
	if f(n) {
		return true
	}
	for _, sub := range n.Subs {
		if sub.Has(f) {
			return true
		}
	}
	return false
}

// Width returns the least and the most characters that n can match.
func (n *Node) Width() (least, most int) {
	switch n.Op {
	case Char:
		return 1, 1
	case Concat, Capture, Atomic:
		for _, sub := range n.Subs {
			lo, hi := sub.Width()
			least, most = capped(int64(least)+int64(lo)), capped(int64(most)+int64(hi))
		}
	case Alternate:
		least = Unbounded
		for _, sub := range n.Subs {
			lo, hi := sub.Width()
			least, most = min(least, lo), max(most, hi)
		}
	case Repeat:
		lo, hi := n.Subs[0].Width()
		return capped(int64(lo) * int64(n.Min)), capped(int64(hi) * int64(n.Max))
	case Backref, Grapheme:
		return 0, Unbounded
	}
	return least, most
}

func capped(n int64) int { return int(min(n, Unbounded)) }

// Plain returns FinalEnd, LineBegin or LineEnd in terms of look-around, Begin and End alone.
func Plain(n *Node) *Node {
	switch n.Op {
	case FinalEnd:
		last := New(Alternate, text("\r\n"), char(Terminators), New(Concat))
		return New(Concat, New(Ahead, New(Concat, last, New(End))), outsideCRLF())
	case LineBegin:
		return New(Concat, not(Behind, char(Terminators.Not())), not(Ahead, New(End)), outsideCRLF())
	case LineEnd:
		return New(Concat, not(Ahead, char(Terminators.Not())), outsideCRLF())
	}
	return n
}

func boundary(before, after *Node, negate bool) *Node {
	notAfter := not(Ahead, after)
	if negate {
		after, notAfter = notAfter, after
	}
	return New(Alternate, New(Concat, before, notAfter), New(Concat, not(Ahead, before), after))
}

func outsideCRLF() *Node {
	return not(Ahead, New(Concat, New(Behind, text("\r")), text("\n")))
}

func not(op Op, sub *Node) *Node { return &Node{Op: op, Subs: []*Node{sub}, Negate: true} }

func char(s Set) *Node { return &Node{Op: Char, Set: s} }

func text(s string) *Node {
	n := New(Concat)
	for _, r := range s {
		n.Subs = append(n.Subs, char(Of(r)))
	}
	return n
}
