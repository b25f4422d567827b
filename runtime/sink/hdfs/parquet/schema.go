package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"
)

// schemaOf returns the schema of a file. Every column but a map may be null.
func schemaOf(fields []field) *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	for _, f := range fields {
		root.Group[f.name] = nodeOf(f.kind)
		root.names = append(root.names, f.name)
	}
	return parquet.NewSchema("event", root)
}

func nodeOf(k kind) parquet.Node {
	var leaf parquet.Node
	switch k {
	case mapKind:
		return parquet.Map(parquet.String(), parquet.String())
	case stringKind:
		leaf = parquet.String()
	case binaryKind:
		leaf = parquet.Leaf(parquet.ByteArrayType)
	case intKind:
		leaf = parquet.Int(32)
	case longKind:
		leaf = parquet.Int(64)
	case doubleKind:
		leaf = parquet.Leaf(parquet.DoubleType)
	case booleanKind:
		leaf = parquet.Leaf(parquet.BooleanType)
	case timestampKind:
		leaf = parquet.Timestamp(parquet.Microsecond)
	}
	return parquet.Optional(leaf)
}

// orderedGroup keeps the order of the configuration, where a Group sorts by name.
type orderedGroup struct {
	parquet.Group
	names []string
}

// Fields implements parquet.Node.
func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int {
		return slices.Index(g.names, a.Name()) - slices.Index(g.names, b.Name())
	})
	return fields
}
