package hive_test

import (
	"bytes"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink/hive"
	"github.com/flumec/flumec/runtime/sink/hive/delimited"
	"github.com/flumec/flumec/runtime/sink/hive/internal/orc"
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
	"github.com/flumec/flumec/runtime/sink/hive/jsonrows"
)

// FuzzRow has any row that a serializer accepts find a bucket and be encoded.
func FuzzRow(f *testing.F) {
	for column, body := range map[string]string{
		"decimal(38,10)":                 "-12.5e3",
		"timestamp":                      `{"c":"2020-02-29 23:59:59.5"}`,
		"date":                           "2020-1-1",
		"char(3)":                        "éé  x",
		"binary":                         "aGk=",
		"map<string,array<float>>":       `{"c":{"a":[1,null]}}`,
		"struct<x:tinyint,y:array<int>>": "1\x022\x033",
	} {
		f.Add(column, []byte(body))
	}
	env := component.NewEnv(component.Sink, "k", new(agenttest.Log).Logger(), nil)
	serializers := []hive.Serializer{jsonrows.New(jsonrows.Config{}), delimited.New(delimited.Config{FieldNames: "c", Delimiter: ","})}
	f.Fuzz(func(t *testing.T, typeName string, body []byte) {
		column, err := schema.Column("c", typeName)
		if err != nil {
			return
		}
		columns := &schema.Type{Kind: schema.Struct, Parts: []schema.Type{column}}
		for _, s := range serializers {
			var row schema.Value
			row.Begin(1)
			if parse, err := s.Parser(env, columns, nil); err != nil || parse(&row, body) != nil {
				continue
			}
			for _, murmur := range []bool{false, true} {
				if b := (schema.Bucketing{Count: 7, Columns: []int{0}, Murmur: murmur}); !column.Kind.IsNested() && uint(b.Bucket(columns, &row)) >= 7 {
					t.Error("the bucket is out of range")
				}
			}
			encoder := orc.NewEncoder(columns, false)
			if encoder.Add(&row); encoder.Pending() != 1 || !bytes.HasPrefix(encoder.Stripe(), []byte("ORC")) {
				t.Error("the row is not encoded")
			}
		}
	})
}
