// Package lzop is the codec of the lzop program's files.
package lzop

import (
	"encoding/binary"
	"hash/adler32"
	"slices"

	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/feature/codec/lzo"
)

// Config describes .lzo files, which the lzop program reads. No index is made.
//
//flumec:component codec lzop LzopCodec com.hadoop.compression.lzo.LzopCodec io.airlift.compress.lzo.LzopCodec
type Config struct{}

const (
	magic  = "\x89LZO\x00\r\n\x1a\n"
	fields = "\x10\x10\x20\x60\x09\x40" + // the versions of lzop, of its library, and that a reader needs
		"\x01\x05" + // LZO1X-1, level 5
		"\x00\x00\x00\x00" + // no flags, so blocks have no checksums
		"\x00\x00\x81\xa4" + // the mode
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00" // no time and no name
)

type blocks struct{}

// New returns the lzop codec.
func New(Config) codec.Codec { return blocks{} }

func (blocks) Format() codec.Format {
	return codec.Format{
		Class: "com.hadoop.compression.lzo.LzopCodec", Extension: ".lzo",
		Header:  string(binary.BigEndian.AppendUint32([]byte(magic+fields), adler32.Checksum([]byte(fields)))),
		Trailer: "\x00\x00\x00\x00",
		Bare:    lzo.New(lzo.Config{}),
	}
}

func (blocks) Append(dst, src []byte) []byte {
	return codec.Blocks{Limit: lzo.Limit, Compress: compress}.Append(dst, src)
}

// compress stores what does not shrink. Readers tell by the equal lengths.
func compress(dst, src []byte) []byte {
	out := lzo.AppendRaw(slices.Grow(dst, len(src)), src)
	if len(out)-len(dst) >= len(src) {
		return append(out[:len(dst)], src...)
	}
	return out
}
