// Package hocon reads the configuration language of morphline files. Every value
// keeps its place in its file.
package hocon

import (
	"fmt"
	"slices"

	"github.com/flumec/flumec/compiler/internal/diag"
)

// Bounds that keep reading quick, whatever the file.
const (
	maxDepth    = 100
	maxIncludes = 50
	maxWork     = 4 << 20 // bytes and items that substitutions may produce
)

// Kind is the type of a value.
type Kind uint8

// The kinds.
const (
	Object Kind = iota
	List
	String
	Number
	Bool
	Null

	// Resolve leaves none of these.
	space        // between the items of a concatenation
	substitution // of path; Items holds what the key had before, if it refers to itself
	concatenation
	merge // of two Items, of which the second wins
)

func (k Kind) String() string {
	return [...]string{"an object", "a list", "text", "a number", "true or false", "null"}[k]
}

// Node is a value.
type Node struct {
	Kind   Kind
	Span   diag.Span
	Text   string // of a string, or as a number, a boolean or null was written
	Items  []*Node
	Fields []Field // in the order of their first mention

	places   map[string]int // in Fields
	path     []string
	scope    []string // where the file of a substitution was included
	optional bool
}

// Field is a key of an object, and its value.
type Field struct {
	Name string
	Span diag.Span
	*Node
}

// Get returns the value of a key, or nil.
func (n *Node) Get(name string) *Node {
	if at, ok := n.places[name]; ok {
		return n.Fields[at].Node
	}
	return nil
}

// set gives a key a value, which wins over any that it has.
func (n *Node) set(f Field) {
	if at, ok := n.places[f.Name]; ok {
		n.Fields[at].Node = &Node{Kind: merge, Span: f.Node.Span, Items: []*Node{n.Fields[at].Node, f.Node}}
		return
	}
	if n.places == nil {
		n.places = map[string]int{}
	}
	n.places[f.Name], n.Fields = len(n.Fields), append(n.Fields, f)
}

// setPath is set for the keys of nested objects.
func (n *Node) setPath(path []string, at diag.Span, value *Node) {
	for _, name := range slices.Backward(path[1:]) {
		outer := &Node{Kind: Object, Span: at}
		outer.set(Field{name, at, value})
		value = outer
	}
	n.set(Field{path[0], at, value})
}

// Override gives a path of an object that is not yet resolved some text.
func (n *Node) Override(path []string, text string, at diag.Span) {
	n.setPath(path, at, &Node{Kind: String, Span: at, Text: text})
}

// Error is a mistake in a file.
type Error struct {
	Span      diag.Span
	Text, Fix string
}

func (e *Error) Error() string { return fmt.Sprintf("%s: %s", e.Span, e.Text) }

// fail unwinds to the catch of Parse or Resolve.
func fail(at diag.Span, fix, format string, args ...any) {
	panic(&Error{at, fmt.Sprintf(format, args...), fix})
}

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case *Error:
		*err = cause
	default:
		panic(cause)
	}
}
