// Package bzip2 is the bzip2 codec.
package bzip2

import (
	"io"

	"github.com/dsnet/compress/bzip2"

	"github.com/flumec/flumec/runtime/feature/codec"
)

// Config describes .bz2 files, which are a run of bzip2 streams.
//
//flumec:component codec bzip2 BZip2Codec org.apache.hadoop.io.compress.BZip2Codec
type Config struct{}

type compressor struct{ *bzip2.Writer }

func (c compressor) Reset(w io.Writer) { codec.Must(0, c.Writer.Reset(w)) }

// New returns the bzip2 codec.
func New(Config) codec.Codec {
	return &codec.Streams{
		Is: codec.Format{Class: "org.apache.hadoop.io.compress.BZip2Codec", Extension: ".bz2"},
		New: func() codec.Compressor {
			// Hadoop reads a split of a file as if its blocks had this size.
			return compressor{codec.Must(bzip2.NewWriter(nil, &bzip2.WriterConfig{Level: 9}))}
		},
	}
}
