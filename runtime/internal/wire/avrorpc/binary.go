package avrorpc

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed reports bytes that are not the Avro data that was due.
var ErrMalformed = errors.New("malformed Avro data")

// Reader reads Avro's binary encoding. After an error it returns zeros.
type Reader struct {
	Rest []byte
	Err  error
}

// Fail makes err the reader's error, unless it has one. Nil is no failure.
func (r *Reader) Fail(err error) {
	if err != nil && r.Err == nil {
		r.Rest, r.Err = nil, err
	}
}

// Long reads an int, a long, or the index of an enum or a union.
func (r *Reader) Long() int64 {
	value, n := binary.Varint(r.Rest)
	if n <= 0 {
		r.Fail(ErrMalformed)
		return 0
	}
	r.Rest = r.Rest[n:]
	return value
}

// Fixed reads n bytes.
func (r *Reader) Fixed(n int64) (p []byte) {
	if n < 0 || n > int64(len(r.Rest)) {
		r.Fail(ErrMalformed)
		return nil
	}
	p, r.Rest = r.Rest[:n:n], r.Rest[n:]
	return p
}

// Bytes reads bytes or a string.
func (r *Reader) Bytes() []byte { return r.Fixed(r.Long()) }

// Each calls item for each item of an array or a map, until there is an error.
// An item takes at least a byte.
func (r *Reader) Each(item func()) {
	for count := r.Long(); count != 0; count = r.Long() {
		if count < 0 {
			count = -count
			r.Long() // the block's size in bytes
		}
		if uint64(count) > uint64(len(r.Rest)) {
			r.Fail(ErrMalformed)
		}
		for ; count > 0 && r.Err == nil; count-- {
			item()
		}
	}
}

// present reads the index of a union of null and another type.
func (r *Reader) present() bool {
	index := r.Long()
	if index != 0 && index != 1 {
		r.Fail(ErrMalformed)
	}
	return index == 1
}

func (r *Reader) skipMetadata() { r.Each(func() { r.Bytes(); r.Bytes() }) }

func appendString(dst []byte, s string) []byte {
	return append(binary.AppendVarint(dst, int64(len(s))), s...)
}
