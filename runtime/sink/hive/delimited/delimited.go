package delimited

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink/hive"
	"github.com/flumec/flumec/runtime/sink/hive/delimited/delimiter"
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
)

const skipped = -1

type serializer struct{ config Config }

// New returns a delimited serializer.
func New(c Config) hive.Serializer { return serializer{c} }

type parser struct {
	env       *component.Env
	columns   *schema.Type
	delimiter delimiter.Delimiter
	null      string
	// separators go between the parts of a nested value, by its depth.
	separators []byte

	targets []int // the column of each field
	needed  int   // how many fields a body must have
	unnamed []int // columns that get an empty field

	fields [][]byte
	misfit bool
}

func (s serializer) Parser(env *component.Env, columns *schema.Type, properties map[string]string) (hive.Parser, error) {
	if properties["escape.delim"] != "" {
		return nil, errors.New("the DELIMITED serializer cannot honour its escape.delim")
	}
	p := &parser{env: env, columns: columns, null: `\N`, separators: []byte{
		separator(properties["collection.delim"], 2), separator(properties["mapkey.delim"], 3), 4, 5, 6, 7, 8, 11, 14, 15, 16, 17, 18, 19, 20,
	}}
	if null, ok := properties["serialization.null.format"]; ok {
		p.null = null
	}
	var err error
	if p.delimiter, err = delimiter.Parse(s.config.Delimiter); err != nil {
		return nil, err
	}
	inOrder := true
	for i, name := range strings.Split(s.config.FieldNames, ",") {
		column := skipped
		if name = strings.TrimSpace(name); name != "" {
			if column, p.needed = columns.Field(name), i+1; column < 0 {
				return nil, fmt.Errorf("serializer.fieldnames has %q, which is not one of its columns", name)
			}
		}
		p.targets, inOrder = append(p.targets, column), inOrder && column == i
	}
	// Flume hands such a body to Hive as it is.
	whole := inOrder && delimiter.Unquote(s.config.Delimiter, `"`) == cmp.Or(delimiter.Unquote(s.config.SerdeSeparator, "'"), "\x01")
	for column := range columns.Parts {
		switch {
		case slices.Contains(p.targets, column):
		case whole:
			p.targets = append(p.targets, column)
		default:
			p.unnamed = append(p.unnamed, column)
		}
	}
	if whole {
		p.needed = 0
	}
	return p.parse, nil
}

// separator reads a table's property, which is a character or its number.
func separator(property string, standard byte) byte {
	if n, err := strconv.ParseInt(property, 10, 8); err == nil {
		return byte(n)
	} else if property != "" {
		return property[0]
	}
	return standard
}

func (p *parser) parse(row *schema.Value, body []byte) error {
	if p.fields = p.delimiter.Split(p.fields[:0], body, len(p.targets)); len(p.fields) < p.needed {
		return fmt.Errorf("serializer.fieldnames needs %d fields, and the body has %d", p.needed, len(p.fields))
	}
	for i, field := range p.fields {
		column := p.targets[i]
		if column == skipped {
			continue
		}
		t := &p.columns.Parts[column]
		if p.set(&row.Parts[column], t, field, p.separators); p.misfit {
			p.misfit = false
			p.env.Warn("a field is not of its column's type, and is stored as NULL", slog.String("column", t.Name))
		}
	}
	for _, column := range p.unnamed {
		p.set(&row.Parts[column], &p.columns.Parts[column], nil, p.separators)
	}
	return nil
}

// set reads text as Hive reads its own text files.
func (p *parser) set(v *schema.Value, t *schema.Type, text, separators []byte) {
	switch {
	case string(text) == p.null:
		v.Valid = false
	case t.Kind == schema.Binary:
		v.Parse(t, decodeIfBase64(text))
	case !t.Kind.IsNested():
		p.misfit = !v.Parse(t, text) && len(text) > 0 || p.misfit
	case len(separators) < 2:
		v.Valid, p.misfit = false, true
	case t.Kind == schema.Struct:
		v.Begin(len(t.Parts))
		for i, more := 0, true; more && i < len(t.Parts); i++ {
			var field []byte
			field, text, more = bytes.Cut(text, separators[:1])
			p.set(&v.Parts[i], &t.Parts[i], field, separators[1:])
		}
	default:
		v.Begin(0)
		for more := len(text) > 0; more; {
			var item []byte
			if item, text, more = bytes.Cut(text, separators[:1]); t.Kind == schema.Array {
				p.set(v.Add(), &t.Parts[0], item, separators[1:])
			} else {
				p.addEntry(v, t, item, separators[1:])
			}
		}
	}
}

// addEntry adds a key and its value to a map, unless the key is NULL.
func (p *parser) addEntry(v *schema.Value, t *schema.Type, entry, separators []byte) {
	keyText, valueText, hasValue := bytes.Cut(entry, separators[:1])
	key := v.Add()
	if p.set(key, &t.Parts[0], keyText, nil); !key.Valid {
		v.Parts = v.Parts[:len(v.Parts)-1]
	} else if value := v.Add(); hasValue {
		p.set(value, &t.Parts[1], valueText, separators[1:])
	}
}

var urlSafe = strings.NewReplacer("-", "+", "_", "/")

// decodeIfBase64 takes text for Base64 wherever that makes sense of it.
func decodeIfBase64(text []byte) []byte {
	decoded, err := base64.RawStdEncoding.DecodeString(urlSafe.Replace(string(bytes.TrimRight(text, "="))))
	if err != nil || len(decoded) == 0 {
		return text
	}
	return decoded
}
