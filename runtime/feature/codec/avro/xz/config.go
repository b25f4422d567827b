// Package xz is Avro's xz codec.
package xz

import (
	"bytes"

	"github.com/ulikunitz/xz"

	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/feature/codec/avro"
)

// Config describes blocks that are xz streams.
//
//flumec:component avrocodec xz
type Config struct{}

// New returns the xz codec.
func New(Config) avro.Codec {
	return avro.Named("xz", func(dst, src []byte) []byte {
		out := bytes.NewBuffer(dst)
		w := codec.Must(xz.WriterConfig{DictCap: 1 << 20}.NewWriter(out))
		codec.Must(w.Write(src))
		codec.Must(0, w.Close())
		return out.Bytes()
	})
}
