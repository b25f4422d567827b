package hocon

import (
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/diag"
)

type resolver struct {
	root    *Node
	shallow map[*Node]*Node
	deep    map[*Node]*Node
	active  map[*Node]bool
	work    int
	absent  []diag.Span
}

// Resolve returns the value of one key of root, or nil, with its substitutions
// made. Absent is each ${?NAME} that nothing supplies. An error is an *Error.
func Resolve(root *Node, key string) (value *Node, absent []diag.Span, err error) {
	defer catch(&err)
	r := &resolver{root: root, shallow: map[*Node]*Node{}, deep: map[*Node]*Node{}, active: map[*Node]bool{}}
	value = r.whole(root.Get(key), 0)
	return value, r.absent, nil
}

func (r *resolver) spend(n *Node, work int) {
	if r.work += work; r.work > maxWork {
		fail(n.Span, "", "substitutions and repeated keys make this file too large")
	}
}

// whole resolves n and all within it.
func (r *resolver) whole(n *Node, depth int) *Node {
	if n = r.outer(n); n == nil || n.Kind != Object && n.Kind != List {
		return n
	} else if done := r.deep[n]; done != nil {
		return done
	} else if depth > maxDepth {
		fail(n.Span, "", "this contains itself, or is nested more than %d deep", maxDepth)
	}
	done := &Node{Kind: n.Kind, Span: n.Span}
	for _, item := range n.Items {
		if item = r.whole(item, depth+1); item != nil {
			done.Items = append(done.Items, item)
		}
	}
	for _, f := range n.Fields {
		if f.Node = r.whole(f.Node, depth+1); f.Node != nil {
			done.set(f)
		}
	}
	r.deep[n] = done
	return done
}

// outer resolves n far enough to know its kind. It returns nil for no value.
func (r *resolver) outer(n *Node) *Node {
	if n == nil || n.Kind <= space {
		return n
	} else if done, ok := r.shallow[n]; ok {
		return done
	} else if r.active[n] {
		fail(n.Span, "", "this depends on itself")
	} else if len(r.active) > 100*maxDepth {
		fail(n.Span, "", "this depends on too long a chain of values")
	}
	r.active[n] = true
	var done *Node
	switch n.Kind {
	case substitution:
		done = r.substitute(n)
	case concatenation:
		done = r.concatenate(n)
	default:
		if done = r.outer(n.Items[1]); done == nil {
			done = r.outer(n.Items[0])
		} else if done.Kind == Object {
			if old := r.outer(n.Items[0]); old != nil && old.Kind == Object {
				done = r.join(done, []*Node{old, done})
			}
		}
	}
	delete(r.active, n)
	r.shallow[n] = done
	return done
}

func (r *resolver) find(n *Node, path []string) *Node {
	for n = r.outer(n); n != nil && len(path) > 0; path = path[1:] {
		n = r.outer(n.Get(path[0]))
	}
	return n
}

func (r *resolver) substitute(n *Node) (found *Node) {
	if n.Items != nil {
		found = r.find(n.Items[0], n.path)
	} else if found = r.find(r.root, slices.Concat(n.scope, n.path)); found == nil {
		found = r.find(r.root, n.path)
	}
	switch {
	case found != nil:
	case !n.optional:
		name := strings.Trim(n.Span.Text(), "${} ")
		fail(n.Span, "the file is compiled, so the environment cannot supply it: set morphlineVariable."+name, "nothing sets %s", name)
	case n.Items == nil:
		r.absent = append(r.absent, n.Span)
	}
	return found
}

func (r *resolver) concatenate(n *Node) *Node {
	var parts, values []*Node
	for _, item := range n.Items {
		if item = r.outer(item); item == nil {
			continue
		}
		if parts = append(parts, item); item.Kind != space {
			values = append(values, item)
		}
	}
	if values == nil {
		return nil
	}
	for _, v := range values {
		if min(v.Kind, String) != min(values[0].Kind, String) {
			fail(n.Span, "is a comma or a quote missing?", "%s cannot be joined to %s", v.Kind, values[0].Kind)
		}
	}
	if values[0].Kind < String {
		return r.join(n, values)
	}
	var text strings.Builder
	for _, part := range parts {
		r.spend(n, len(part.Text))
		text.WriteString(part.Text)
	}
	return &Node{Kind: String, Span: n.Span, Text: text.String()}
}

// join makes one of several objects or lists.
func (r *resolver) join(at *Node, values []*Node) *Node {
	const weight = 8 // An item costs more than a byte.
	joined := &Node{Kind: values[0].Kind, Span: at.Span}
	for _, v := range values {
		r.spend(at, weight*(len(v.Items)+len(v.Fields)))
		joined.Items = append(joined.Items, v.Items...)
		for _, f := range v.Fields {
			joined.set(f)
		}
	}
	return joined
}
