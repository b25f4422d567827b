package metastore

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flumec/flumec/runtime/internal/wire/thrift"
)

// ErrNoPartition says that a partition does not exist.
var ErrNoPartition = errors.New("it does not exist")

// Column is a name and the text of a type.
type Column struct{ Name, Type string }

// Table is what a writer must know of one.
type Table struct {
	Location, OutputFormat string
	Columns, PartitionKeys []Column
	Buckets                int
	BucketColumns          []string
	Sorted                 bool
	// Properties are the table's, over those of its serde.
	Properties map[string]string
}

// Table describes the table.
func (c *Client) Table(ctx context.Context) (*Table, error) {
	// Without this claim, such a table could not even be told from others.
	const insertOnlyTables, noSuchObject = 2, 2
	query := fields{}.text(1, c.options.Database).text(2, c.options.Table).tag(3, thrift.Struct).list(1, thrift.I32, 1).size(insertOnlyTables).end()
	result, err := c.call(ctx, "get_table_req", request(query))
	if threw(err, noSuchObject) {
		return nil, fmt.Errorf("the metastore has no table %s.%s", c.options.Database, c.options.Table)
	} else if err != nil {
		return nil, err
	}
	table := result.record[1].record
	storage := table[7].record
	t := &Table{
		Location: storage[2].text, OutputFormat: storage[4].text, Columns: columns(storage[1]), PartitionKeys: columns(table[8]),
		Buckets: int(storage[6].number), Sorted: len(storage[9].items) > 0, Properties: map[string]string{},
	}
	for _, name := range storage[8].items {
		t.BucketColumns = append(t.BucketColumns, name.text)
	}
	for pair := range slices.Chunk(slices.Concat(storage[7].record[3].items, table[9].items), 2) {
		t.Properties[pair[0].text] = pair[len(pair)-1].text
	}
	return t, nil
}

func columns(list value) (all []Column) {
	for _, item := range list.items {
		all = append(all, Column{item.record[1].text, item.record[2].text})
	}
	return all
}

// Partition returns the location of a partition, which it makes first if it may.
func (c *Client) Partition(ctx context.Context, values []string, create bool) (location string, err error) {
	const noSuchObject, alreadyExists = 2, 2
	arguments := fields{}.text(1, c.options.Database).text(2, c.options.Table).texts(3, values)
	result, err := c.call(ctx, "get_partition", arguments)
	if threw(err, noSuchObject) {
		if !create {
			return "", ErrNoPartition
		}
		if result, err = c.call(ctx, "append_partition", arguments); threw(err, alreadyExists) {
			result, err = c.call(ctx, "get_partition", arguments)
		}
	}
	return result.record[6].record[2].text, err
}
