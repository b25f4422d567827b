package solr

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// schemaLife is how long a schema is used before it is read again.
const schemaLife = time.Minute

// kind is what a schema says of a field's name.
type kind uint8

const (
	unknown kind = iota
	plain
	binary
)

type schema struct {
	fields  map[string]kind
	dynamic []pattern // the longest first, since that one wins
	expires time.Time
}

type pattern struct {
	prefix, suffix string
	kind           kind
}

func (s *schema) kind(name string) kind {
	if k, ok := s.fields[name]; ok {
		return k
	}
	for _, p := range s.dynamic {
		if strings.HasSuffix(name, p.suffix) && strings.HasPrefix(name, p.prefix) {
			return p.kind
		}
	}
	return unknown
}

func parseSchema(text []byte) (schema, error) {
	type field struct{ Name, Type string }
	var reply struct {
		Schema struct {
			FieldTypes            []struct{ Name, Class string }
			Fields, DynamicFields []field
		}
	}
	// Solr has no schema without types. One that seemed empty would strip every record.
	if json.Unmarshal(text, &reply) != nil || len(reply.Schema.FieldTypes) == 0 {
		return schema{}, fmt.Errorf("the reply is not a schema of Solr's: %.200q", text)
	}
	kinds := map[string]kind{}
	for _, t := range reply.Schema.FieldTypes {
		if strings.HasSuffix(t.Class, ".BinaryField") {
			kinds[t.Name] = binary
		}
	}
	s := schema{fields: map[string]kind{}}
	for _, f := range reply.Schema.Fields {
		s.fields[f.Name] = cmp.Or(kinds[f.Type], plain)
	}
	slices.SortStableFunc(reply.Schema.DynamicFields, func(a, b field) int { return len(b.Name) - len(a.Name) })
	for _, f := range reply.Schema.DynamicFields {
		prefix, suffix, _ := strings.Cut(f.Name, "*")
		s.dynamic = append(s.dynamic, pattern{prefix, suffix, cmp.Or(kinds[f.Type], plain)})
	}
	return s, nil
}

// readSchema renews the schema when that is due. A user who may only write can
// do without one, unless the morphline sanitizes.
func (c *collection) readSchema(ctx context.Context) error {
	if time.Now().Before(c.schema.expires) {
		return nil
	}
	text, err := c.request(ctx, "/schema?wt=json", nil)
	if err == nil {
		c.schema, err = parseSchema(text)
	}
	if err != nil && (c.needsSchema || statusOf(err) != http.StatusForbidden) {
		return fmt.Errorf("reading the schema: %w", err)
	}
	c.schema.expires = time.Now().Add(schemaLife)
	return nil
}
