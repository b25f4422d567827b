package morphline

import (
	"bytes"
	"errors"
	"strconv"

	"github.com/flumec/flumec/runtime/internal/wire/javatext"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
)

// ReadJSON is the command readJson.
type ReadJSON struct {
	MIMETypes [][2]string
}

var jsonType = Field{mimeType, Value{Text, []byte("json/java+memory")}}

// Each runs next for each value, or for each element if the first is an array.
func (c *ReadJSON) Each(r *Record, next Step) bool {
	text, template, ok := attachment(r, c.MIMETypes)
	pass := func(value []byte) bool { return template.pass(next, Field{Body, Value{JSON, value}}, jsonType) }
	for start, first := jsonscan.Start(text), true; ok && start < len(text); first = false {
		end := jsonscan.Value(text, start, 0)
		switch {
		case end < 0:
			return r.Raise(jsonscan.Finish(text, end))
		case first && text[start] == '[':
			for it := jsonscan.ItemsOf(text[start:end]); ok && it.Next(); {
				ok = pass(it.Value)
			}
		default:
			ok = pass(text[start:end])
		}
		start = jsonscan.Space(text, end)
	}
	return ok
}

// ExtractJSONPaths is the command extractJsonPaths.
type ExtractJSONPaths struct {
	Paths   []Path
	Flatten bool
}

// Path leads to the values of a field. A step is a key, or [] for each element of an array.
type Path struct {
	Field string
	Steps []string
}

var errNotJSON = errors.New("extractJsonPaths needs readJson before it")

// Apply runs the command.
func (c *ExtractJSONPaths) Apply(r *Record) bool {
	v, _ := r.first(Body)
	if v.Kind != JSON {
		return r.Raise(errNotJSON)
	}
	for _, p := range c.Paths {
		c.follow(r, p.Field, p.Steps, v.Data)
	}
	return !r.Raised()
}

func (c *ExtractJSONPaths) follow(r *Record, field string, steps []string, value []byte) {
	switch {
	case len(steps) == 0 || len(steps) == 1 && steps[0] == "[]" && value[0] == '[':
		c.add(r, field, value)
	case steps[0] == "[]" && value[0] == '[':
		for it := jsonscan.ItemsOf(value); it.Next(); {
			c.follow(r, field, steps[1:], it.Value)
		}
	case steps[0] != "[]" && value[0] == '{':
		var last []byte
		for it := jsonscan.ItemsOf(value); it.Next(); {
			if string(r.run.unquote(it.Key)) == steps[0] {
				last = it.Value
			}
		}
		if last != nil {
			c.follow(r, field, steps[1:], last)
		}
	}
}

func (c *ExtractJSONPaths) add(r *Record, field string, value []byte) {
	switch run := r.run; {
	case value[0] == 'n':
	case value[0] == '"':
		r.add(field, Value{Text, run.unquote(value)})
	case value[0] != '{' && value[0] != '[':
		r.add(field, Value{Scalar, run.keep(appendScalar(run.scratch[:0], value))})
	case c.Flatten:
		run.eachMember(value, func(m member) { c.add(r, field, m.value) })
	default:
		r.add(field, Value{JSON, value})
	}
}

// unquote returns the text of a string, and leaves scratch alone.
func (run *Runner) unquote(quoted []byte) []byte {
	if !jsonscan.Escaped(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	start := len(run.text)
	run.text = jsonscan.AppendText(run.text, quoted)
	return run.text[start:len(run.text):len(run.text)]
}

type member struct{ key, value []byte }

// eachMember visits the items of an array or an object. As in Jackson's trees, a
// repeated key has the place of its first value and the content of its last.
func (run *Runner) eachMember(container []byte, visit func(member)) {
	const few = 32
	start := len(run.members)
	var places map[string]int
	for it := jsonscan.ItemsOf(container); it.Next(); {
		if it.Key == nil {
			visit(member{nil, it.Value})
			continue
		}
		key, at := run.unquote(it.Key), start
		for at < min(len(run.members), start+few) && !bytes.Equal(run.members[at].key, key) {
			at++
		}
		if at == start+few {
			if places == nil {
				places = map[string]int{}
			}
			if at = places[string(key)]; at == 0 {
				at, places[string(key)] = len(run.members), len(run.members)
			}
		}
		if at == len(run.members) {
			run.members = append(run.members, member{key: key})
		}
		run.members[at].value = it.Value
	}
	for _, m := range run.members[start:] {
		visit(m)
	}
	run.members = run.members[:start]
}

// appendJSON appends a value as Jackson prints it.
func (run *Runner) appendJSON(dst, value []byte) []byte {
	switch value[0] {
	case '"':
		return AppendQuoted(dst, run.unquote(value))
	case '{', '[':
		dst = append(dst, value[0])
		empty := len(dst)
		run.eachMember(value, func(m member) {
			if len(dst) > empty {
				dst = append(dst, ',')
			}
			if value[0] == '{' {
				dst = append(AppendQuoted(dst, m.key), ':')
			}
			dst = run.appendJSON(dst, m.value)
		})
		return append(dst, value[len(value)-1])
	}
	return appendScalar(dst, value)
}

func appendScalar(dst, value []byte) []byte {
	if value[0] <= '9' && bytes.ContainsAny(value, ".eE") {
		f, _ := strconv.ParseFloat(string(value), 64) // Out of range, it is infinite, as in Java.
		return AppendDouble(dst, f)
	} else if string(value) == "-0" {
		value = value[1:]
	}
	return append(dst, value...)
}

var escapes = [...]byte{'\b': 'b', '\t': 't', '\n': 'n', '\f': 'f', '\r': 'r'}

// AppendQuoted appends text as a JSON string, with the escapes that Jackson writes.
func AppendQuoted(dst, text []byte) []byte {
	dst = append(dst, '"')
	done := 0
	for i, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		switch dst, done = append(dst, text[done:i]...), i+1; {
		case c >= ' ':
			dst = append(dst, '\\', c)
		case int(c) < len(escapes) && escapes[c] != 0:
			dst = append(dst, '\\', escapes[c])
		default:
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789ABCDEF"[c&15])
		}
	}
	return append(append(dst, text[done:]...), '"')
}

// AppendDouble appends a number as Java prints it, which is the text of a Scalar.
func AppendDouble(dst []byte, f float64) []byte { return javatext.AppendFloat(dst, f, 64) }
