// Package zstandard is Avro's zstandard codec.
package zstandard

import (
	"github.com/flumec/flumec/runtime/feature/codec/avro"
	"github.com/flumec/flumec/runtime/feature/codec/zstd"
)

// Config describes blocks that are Zstandard frames.
//
//flumec:component avrocodec zstandard
type Config struct{}

// New returns the zstandard codec.
func New(Config) avro.Codec {
	return avro.Named("zstandard", zstd.New(zstd.Config{}).Append)
}
