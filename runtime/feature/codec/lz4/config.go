// Package lz4 is Hadoop's LZ4 codec.
package lz4

import (
	"slices"

	"github.com/pierrec/lz4/v4"

	"github.com/flumec/flumec/runtime/feature/codec"
)

// Config describes .lz4 files: raw LZ4 in Hadoop's blocks, not in LZ4's frames.
//
//flumec:component codec lz4 Lz4Codec org.apache.hadoop.io.compress.Lz4Codec
type Config struct{}

// New returns the lz4 codec.
func New(Config) codec.Codec {
	return codec.Blocks{
		Is:    codec.Format{Class: "org.apache.hadoop.io.compress.Lz4Codec", Extension: ".lz4"},
		Limit: 254 << 10, Compress: compress,
	}
}

func compress(dst, src []byte) []byte {
	dst = slices.Grow(dst, lz4.CompressBlockBound(len(src)))
	return dst[:len(dst)+codec.Must(lz4.CompressBlock(src, dst[len(dst):cap(dst)], nil))]
}
