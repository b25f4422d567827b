// Package avroschema reads an Avro schema as far as it takes to find where a
// datum ends. Like Java's readers of container files, it judges neither names
// nor defaults.
package avroschema

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxSize is the longest schema, in bytes.
const MaxSize = 1 << 20

// Schema is a valid schema.
type Schema struct {
	// JSON is the schema without white space.
	JSON string

	root      *node
	canonical []byte
}

type kind uint8

const (
	fixed kind = iota // size bytes: also null, boolean, float and double
	varint
	sized // bytes and string
	enum  // of size symbols
	record
	union
	array
	mapping
)

type node struct {
	kind  kind
	size  int64
	parts []*node // a record's fields, a union's branches, or the one item
}

var primitives = map[string]*node{
	"null": {}, "boolean": {size: 1}, "float": {size: 4}, "double": {size: 8},
	"int": {kind: varint}, "long": {kind: varint}, "bytes": {kind: sized}, "string": {kind: sized},
}

// Parse reads a schema.
func Parse(text []byte) (*Schema, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("the Avro schema is longer than %d bytes", MaxSize)
	}
	var (
		compact bytes.Buffer
		tree    any
	)
	err := json.Compact(&compact, bytes.TrimPrefix(text, []byte("\ufeff")))
	if err == nil {
		err = json.Unmarshal(compact.Bytes(), &tree)
	}
	if err != nil {
		return nil, fmt.Errorf("the Avro schema is not JSON: %w", err)
	}
	p := parser{named: map[string]*node{}}
	root, err := p.parse(tree, "")
	if err != nil {
		return nil, fmt.Errorf("bad Avro schema: %w", err)
	}
	return &Schema{JSON: compact.String(), root: root, canonical: p.canonical}, nil
}

// Fingerprint returns the CRC-64-AVRO of the parsing canonical form, low byte first.
func (s *Schema) Fingerprint() []byte {
	const polynomial = 0xc15d213aa4d7a795
	sum := uint64(polynomial)
	for _, b := range s.canonical {
		sum ^= uint64(b)
		for range 8 {
			sum = sum>>1 ^ polynomial&-(sum&1)
		}
	}
	return binary.LittleEndian.AppendUint64(nil, sum)
}

// parser writes the canonical form as it goes.
type parser struct {
	named     map[string]*node
	canonical []byte
}

func (p *parser) printf(format string, args ...any) {
	p.canonical = fmt.Appendf(p.canonical, format, args...)
}

func (p *parser) parse(tree any, namespace string) (*node, error) {
	switch tree := tree.(type) {
	case string:
		return p.reference(tree, namespace)
	case []any:
		n := &node{kind: union}
		return n, p.list(tree, func(branch any) error { return p.part(n, branch, namespace) })
	case map[string]any:
		name, ok := tree["type"].(string)
		switch {
		case !ok:
			return nil, errors.New(`an object has no "type"`)
		case name == "array":
			return p.collection(array, name, "items", tree, namespace)
		case name == "map":
			return p.collection(mapping, name, "values", tree, namespace)
		case name == "record" || name == "error" || name == "enum" || name == "fixed":
			return p.definition(name, tree, namespace)
		}
		return p.reference(name, namespace)
	}
	return nil, fmt.Errorf("%v is not a type", tree)
}

func (p *parser) part(of *node, tree any, namespace string) error {
	n, err := p.parse(tree, namespace)
	of.parts = append(of.parts, n)
	return err
}

func (p *parser) list(tree any, each func(item any) error) error {
	items, ok := tree.([]any)
	if !ok {
		return errors.New(`"fields" or "symbols" is not a list`)
	}
	p.printf("[")
	for i, item := range items {
		if i > 0 {
			p.printf(",")
		}
		if err := each(item); err != nil {
			return err
		}
	}
	p.printf("]")
	return nil
}

func qualify(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return name
	}
	return namespace + "." + name
}

func (p *parser) reference(name, namespace string) (*node, error) {
	n := primitives[name]
	if full := qualify(name, namespace); n == nil && p.named[full] != nil {
		name = full
	}
	if n == nil {
		if n = p.named[name]; n == nil {
			return nil, fmt.Errorf("the type %.100q is not defined", name)
		}
	}
	p.printf(`"%s"`, name)
	return n, nil
}

func (p *parser) collection(k kind, name, key string, tree map[string]any, namespace string) (*node, error) {
	n := &node{kind: k}
	p.printf(`{"type":"%s","%s":`, name, key)
	defer p.printf("}")
	return n, p.part(n, tree[key], namespace)
}

func (p *parser) definition(typ string, tree map[string]any, namespace string) (*node, error) {
	name, _ := tree["name"].(string)
	if name == "" {
		return nil, fmt.Errorf("a %s has no name", typ)
	}
	if own, ok := tree["namespace"].(string); ok {
		namespace = own
	}
	name = qualify(name, namespace)
	namespace = name[:max(strings.LastIndex(name, "."), 0)]
	if p.named[name] != nil {
		return nil, fmt.Errorf("%.100q is defined twice", name)
	}
	n := &node{kind: record}
	p.named[name] = n
	p.printf(`{"name":"%s","type":"%s",`, name, strings.Replace(typ, "error", "record", 1))
	defer p.printf("}")

	switch typ {
	case "fixed":
		size, ok := tree["size"].(float64)
		if !ok || size < 0 || size != float64(int32(size)) {
			return nil, fmt.Errorf("%.100q has no valid size", name)
		}
		*n = node{size: int64(size)}
		p.printf(`"size":%d`, n.size)
		return n, nil
	case "enum":
		n.kind = enum
		p.printf(`"symbols":`)
		return n, p.list(tree["symbols"], func(symbol any) error {
			n.size++
			p.printf(`"%v"`, symbol)
			return nil
		})
	}
	p.printf(`"fields":`)
	err := p.list(tree["fields"], func(item any) error {
		field, _ := item.(map[string]any)
		if _, ok := field["name"].(string); !ok {
			return fmt.Errorf("a field of %.100q has no name", name)
		}
		p.printf(`{"name":"%s","type":`, field["name"])
		defer p.printf("}")
		return p.part(n, field["type"], namespace)
	})
	if err != nil {
		return nil, err
	}
	// With these gone, every step of a walk takes a byte or goes a level down.
	if n.parts = slices.DeleteFunc(n.parts, (*node).empty); len(n.parts) == 0 {
		*n = node{}
	}
	return n, nil
}

func (n *node) empty() bool { return n.kind == fixed && n.size == 0 }
