// Package deflate is Avro's deflate codec.
package deflate

import (
	"github.com/klauspost/compress/flate"

	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/feature/codec/avro"
)

// Config describes blocks of raw DEFLATE.
//
//flumec:component avrocodec deflate
type Config struct{}

// New returns the deflate codec.
func New(Config) avro.Codec {
	streams := &codec.Streams{New: func() codec.Compressor { return codec.Must(flate.NewWriter(nil, flate.DefaultCompression)) }}
	return avro.Named("deflate", streams.Append)
}
