package jsonextractor

import (
	"bytes"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/fastjson"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

// node is a step of one or more paths.
type node struct {
	key      string
	index    int
	children []*node
	value    []byte // in the present body, or nil
	// initials is the bytes that can follow the opening quote of a child's key.
	initials [256]bool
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
	n.initials[(child.key + `"`)[0]], n.initials['\\'] = true, true
	return child.add(steps[1:])
}

func (n *node) forget() {
	for _, child := range n.children {
		child.value = nil
		child.forget()
	}
}

// finder finds all paths in a body. It looks only into the values that they lead through.
type finder struct {
	root    node
	outline jsonscan.Outline
	key     []byte
	isLoose bool   // whether fastjson's grammar applies
	strict  []byte // the standard form of a loose body
}

func (f *finder) find(e *event.Draft) error {
	f.root.forget()
	body := e.Body
	outline, _ := e.Parsed.(*jsonscan.Outline)
	if outline == nil || !outline.Of(body) {
		var err error
		body, err = f.read(e)
		if err != nil {
			return err
		}
		outline = &f.outline
	}
	if len(outline.Members) == 0 {
		f.within(&f.root, bytes.TrimSpace(body[jsonscan.Start(body):]))
		return nil
	}
	for _, m := range outline.Members {
		if f.root.initials[body[m.KeyStart+1]] {
			f.member(&f.root, body[m.KeyStart:m.KeyEnd], body[m.Start:m.End])
		}
	}
	f.descend(&f.root)
	return nil
}

// read fills in the outline, and returns the text that it is of.
func (f *finder) read(e *event.Draft) ([]byte, error) {
	err := f.outline.Read(e.Body)
	if err == nil {
		e.Parsed = &f.outline
	}
	if err == nil || !f.isLoose {
		return e.Body, err
	}
	f.strict, err = fastjson.AppendStrict(f.strict[:0], e.Body)
	if err != nil {
		return nil, err
	}
	text := e.Copy(f.strict) // Headers will point into it.
	return text, f.outline.Read(text)
}

// descend follows the paths that go on from the children of n.
func (f *finder) descend(n *node) {
	for _, child := range n.children {
		if child.value != nil && child.children != nil {
			f.within(child, child.value)
		}
	}
}

// within finds the children of n in its value.
func (f *finder) within(n *node, value []byte) {
	if value[0] != '{' && value[0] != '[' {
		return
	}
	index := 0
	for it := jsonscan.ItemsOf(value); it.Next(); index++ {
		if it.Key != nil {
			if n.initials[it.Key[1]] {
				f.member(n, it.Key, it.Value)
			}
			continue
		}
		for _, child := range n.children {
			if child.index == index {
				child.value = it.Value
			}
		}
	}
	f.descend(n)
}

// member gives a value to the child of n that has its key. Of a repeated key, the last counts.
func (f *finder) member(n *node, quoted, value []byte) {
	key := quoted[1 : len(quoted)-1]
	if jsonscan.Escaped(key) {
		f.key = jsonscan.AppendText(f.key[:0], quoted)
		key = f.key
	}
	for _, child := range n.children {
		if string(key) == child.key {
			child.value = value
		}
	}
}
