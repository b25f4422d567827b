// Package lzo is the codec of raw LZO1X in Hadoop's blocks.
package lzo

import "github.com/flumec/flumec/runtime/feature/codec"

// Limit is the most plain bytes in a block. Some readers have a buffer of only
// 64 KiB, which must also hold a block that grew.
const Limit = 61373

// Config describes .lzo_deflate files: raw LZO in Hadoop's blocks. Most users want lzop.
//
//flumec:component codec lzo LzoCodec com.hadoop.compression.lzo.LzoCodec org.apache.hadoop.io.compress.LzoCodec io.airlift.compress.lzo.LzoCodec
type Config struct{}

// New returns the lzo codec.
func New(Config) codec.Codec {
	return codec.Blocks{
		Is:    codec.Format{Class: "com.hadoop.compression.lzo.LzoCodec", Extension: ".lzo_deflate"},
		Limit: Limit, Compress: AppendRaw,
	}
}
