package hive

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/flumec/flumec/runtime/sink/hive/internal/metastore"
	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
)

// maxBuckets is as many as a row's id can name.
const maxBuckets = 1 << 12

// table is the table as it was last described, made ready for writing.
type table struct {
	described *metastore.Table
	columns   schema.Type
	keys      []schema.Type // of partitions
	bucketing schema.Bucketing
	compress  bool
	parse     Parser
}

// describe brings s.table up to date.
func (s *hiveSink) describe(ctx context.Context) error {
	described, err := s.metastore.Table(ctx)
	if err == nil && s.table != nil && reflect.DeepEqual(described, s.table.described) {
		return nil
	}
	if s.table = nil; err != nil {
		return err
	}
	t, err := newTable(described)
	if err == nil {
		t.parse, err = s.config.Serializer.Parser(s.env.Env, &t.columns, described.Properties)
	}
	if given := s.partitioner.count; err == nil && given != len(t.keys) {
		err = fmt.Errorf("it has %d partition columns, and hive.partition gives %d", len(t.keys), given)
	}
	if err != nil {
		return fmt.Errorf("table %s.%s: %w", s.config.Database, s.config.Table, err)
	}
	s.table = t
	return nil
}

func newTable(d *metastore.Table) (*table, error) {
	is := func(property, value string) bool { return strings.EqualFold(d.Properties[property], value) }
	switch {
	case !strings.HasSuffix(d.OutputFormat, ".OrcOutputFormat") || !is("transactional", "true") || is("transactional_properties", "insert_only"):
		return nil, errors.New("it must be STORED AS ORC with 'transactional'='true', and not be insert-only")
	case d.Sorted:
		return nil, errors.New("it is SORTED BY, and this sink writes rows as they come")
	case d.Buckets > maxBuckets:
		return nil, fmt.Errorf("it has more than %d buckets", maxBuckets)
	case d.Properties["timestamp.formats"] != "":
		return nil, errors.New("this sink cannot honour its timestamp.formats")
	}
	t := &table{
		described: d, columns: schema.Type{Kind: schema.Struct, Name: "row"}, compress: !is("orc.compress", "none"),
		bucketing: schema.Bucketing{Count: max(d.Buckets, 0), Murmur: is("bucketing_version", "2")},
	}
	var err error
	if t.columns.Parts, err = types(d.Columns); err != nil {
		return nil, err
	}
	if t.keys, err = types(d.PartitionKeys); err != nil {
		return nil, err
	}
	for _, name := range d.BucketColumns {
		i := t.columns.Field(name)
		if i < 0 || t.columns.Parts[i].Kind.IsNested() {
			return nil, fmt.Errorf("it is CLUSTERED BY %s, which is not a column of a primitive type", name)
		}
		t.bucketing.Columns = append(t.bucketing.Columns, i)
	}
	return t, nil
}

func types(columns []metastore.Column) (all []schema.Type, err error) {
	all = make([]schema.Type, len(columns))
	for i, c := range columns {
		if all[i], err = schema.Column(c.Name, c.Type); err != nil {
			return nil, err
		}
	}
	return all, nil
}
