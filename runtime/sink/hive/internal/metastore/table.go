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
	const ( // of a GetTableRequest
		databaseField     = 1
		tableNameField    = 2
		capabilitiesField = 3

		capabilityListField = 1 // of a ClientCapabilities
		insertOnlyTables    = 2
	)
	const (
		tableField   = 1 // of a GetTableResult
		noSuchObject = 2
	)
	query := fields{}.text(databaseField, c.options.Database).text(tableNameField, c.options.Table)
	// Without this claim, such a table could not even be told from others.
	query = query.tag(capabilitiesField, thrift.Struct).list(capabilityListField, thrift.I32, 1).size(insertOnlyTables).end()
	result, err := c.call(ctx, "get_table_req", request(query))
	if threw(err, noSuchObject) {
		return nil, fmt.Errorf("the metastore has no table %s.%s", c.options.Database, c.options.Table)
	}
	if err != nil {
		return nil, err
	}
	return decodeTable(result.record[tableField].record), nil
}

// The fields of a StorageDescriptor.
const (
	storageColumnsField       = 1
	storageLocationField      = 2
	storageOutputFormatField  = 4
	storageBucketCountField   = 6
	storageSerdeField         = 7
	storageBucketColumnsField = 8
	storageSortColumnsField   = 9
)

func decodeTable(table record) *Table {
	const (
		storageField       = 7
		partitionKeysField = 8
		parametersField    = 9

		serdeParametersField = 3 // of a SerDeInfo
	)
	storage := table[storageField].record
	t := &Table{
		Location:      storage[storageLocationField].text,
		OutputFormat:  storage[storageOutputFormatField].text,
		Columns:       decodeColumns(storage[storageColumnsField]),
		PartitionKeys: decodeColumns(table[partitionKeysField]),
		Buckets:       int(storage[storageBucketCountField].number),
		Sorted:        len(storage[storageSortColumnsField].items) > 0,
		Properties:    map[string]string{},
	}
	for _, name := range storage[storageBucketColumnsField].items {
		t.BucketColumns = append(t.BucketColumns, name.text)
	}
	serde := storage[storageSerdeField].record
	parameters := slices.Concat(serde[serdeParametersField].items, table[parametersField].items)
	for pair := range slices.Chunk(parameters, 2) {
		t.Properties[pair[0].text] = pair[len(pair)-1].text
	}
	return t
}

func decodeColumns(list value) (all []Column) {
	const ( // of a FieldSchema
		nameField = 1
		typeField = 2
	)
	for _, item := range list.items {
		all = append(all, Column{Name: item.record[nameField].text, Type: item.record[typeField].text})
	}
	return all
}

// Partition returns the location of a partition, which it makes first if it may.
func (c *Client) Partition(ctx context.Context, values []string, create bool) (location string, err error) {
	const ( // the arguments of both methods
		databaseField  = 1
		tableNameField = 2
		valuesField    = 3
	)
	const (
		storageField  = 6 // of a Partition
		noSuchObject  = 2 // from get_partition
		alreadyExists = 2 // from append_partition
	)
	arguments := fields{}.text(databaseField, c.options.Database).text(tableNameField, c.options.Table).texts(valuesField, values)
	result, err := c.call(ctx, "get_partition", arguments)
	if threw(err, noSuchObject) {
		if !create {
			return "", ErrNoPartition
		}
		result, err = c.call(ctx, "append_partition", arguments)
		if threw(err, alreadyExists) {
			result, err = c.call(ctx, "get_partition", arguments)
		}
	}
	return result.record[storageField].record[storageLocationField].text, err
}
