package parquet

import (
	"context"
	"io"
	"math"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

const (
	// A row group is in memory until it ends, at one of these. The size is after compression.
	maxGroupSize = 16 << 20
	maxGroupRows = 1 << 20
	// Each column has a page in the making. With many columns the pages are smaller.
	maxPageSize  = 256 << 10
	maxPagesSize = 4 << 20
)

var fastZstd = &zstd.Codec{Level: zstd.SpeedFastest}

var codecs = map[string]compress.Codec{
	"zstd": fastZstd, "zstandard": fastZstd, "snappy": &parquet.Snappy, "gzip": &parquet.Gzip, "none": &parquet.Uncompressed,
}

// convert writes a spooled file as Parquet.
func convert(ctx context.Context, out io.Writer, spooled *io.SectionReader, codec string) error {
	fields, rows, err := readPreamble(spooled)
	if err != nil {
		return err
	}
	t := newTable(out, fields, codecs[codec])
	for !rows.atEnd() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := rows.fill(); err != nil {
			return err
		}
		if err := t.copyRows(rows); err != nil {
			return err
		}
	}
	return t.writer.Close()
}

// table is a Parquet file in the making.
type table struct {
	fields []field
	writer *parquet.GenericWriter[any] // It is given values, and no rows of a Go type.
	// values has the rows in hand, by leaf of the schema. A map has two leaves.
	values [][]parquet.Value

	groupStart int64 // the size of the file before this row group
	groupRows  int
}

func newTable(out io.Writer, fields []field, codec compress.Codec) *table {
	schema := schemaOf(fields)
	leaves := schema.Columns()
	options := []parquet.WriterOption{
		schema,
		parquet.Compression(codec),
		parquet.PageBufferSize(min(maxPageSize, maxPagesSize/len(leaves))),
		parquet.WriteBufferSize(maxPageSize),
		// Every reader knows the first version of pages, and plain values.
		parquet.DataPageVersion(1),
		parquet.DefaultEncoding(&parquet.Plain),
		parquet.DataPageStatistics(false),
	}
	for _, path := range leaves {
		// The footer would hold the least and the greatest value whole, however long.
		leaf, _ := schema.Lookup(path...)
		if leaf.Node.Type().Kind() == parquet.ByteArray {
			options = append(options, parquet.SkipPageBounds(path...))
		}
	}
	return &table{fields: fields, writer: parquet.NewGenericWriter[any](out, options...), values: make([][]parquet.Value, len(leaves))}
}

// copyRows writes all rows that the reader has in memory.
func (t *table) copyRows(rows *rowReader) error {
	for {
		row, found := rows.next()
		if !found {
			break
		}
		if err := t.addRow(&row); err != nil {
			return err
		}
	}
	for leaf, column := range t.writer.ColumnWriters() {
		if _, err := column.WriteRowValues(t.values[leaf]); err != nil {
			return err
		}
		t.values[leaf] = t.values[leaf][:0]
	}

	if t.writer.Size()-t.groupStart < maxGroupSize && t.groupRows < maxGroupRows {
		return nil
	}
	err := t.writer.Flush()
	t.groupStart = t.writer.Size()
	t.groupRows = 0
	return err
}

func (t *table) addRow(row *record) error {
	leaf := 0
	for _, f := range t.fields {
		if f.kind == mapKind {
			t.addMap(row, leaf)
			leaf += 2
		} else {
			t.addValue(row, f.kind, leaf)
			leaf++
		}
	}
	t.groupRows++
	return row.end()
}

// Parquet gives each value two levels. In this schema neither is above 1.
const (
	newRow, sameRow = 0, 1 // of repetition
	absent, defined = 0, 1 // of definition
)

func (t *table) addValue(row *record, k kind, leaf int) {
	stored := row.value()
	if stored == nil {
		t.addAbsent(leaf)
		return
	}
	var value parquet.Value
	switch k {
	case intKind:
		value = parquet.Int32Value(int32(row.number(stored)))
	case longKind, timestampKind:
		value = parquet.Int64Value(int64(row.number(stored)))
	case doubleKind:
		value = parquet.DoubleValue(math.Float64frombits(row.number(stored)))
	case booleanKind:
		value = parquet.BooleanValue(row.number(stored) != 0)
	default:
		value = parquet.ByteArrayValue(stored)
	}
	t.values[leaf] = append(t.values[leaf], value.Level(newRow, defined, leaf))
}

// addMap adds names to one leaf, and their values to the next.
func (t *table) addMap(row *record, names int) {
	pairs := row.count()
	if pairs == 0 {
		t.addAbsent(names)
		t.addAbsent(names + 1)
	}
	repetition := newRow
	for range pairs {
		for leaf := names; leaf <= names+1; leaf++ {
			value := parquet.ByteArrayValue(row.value())
			t.values[leaf] = append(t.values[leaf], value.Level(repetition, defined, leaf))
		}
		repetition = sameRow
	}
}

func (t *table) addAbsent(leaf int) {
	t.values[leaf] = append(t.values[leaf], parquet.NullValue().Level(newRow, absent, leaf))
}
