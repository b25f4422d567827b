package jsonrows

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/wire/jsonscan"
	"github.com/flumec/flumec/runtime/sink/hive"
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
)

var errNoObject = errors.New("the body is not a JSON object")

type serializer struct{}

// New returns a JSON serializer.
func New(Config) hive.Serializer { return serializer{} }

type parser struct {
	columns   *schema.Type
	outline   jsonscan.Outline
	unescaped []byte // the row's strings that had escapes
}

func (serializer) Parser(_ *component.Env, columns *schema.Type, _ map[string]string) (hive.Parser, error) {
	return (&parser{columns: columns}).parse, nil
}

func (p *parser) parse(row *schema.Value, body []byte) error {
	if err := p.outline.Read(body); err != nil {
		return err
	} else if jsonscan.At(body, jsonscan.Start(body)) != '{' {
		return errNoObject
	}
	p.unescaped = p.unescaped[:0]
	for _, m := range p.outline.Members {
		value := body[m.Start:m.End]
		if i := field(p.columns, p.text(body[m.KeyStart:m.KeyEnd])); i >= 0 && !p.set(&row.Parts[i], &p.columns.Parts[i], value) {
			return fmt.Errorf("column %s, of type %s, cannot hold %.100s", p.columns.Parts[i].Name, p.columns.Parts[i].Kind, value)
		}
	}
	return nil
}

// field returns the position of a struct's field, or -1. As in Hive, _col0 also names the first.
func field(t *schema.Type, name []byte) int {
	for i := range t.Parts {
		if t.Parts[i].Name == string(name) {
			return i
		}
	}
	if digits, ok := bytes.CutPrefix(name, []byte("_col")); ok {
		if i, err := strconv.ParseUint(string(digits), 10, 16); err == nil && int(i) < len(t.Parts) {
			return int(i)
		}
	}
	return t.Field(string(name))
}

// text returns what a string says, or any other value as it is written.
func (p *parser) text(value []byte) []byte {
	if value[0] != '"' {
		return value
	} else if !jsonscan.Escaped(value) {
		return value[1 : len(value)-1]
	}
	start := len(p.unescaped)
	p.unescaped = jsonscan.AppendText(p.unescaped, value)
	return p.unescaped[start:]
}

// set reports whether a JSON value is of the type.
func (p *parser) set(v *schema.Value, t *schema.Type, value []byte) bool {
	switch {
	case value[0] == 'n':
		v.Valid = false
		return true
	case t.Kind.IsNested():
		return p.setNested(v, t, value)
	case t.Kind.IsInteger() && value[0] != '"' && bytes.ContainsAny(value, "eE"):
		f, err := strconv.ParseFloat(string(value), 64)
		return err == nil && v.Parse(t, strconv.AppendFloat(nil, math.Trunc(f), 'f', 0, 64))
	}
	return v.Parse(t, p.text(value))
}

func (p *parser) setNested(v *schema.Value, t *schema.Type, value []byte) bool {
	ok := value[0] == '{'
	if v.Begin(0); t.Kind == schema.Array {
		ok = value[0] == '['
	} else if t.Kind == schema.Struct {
		v.Begin(len(t.Parts))
	}
	for items := jsonscan.ItemsOf(value); ok && items.Next(); {
		switch t.Kind {
		case schema.Array:
			ok = p.set(v.Add(), &t.Parts[0], items.Value)
		case schema.Map:
			ok = v.Add().Parse(&t.Parts[0], p.text(items.Key)) && p.set(v.Add(), &t.Parts[1], items.Value)
		default:
			if i := field(t, p.text(items.Key)); i >= 0 {
				ok = p.set(&v.Parts[i], &t.Parts[i], items.Value)
			}
		}
	}
	return ok
}
