package parquet

import (
	"bytes"
	"strconv"
	"sync"

	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

// step is one key of a path. If it is a number, it also names an element of an array.
type step struct {
	key   string
	index int // or -1
}

func stepsOf(keys []string) []step {
	steps := make([]step, len(keys))
	for i, key := range keys {
		steps[i] = step{key: key, index: -1}
		if n, err := strconv.ParseUint(key, 10, 31); err == nil {
			steps[i].index = int(n)
		}
	}
	return steps
}

// document is a body that is valid JSON.
type document struct {
	body    []byte
	outline jsonscan.Outline
	text    []byte // the last string that had escapes
}

// documents are shared, so that an open file keeps no body alive.
var documents = sync.Pool{New: func() any { return new(document) }}

func (d *document) read(body []byte) error {
	d.body = body
	return d.outline.Read(body)
}

// find returns the value at a path, which is valid until the next call. A string has
// lost its quotes and escapes. It reports false for a value that is absent or null.
func (d *document) find(path []step) ([]byte, bool) {
	value := d.outermost(path[0])
	for _, s := range path[1:] {
		value = d.within(value, s)
	}
	switch {
	case value == nil || value[0] == 'n':
		return nil, false
	case value[0] == '"':
		return d.unquote(value), true
	}
	return value, true
}

// outermost is within for the whole body, whose members the outline has found already.
func (d *document) outermost(s step) (value []byte) {
	if len(d.outline.Members) == 0 {
		return d.within(bytes.TrimSpace(d.body[jsonscan.Start(d.body):]), s)
	}
	for _, m := range d.outline.Members {
		if d.isKey(d.body[m.KeyStart:m.KeyEnd], s.key) {
			value = d.body[m.Start:m.End]
		}
	}
	return value
}

// within returns a member or an element, or nil. Of a repeated key, the last counts.
func (d *document) within(container []byte, s step) (value []byte) {
	if container == nil || container[0] != '{' && container[0] != '[' {
		return nil
	}
	items := jsonscan.ItemsOf(container)
	for index := 0; items.Next(); index++ {
		if items.Key == nil && index == s.index {
			return items.Value
		}
		if items.Key != nil && d.isKey(items.Key, s.key) {
			value = items.Value
		}
	}
	return value
}

func (d *document) isKey(quoted []byte, key string) bool {
	// Most keys differ at once, unless they begin with an escape.
	if key != "" && quoted[1] != key[0] && quoted[1] != '\\' {
		return false
	}
	return string(d.unquote(quoted)) == key
}

func (d *document) unquote(quoted []byte) []byte {
	if !jsonscan.Escaped(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	d.text = jsonscan.AppendText(d.text[:0], quoted)
	return d.text
}
