// Package avrorpc is Avro's remote procedure call, as far as Flume uses it.
package avrorpc

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Protocol is a protocol's text, and the hash by which Flume's classes know it.
// That hash covers a licence comment too, so it is not the hash of this text.
type Protocol struct{ Text, Hash string }

// Source is the protocol of the avro source.
var Source = Protocol{
	Text: `{"protocol":"AvroSourceProtocol","namespace":"org.apache.flume.source.avro","types":[` +
		`{"type":"enum","name":"Status","symbols":["OK","FAILED","UNKNOWN"]},` +
		`{"type":"record","name":"AvroFlumeEvent","fields":[{"name":"headers","type":{"type":"map","values":"string"}},{"name":"body","type":"bytes"}]}],` +
		`"messages":{"append":{"request":[{"name":"event","type":"AvroFlumeEvent"}],"response":"Status"},` +
		`"appendBatch":{"request":[{"name":"events","type":{"type":"array","items":"AvroFlumeEvent"}}],"response":"Status"}}}`,
	Hash: "\x86\xaa\xda\xe2\xc4\x54\x74\xc0\xfe\x93\xff\xd0\xf2\x35\x0a\x65",
}

// The values of Source's Status, encoded.
const (
	StatusOK     = 0
	StatusFailed = 2
)

// The results of a handshake.
const (
	matchBoth = iota
	matchClient
	matchNone
)

const (
	hashSize    = 16
	maxProtocol = 1 << 20
)

// declaration is a parsed protocol. A schema is a name, an object or a list.
type declaration struct {
	Types    []map[string]any
	Messages map[string]struct{ Request any }
}

// check reports whether the requests of a client's protocol are laid out as p's
// are. Names of types, documentation and properties may differ.
func (p Protocol) check(text []byte) error {
	if len(text) > maxProtocol {
		return fmt.Errorf("the client's protocol exceeds the limit of %d bytes", maxProtocol)
	}
	var ours, theirs declaration
	if err := errors.Join(json.Unmarshal([]byte(p.Text), &ours), json.Unmarshal(text, &theirs)); err != nil {
		return fmt.Errorf("the client's protocol is not valid: %w", err)
	}
	for name, message := range ours.Messages {
		if other, ok := theirs.Messages[name]; ok && !alike(&ours, &theirs, message.Request, other.Request) {
			return fmt.Errorf("the client's protocol gives %s other fields than Flume's does", name)
		}
	}
	return nil
}

// alike follows a, so it ends even if b is recursive.
func alike(ours, theirs *declaration, a, b any) bool {
	switch a := ours.resolve(a).(type) {
	case []any:
		b, _ := b.([]any)
		for i := range a {
			if len(a) != len(b) || !alike(ours, theirs, a[i], b[i]) {
				return false
			}
		}
		return true
	case map[string]any:
		b, _ := theirs.resolve(b).(map[string]any)
		if isField := !isComplex(a["type"]); isField && b["name"] != a["name"] {
			return false
		}
		for _, key := range []string{"type", "fields", "items", "values", "symbols"} {
			if a[key] != nil && !alike(ours, theirs, a[key], b[key]) {
				return false
			}
		}
		return true
	default:
		return a == theirs.resolve(b)
	}
}

func isComplex(name any) bool {
	return name == "record" || name == "enum" || name == "array" || name == "map"
}

// resolve replaces a name by its type, and a decorated primitive by its name.
func (d *declaration) resolve(schema any) any {
	if object, ok := schema.(map[string]any); ok && object["name"] == nil && !isComplex(object["type"]) {
		schema = object["type"]
	}
	name, ok := schema.(string)
	if !ok {
		return schema
	}
	for _, t := range d.Types {
		if full, _ := t["name"].(string); lastPart(full) == lastPart(name) {
			return t
		}
	}
	if name == "string" {
		return "bytes" // They are written alike.
	}
	return name
}

func lastPart(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }
