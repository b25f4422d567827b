// Package snappy is Hadoop's Snappy codec.
package snappy

import (
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/flumec/flumec/runtime/feature/codec"
)

// Config describes .snappy files: raw Snappy in Hadoop's blocks, not in Snappy's frames.
//
//flumec:component codec snappy SnappyCodec org.apache.hadoop.io.compress.SnappyCodec
type Config struct{}

// New returns the snappy codec.
func New(Config) codec.Codec {
	return codec.Blocks{
		Is:    codec.Format{Class: "org.apache.hadoop.io.compress.SnappyCodec", Extension: ".snappy"},
		Limit: 218422, Compress: AppendRaw,
	}
}

// AppendRaw appends src as one raw block.
func AppendRaw(dst, src []byte) []byte {
	dst = slices.Grow(dst, s2.MaxEncodedLen(len(src)))
	return dst[:len(dst)+len(s2.EncodeSnappy(dst[len(dst):cap(dst)], src))]
}
