package morphline

import (
	"context"
	"log/slog"
	"slices"
)

// Expression gives a list of values: fixed ones, or text with @{field} in it.
type Expression struct {
	Values []Value
	Parts  []Part

	results []Value
	text    []byte
}

// Part is literal text, a field, or with neither the whole record.
type Part struct{ Text, Field string }

// evaluate returns values that are valid until its next call.
func (x *Expression) evaluate(r *Record) []Value {
	if x.Parts == nil {
		return x.Values
	}
	if x.results = x.results[:0]; len(x.Parts) > 1 || x.Parts[0].Field == "" {
		x.expand(r, x.Parts, 0)
		return x.results
	}
	r.each(x.Parts[0].Field, func(v Value) bool {
		x.results = append(x.results, v)
		return true
	})
	return x.results
}

// expand makes a result of each choice of one value for each field. The parts
// before these gave the first length bytes of x.text.
func (x *Expression) expand(r *Record, parts []Part, length int) bool {
	switch x.text = x.text[:length]; {
	case len(x.results) == maxValues:
		return r.Raise(errValues)
	case len(parts) == 0:
		x.results = append(x.results, Value{Text, r.run.keep(append(r.run.scratch[:0], x.text...))})
		return true
	case parts[0].Text != "":
		x.text = append(x.text, parts[0].Text...)
	case parts[0].Field == "":
		x.text = r.appendTo(x.text)
	case slices.ContainsFunc(parts, func(p Part) bool { return p.Field != "" && !r.has(p.Field) }):
		return true // No choice would give a result, however many there are.
	default:
		return r.each(parts[0].Field, func(v Value) bool {
			x.text = append(x.text[:length], r.Text(v)...)
			return x.expand(r, parts[1:], len(x.text))
		})
	}
	return x.expand(r, parts[1:], len(x.text))
}

// Entry is a field, and the values that a command gives it or looks for in it.
type Entry struct {
	Field string
	Expression
}

// SetValues is the command setValues.
type SetValues []Entry

// Apply runs the command.
func (c SetValues) Apply(r *Record) bool {
	for i := range c {
		if r.remove(c[i].Field); !AddValues(c[i : i+1]).Apply(r) {
			return false
		}
	}
	return true
}

// AddValues is the command addValues.
type AddValues []Entry

// Apply runs the command.
func (c AddValues) Apply(r *Record) bool {
	for i := range c {
		for _, v := range c[i].evaluate(r) {
			r.add(c[i].Field, v)
		}
	}
	return !r.Raised()
}

// Equals is the command equals.
type Equals []Entry

// Apply runs the command.
func (c Equals) Apply(r *Record) bool {
	for i := range c {
		want, n := c[i].evaluate(r), 0
		if !r.each(c[i].Field, func(v Value) bool { n++; return n <= len(want) && v.equal(want[n-1]) }) || n != len(want) {
			return false
		}
	}
	return !r.Raised()
}

// Contains is the command contains.
type Contains []Entry

// Apply runs the command.
func (c Contains) Apply(r *Record) bool {
	for i := range c {
		want := c[i].evaluate(r)
		if r.each(c[i].Field, func(v Value) bool { return !slices.ContainsFunc(want, v.equal) }) {
			return false
		}
	}
	return !r.Raised()
}

// Log is logInfo and its like.
type Log struct {
	Level slog.Level
	Texts []string // around the arguments, so one more than those
	Args  []Expression
}

// Apply runs the command.
func (c *Log) Apply(r *Record) bool {
	if !slog.Default().Enabled(context.Background(), c.Level) {
		return true
	}
	line := []byte(c.Texts[0])
	for i := range c.Args {
		line = append(line, '[')
		for n, v := range c.Args[i].evaluate(r) {
			if n > 0 {
				line = append(line, ", "...)
			}
			line = append(line, r.Text(v)...)
		}
		line = append(append(line, ']'), c.Texts[i+1]...)
	}
	slog.LogAttrs(context.Background(), c.Level, "morphline", slog.String("text", string(line)))
	return !r.Raised()
}
