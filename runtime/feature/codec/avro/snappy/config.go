// Package snappy is Avro's snappy codec.
package snappy

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/flumec/flumec/runtime/feature/codec/avro"
	"github.com/flumec/flumec/runtime/feature/codec/snappy"
)

// Config describes blocks of raw Snappy, each with a CRC-32.
//
//flumec:component avrocodec snappy
type Config struct{}

// New returns the snappy codec.
func New(Config) avro.Codec {
	return avro.Named("snappy", func(dst, src []byte) []byte {
		return binary.BigEndian.AppendUint32(snappy.AppendRaw(dst, src), crc32.ChecksumIEEE(src))
	})
}
