package jsonextractor

import "github.com/flumec/flumec/runtime/internal/jsonscan"

// node is a step of one or more paths.
type node struct {
	key      string
	index    int
	children []*node
	// The value in the present body. It is absent if end is 0.
	start, end int
}

// add returns the node at the end of steps, which it makes if need be.
func (n *node) add(steps []string) *node {
	if len(steps) == 0 {
		return n
	}
	for _, child := range n.children {
		if child.key == steps[0] {
			return child.add(steps[1:])
		}
	}
	child := &node{key: steps[0], index: indexOf(steps[0])}
	n.children = append(n.children, child)
	return child.add(steps[1:])
}

func (n *node) forget() {
	n.end = 0
	for _, child := range n.children {
		child.forget()
	}
}

// finder checks a body and finds all paths in it, in one pass.
type finder struct {
	root node
	key  []byte
}

func (f *finder) find(body []byte) error {
	end := f.value(&f.root, body, jsonscan.Start(body), 0)
	err := jsonscan.Finish(body, end)
	if err != nil {
		f.root.forget()
	}
	return err
}

// value is jsonscan.Value for the value that n names.
func (f *finder) value(n *node, data []byte, i, depth int) int {
	n.forget() // Of a repeated key, the last counts.
	n.start = i
	switch c := jsonscan.At(data, i); {
	case len(n.children) == 0 || c != '{' && c != '[' || depth == jsonscan.MaxDepth:
		n.end = jsonscan.Value(data, i, depth)
	case c == '{':
		n.end = f.object(n, data, i, depth+1)
	default:
		n.end = f.array(n, data, i, depth+1)
	}
	return n.end
}

func (f *finder) object(n *node, data []byte, i, depth int) int {
	if i = jsonscan.Space(data, i+1); jsonscan.At(data, i) == '}' {
		return i + 1
	}
	for jsonscan.At(data, i) == '"' {
		start, end := i, jsonscan.String(data, i)
		if i = jsonscan.Space(data, end); jsonscan.At(data, i) != ':' {
			break
		}
		i = jsonscan.Space(data, i+1)
		if child := f.member(n, data[start:end]); child != nil {
			i = f.value(child, data, i, depth)
		} else {
			i = jsonscan.Value(data, i, depth)
		}
		if i < 0 {
			return i
		}
		if i = jsonscan.Space(data, i); jsonscan.At(data, i) == '}' {
			return i + 1
		} else if jsonscan.At(data, i) != ',' {
			break
		}
		i = jsonscan.Space(data, i+1)
	}
	return jsonscan.Invalid
}

// member returns the child of n for a key, or nil.
func (f *finder) member(n *node, quoted []byte) *node {
	for _, child := range n.children {
		// Most keys differ in their first byte, which settles it unless that is an escape.
		if child.key != "" && quoted[1] != child.key[0] && quoted[1] != '\\' {
			continue
		}
		key := quoted[1 : len(quoted)-1]
		if jsonscan.Escaped(key) {
			f.key = jsonscan.AppendText(f.key[:0], quoted)
			key = f.key
		}
		if string(key) == child.key {
			return child
		}
	}
	return nil
}

func (f *finder) array(n *node, data []byte, i, depth int) int {
	if i = jsonscan.Space(data, i+1); jsonscan.At(data, i) == ']' {
		return i + 1
	}
	for index := 0; ; index++ {
		end := 0
		for _, child := range n.children {
			if child.index == index {
				end = f.value(child, data, i, depth)
			}
		}
		if end == 0 {
			end = jsonscan.Value(data, i, depth)
		}
		if end < 0 {
			return end
		}
		if i = jsonscan.Space(data, end); jsonscan.At(data, i) == ']' {
			return i + 1
		} else if jsonscan.At(data, i) != ',' {
			return jsonscan.Invalid
		}
		i = jsonscan.Space(data, i+1)
	}
}
