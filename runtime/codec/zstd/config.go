// Package zstd is the Zstandard codec.
package zstd

import (
	"github.com/klauspost/compress/zstd"

	"github.com/flumec/flumec/runtime/codec"
)

// Config describes .zst files, which are a run of Zstandard frames.
//
//flumec:component codec zstandard zstd ZStandardCodec ZstdCodec org.apache.hadoop.io.compress.ZStandardCodec io.airlift.compress.zstd.ZstdCodec
type Config struct{}

type frames struct{ encoder *zstd.Encoder }

// New returns the zstandard codec.
func New(Config) codec.Codec {
	return frames{codec.Must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(2), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true)))}
}

func (frames) Format() codec.Format {
	return codec.Format{Class: "org.apache.hadoop.io.compress.ZStandardCodec", Extension: ".zst"}
}

func (f frames) Append(dst, src []byte) []byte { return f.encoder.EncodeAll(src, dst) }
