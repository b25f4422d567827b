// Package deflate is Hadoop's default codec.
package deflate

import (
	"github.com/klauspost/compress/zlib"

	"github.com/flumec/flumec/runtime/feature/codec"
)

// Config describes .deflate files, which are a run of zlib streams.
//
//flumec:component codec deflate DeflateCodec default DefaultCodec org.apache.hadoop.io.compress.DeflateCodec org.apache.hadoop.io.compress.DefaultCodec
type Config struct{}

// New returns the deflate codec.
func New(Config) codec.Codec {
	return &codec.Streams{
		Is:  codec.Format{Class: "org.apache.hadoop.io.compress.DefaultCodec", Extension: ".deflate"},
		New: func() codec.Compressor { return zlib.NewWriter(nil) },
	}
}
