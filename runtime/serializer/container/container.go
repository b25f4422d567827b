// Package container writes Avro container files for the serializers that make them.
package container

import (
	"crypto/rand"
	"encoding/binary"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/codec/avro"
	"github.com/flumec/flumec/runtime/internal/budget/scratch"
	"github.com/flumec/flumec/runtime/internal/wire/avroevent"
)

// Options holds the keys that every Avro serializer has.
type Options struct {
	// The size at which a block ends, before compression. Each commit ends one too.
	SyncInterval int `key:"syncIntervalBytes" default:"2048000" unit:"bytes" min:"32" max:"1073741824"`
	// How blocks are compressed.
	Codec avro.Codec `key:"compressionCodec" kind:"avrocodec" default:"null" none:"null"`
}

// Writer produces one file.
type Writer struct {
	Options
	// Schema must be set before the first record.
	Schema string

	begun  bool
	marker [16]byte
	block  *scratch.Buffer // nil if count is 0
	count  int64
}

// Add adds the record that encode appends, and appends to dst what is complete.
func (w *Writer) Add(dst []byte, e *event.Event, encode func([]byte, *event.Event) []byte) []byte {
	if w.block == nil {
		w.block = scratch.Get()
	}
	w.block.B = encode(w.block.B, e)
	if w.count++; len(w.block.B) >= w.SyncInterval {
		return w.Flush(dst)
	}
	return dst
}

// Flush appends the block that has begun, if any.
func (w *Writer) Flush(dst []byte) []byte {
	if w.block == nil {
		return dst
	}
	if !w.begun {
		dst = w.begin(dst)
	}
	data := w.block.B
	if w.Codec != nil {
		packed := scratch.Get()
		defer packed.Release()
		packed.B = w.Codec.Append(packed.B, data)
		data = packed.B
	}
	dst = append(avroevent.AppendBody(binary.AppendVarint(dst, w.count), data), w.marker[:]...)
	w.block.Release()
	w.block, w.count = nil, 0
	return dst
}

// Terminator implements serializer.Terminated. The marker ends the header and every block.
func (w *Writer) Terminator() string { return string(w.marker[:]) }

func (w *Writer) begin(dst []byte) []byte {
	w.begun = true
	_, _ = rand.Read(w.marker[:]) // It never fails.
	codec := "null"
	if w.Codec != nil {
		codec = w.Codec.Name()
	}
	metadata := []event.Header{{Name: "avro.schema", Value: []byte(w.Schema)}, {Name: "avro.codec", Value: []byte(codec)}}
	return append(avroevent.AppendHeaders(append(dst, "Obj\x01"...), metadata), w.marker[:]...)
}
