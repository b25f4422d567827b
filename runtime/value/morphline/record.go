package morphline

import (
	"bytes"
	"slices"
	"strings"
)

// The fields that describe a record's attachment.
const (
	Body        = "_attachment_body"
	mimeType    = "_attachment_mimetype"
	charsetName = "_attachment_charset"
	fileName    = "_attachment_name"
)

// Kind is the type of a value. Values of different kinds are never equal.
type Kind uint8

// The kinds.
const (
	Text   Kind = iota
	Bytes       // Data is also its text.
	Scalar      // a number or a boolean, as Java prints it
	JSON        // a valid value, as it was written
)

// Value is one value of a field. Its bytes never change.
type Value struct {
	Kind Kind
	Data []byte
}

func (v Value) equal(w Value) bool { return v.Kind == w.Kind && bytes.Equal(v.Data, w.Data) }

// Field is a name and one of its values.
type Field struct {
	Name string
	Value
}

// Record is what passes from command to command. A name occurs once for each of its values.
type Record struct {
	Fields []Field
	run    *Runner
}

// Copy returns a record that can change without changing r.
func (r *Record) Copy() *Record {
	c := r.run.record()
	c.Fields = append(c.Fields, r.Fields...)
	return c
}

// At names the command that runs next, by its name and its place in the file.
func (r *Record) At(command string) { r.run.command = command }

// Raise ends the morphline with an error, unless tryRules catches it. It returns false.
func (r *Record) Raise(err error) bool {
	r.run.raised = err
	return false
}

// Raised reports whether an error is ending the morphline.
func (r *Record) Raised() bool { return r.run.raised != nil }

// Text returns a value as Java's toString does.
func (r *Record) Text(v Value) []byte {
	if v.Kind == JSON {
		return r.run.keep(r.run.appendJSON(r.run.scratch[:0], v.Data))
	}
	return v.Data
}

func (r *Record) add(name string, v Value) {
	if len(r.Fields) == maxValues {
		r.Raise(errValues)
		return
	}
	r.Fields = append(r.Fields, Field{name, v})
}

func (r *Record) first(name string) (Value, bool) {
	for i := range r.Fields {
		if r.Fields[i].Name == name {
			return r.Fields[i].Value, true
		}
	}
	return Value{}, false
}

func (r *Record) has(name string) bool {
	_, ok := r.first(name)
	return ok
}

func (r *Record) remove(name string) {
	r.Fields = slices.DeleteFunc(r.Fields, func(f Field) bool { return f.Name == name })
}

// set replaces a field's values with one.
func (r *Record) set(name string, v Value) bool {
	r.remove(name)
	r.add(name, v)
	return !r.Raised()
}

// each calls visit, until it fails, with the values that a field has now. Visit may add more.
func (r *Record) each(name string, visit func(Value) bool) bool {
	for _, f := range r.Fields {
		if f.Name == name && (!visit(f.Value) || r.Raised()) {
			return false
		}
	}
	return true
}

// change replaces each value of a field, until with fails.
func (r *Record) change(name string, with func(Value) (Value, bool)) bool {
	for i := range r.Fields {
		if f := &r.Fields[i]; f.Name == name {
			v, ok := with(f.Value)
			if !ok || r.Raised() {
				return false
			}
			f.Value = v
		}
	}
	return true
}

// appendTo appends the record as Kite prints it: {a=[1, 2], b=[3]}.
func (r *Record) appendTo(dst []byte) []byte {
	sorted := r.Copy().Fields
	slices.SortStableFunc(sorted, func(a, b Field) int { return strings.Compare(a.Name, b.Name) })
	dst = append(dst, '{')
	for i, f := range sorted {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if i == 0 || sorted[i-1].Name != f.Name {
			dst = append(append(dst, f.Name...), "=["...)
		}
		if dst = append(dst, r.Text(f.Value)...); i == len(sorted)-1 || sorted[i+1].Name != f.Name {
			dst = append(dst, ']')
		}
	}
	return append(dst, '}')
}
