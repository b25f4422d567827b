// Package gzip is the gzip codec.
package gzip

import (
	"github.com/klauspost/compress/gzip"

	"github.com/flumec/flumec/runtime/feature/codec"
)

// Config describes .gz files, which are a run of gzip members.
//
//flumec:component codec gzip GzipCodec org.apache.hadoop.io.compress.GzipCodec
type Config struct{}

// New returns the gzip codec.
func New(Config) codec.Codec {
	return &codec.Streams{
		Is:  codec.Format{Class: "org.apache.hadoop.io.compress.GzipCodec", Extension: ".gz"},
		New: func() codec.Compressor { return gzip.NewWriter(nil) },
	}
}
