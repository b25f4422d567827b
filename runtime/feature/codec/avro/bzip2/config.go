// Package bzip2 is Avro's bzip2 codec.
package bzip2

import (
	"github.com/flumec/flumec/runtime/feature/codec/avro"
	"github.com/flumec/flumec/runtime/feature/codec/bzip2"
)

// Config describes blocks that are bzip2 streams.
//
//flumec:component avrocodec bzip2
type Config struct{}

// New returns the bzip2 codec.
func New(Config) avro.Codec {
	return avro.Named("bzip2", bzip2.New(bzip2.Config{}).Append)
}
