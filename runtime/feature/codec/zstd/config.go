// Package zstd is the Zstandard codec.
package zstd

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"github.com/flumec/flumec/runtime/feature/codec"
)

// Config describes .zst files, which are a run of Zstandard frames.
//
//flumec:component codec zstandard zstd ZStandardCodec ZstdCodec org.apache.hadoop.io.compress.ZStandardCodec io.airlift.compress.zstd.ZstdCodec
type Config struct{}

// frames has as many encoders as have lately been needed at once.
type frames struct{ encoders *sync.Pool }

// New returns the zstandard codec.
func New(Config) codec.Codec {
	return frames{&sync.Pool{New: func() any {
		return codec.Must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithLowerEncoderMem(true)))
	}}}
}

func (frames) Format() codec.Format {
	return codec.Format{Class: "org.apache.hadoop.io.compress.ZStandardCodec", Extension: ".zst"}
}

func (f frames) Append(dst, src []byte) []byte {
	encoder := f.encoders.Get().(*zstd.Encoder)
	dst = encoder.EncodeAll(src, dst)
	f.encoders.Put(encoder)
	return dst
}
