// Package parquet is the file type of Apache Parquet.
//
// A Parquet file is unreadable until it is closed, so events are committed to a spool
// on this host, and the file is made from that when it ends. An event passes through:
//
//	encoder.go   finds the value of each column, or refuses the event
//	values.go    checks a value against the column's type
//	rows.go      lays the values out in the spool
//	spooled.go   is the file system in which the sink writes and repairs the spool
//	deliver.go   puts the finished file in its place, exactly once
//	convert.go   turns the rows into Parquet
package parquet

import (
	"github.com/flumec/flumec/runtime/datetime"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink/hdfs"
)

// Config describes Parquet files, which appear whole when they end. Until then their
// events are in the agent's state folder. Flume has no such type.
//
//flumec:component filetype Parquet
//flumec:ignore hdfs.writeFormat -- Only a SequenceFile has a choice.
type Config struct {
	// The compression of pages.
	Codec string `key:"hdfs.codeC" default:"zstd" oneof:"zstd zstandard snappy gzip none"`
	// The names of the columns, in order. Without it they are timestamp, headers and body.
	Columns []Column `key:"parquet.columns"`
}

// Column says what one column holds. With neither a header nor a path, its name
// decides: body, headers, or else the header of that name.
type Column struct {
	// The column's name.
	Name string `flags:"name"`
	// The header that gives its value.
	Header string `key:"parquet.columns.$.header" flags:"early"`
	// The path of its value in a JSON body, such as data.items[0].id.
	Path string `key:"parquet.columns.$.path" flags:"early"`
	// Its type. The default is string, but binary for the body, and timestamp for a column of that name.
	Type string `key:"parquet.columns.$.type" oneof:"string binary int long double boolean timestamp" flags:"early"`
	// The unit of a time that is a number, if not milliseconds.
	Unit string `key:"parquet.columns.$.unit" oneof:"seconds milliseconds microseconds nanoseconds"`
	// The form of a time as a Joda-Time pattern, if it is neither a number nor as in RFC 3339.
	Pattern datetime.Parser `key:"parquet.columns.$.pattern"`
}

// format is the file type, and the serializer of its spool.
type format struct {
	codec     string
	columns   []column
	readsJSON bool
}

// New returns the Parquet file type. Each path must pass jsonextractor.ParsePath.
func New(c Config) hdfs.FileType {
	if len(c.Columns) == 0 {
		c.Columns = []Column{{Name: "timestamp"}, {Name: "headers"}, {Name: "body"}}
	}
	f := &format{codec: c.Codec}
	for _, settings := range c.Columns {
		f.columns = append(f.columns, newColumn(settings))
		f.readsJSON = f.readsJSON || settings.Path != ""
	}
	return f
}

// Layout implements hdfs.FileType.
func (f *format) Layout() hdfs.Layout { return hdfs.Layout{Serializer: f, Extension: ".parquet"} }

// NewEncoder implements serializer.Serializer.
func (f *format) NewEncoder() serializer.Encoder { return &encoder{format: f} }
