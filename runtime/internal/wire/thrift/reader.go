// Package thrift is Apache Thrift's binary and compact protocols, as far as
// Flume and Scribe use them.
package thrift

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// Type is a type on the wire, numbered as in the binary protocol.
type Type byte

// The types.
const (
	Stop   Type = 0
	Bool   Type = 2
	Byte   Type = 3
	Double Type = 4
	I16    Type = 6
	I32    Type = 8
	I64    Type = 10
	String Type = 11
	Struct Type = 12
	Map    Type = 13
	Set    Type = 14
	List   Type = 15
	UUID   Type = 16

	// flag is a compact boolean field, whose value is in its tag.
	flag Type = 254
	bad  Type = 255
)

// compactTypes are the types by their numbers in the compact protocol.
var compactTypes = [16]Type{Stop, Bool, Bool, Byte, I16, I32, I64, Double, String, List, Set, Map, Struct, UUID, bad, bad}

// Kind is the kind of a message.
type Kind byte

// The kinds.
const (
	Call Kind = iota + 1
	Reply
	Exception
	Oneway
)

const (
	compactID     = 0x82
	binaryVersion = 0x8001
	maxDepth      = 64
	maxName       = 256
	// The size of a compact list is in its tag, unless that says longList.
	longList = 15
)

// Errors of a Reader.
var (
	ErrMalformed = errors.New("malformed Thrift data")
	ErrTooDeep   = fmt.Errorf("the Thrift data is nested more than %d deep", maxDepth)
)

// Header is the start of a message.
type Header struct {
	Name   []byte
	Kind   Kind
	Serial int32
}

// Reader reads one message, in the protocol that its first byte shows. After an
// error it returns zeros. The bytes that it returns are not copies.
type Reader struct {
	Rest []byte
	// More, if set, supplies the next n bytes in place of Rest.
	More func(n int64) ([]byte, error)
	Err  error

	compact bool
	zeros   [8]byte
}

// Fail makes err the reader's error, unless it has one. Nil is no failure.
func (r *Reader) Fail(err error) {
	if err != nil && r.Err == nil {
		r.Rest, r.More, r.Err = nil, nil, err
	}
}

func (r *Reader) take(n int64) (p []byte) {
	switch {
	case n >= 0 && n <= int64(len(r.Rest)):
		p, r.Rest = r.Rest[:n:n], r.Rest[n:]
	case n > 0 && r.More != nil:
		var err error
		p, err = r.More(n)
		r.Fail(err)
	default:
		r.Fail(ErrMalformed)
	}
	return p
}

// fixed returns exactly n bytes, at most eight.
func (r *Reader) fixed(n int64) []byte {
	if p := r.take(n); r.Err == nil {
		return p
	}
	return r.zeros[:n]
}

func (r *Reader) varint() (value uint64) {
	for shift := 0; shift < 64; shift += 7 {
		c := r.fixed(1)[0]
		value |= uint64(c&0x7f) << shift
		if c < 0x80 {
			return value
		}
	}
	r.Fail(ErrMalformed)
	return 0
}

// Int reads an I16, an I32 or an I64.
func (r *Reader) Int(t Type) int64 {
	switch {
	case r.compact:
		u := r.varint()
		return int64(u>>1) ^ -int64(u&1)
	case t == I16:
		return int64(int16(binary.BigEndian.Uint16(r.fixed(2))))
	case t == I32:
		return int64(int32(binary.BigEndian.Uint32(r.fixed(4))))
	}
	return int64(binary.BigEndian.Uint64(r.fixed(8)))
}

func (r *Reader) size() (n int64) {
	if r.compact {
		n = int64(r.varint())
	} else {
		n = r.Int(I32)
	}
	if n < 0 {
		r.Fail(ErrMalformed)
		return 0
	}
	return n
}

// Bytes reads a String.
func (r *Reader) Bytes() []byte { return r.take(r.size()) }

// Header reads the start of a message.
func (r *Reader) Header() (h Header) {
	first := r.fixed(2)
	r.compact = first[0] == compactID
	if r.compact {
		h.Kind, h.Serial = Kind(first[1]>>5), int32(r.varint())
		h.Name = r.name(r.size())
		return h
	}
	switch high, low := binary.BigEndian.Uint16(first), binary.BigEndian.Uint16(r.fixed(2)); high {
	case binaryVersion:
		h.Kind, h.Name = Kind(low), r.name(r.size())
	case 0: // The oldest form has no version.
		h.Name = r.name(int64(low))
		h.Kind = Kind(r.fixed(1)[0])
	default:
		r.Fail(ErrMalformed)
	}
	h.Serial = int32(r.Int(I32))
	return h
}

func (r *Reader) name(size int64) []byte {
	if size > maxName {
		r.Fail(ErrMalformed)
	}
	return r.take(size)
}

// Field is the tag of a struct's field. Use a zero one to begin each struct.
type Field struct {
	ID   int16
	Type Type
}

// Next reads the tag that follows f, and reports false at the end of the struct.
func (r *Reader) Next(f *Field) bool {
	tag := r.fixed(1)[0]
	if tag == 0 {
		return false
	}
	f.Type = Type(tag)
	if r.compact {
		f.Type = compactTypes[tag&15]
		if f.Type == Bool {
			f.Type = flag
		}
	}
	if r.compact && tag>>4 > 0 {
		f.ID += int16(tag >> 4)
	} else {
		f.ID = int16(r.Int(I16))
	}
	return r.Err == nil
}

func (r *Reader) listHeader() (item Type, n int64) {
	tag := r.fixed(1)[0]
	if !r.compact {
		return Type(tag), r.size()
	}
	n = int64(tag >> 4)
	if n == longList {
		n = r.size()
	}
	return compactTypes[tag&15], n
}

func (r *Reader) mapHeader() (key, value Type, n int64) {
	if !r.compact {
		types := r.fixed(2)
		return Type(types[0]), Type(types[1]), r.size()
	}
	n = r.size()
	if n > 0 {
		tag := r.fixed(1)[0]
		key, value = compactTypes[tag>>4], compactTypes[tag&15]
	}
	return key, value, n
}

// Structs reads a List of structs, each of which item must read.
func (r *Reader) Structs(item func()) {
	t, n := r.listHeader()
	if n > 0 && t != Struct {
		r.Fail(ErrMalformed)
	}
	for ; n > 0 && r.Err == nil; n-- {
		item()
	}
}

// Pairs reads a Map of strings to strings.
func (r *Reader) Pairs(pair func(key, value []byte) error) {
	key, value, n := r.mapHeader()
	if n > 0 && (key != String || value != String) {
		r.Fail(ErrMalformed)
	}
	for ; n > 0 && r.Err == nil; n-- {
		r.Fail(pair(r.Bytes(), r.Bytes()))
	}
}

// Skip passes over a value.
func (r *Reader) Skip(t Type) { r.skip(t, maxDepth) }

func (r *Reader) skip(t Type, depth int) {
	if depth == 0 {
		r.Fail(ErrTooDeep)
		return
	}
	switch t {
	case Bool, Byte:
		r.take(1)
	case Double:
		r.take(8)
	case UUID:
		r.take(16)
	case I16, I32, I64:
		r.Int(t)
	case String:
		r.Bytes()
	case Struct:
		var f Field
		for r.Next(&f) {
			r.skip(f.Type, depth-1)
		}
	case Map:
		for key, value, n := r.mapHeader(); n > 0 && r.Err == nil; n-- {
			r.skip(key, depth-1)
			r.skip(value, depth-1)
		}
	case Set, List:
		for item, n := r.listHeader(); n > 0 && r.Err == nil; n-- {
			r.skip(item, depth-1)
		}
	default:
		if t != flag || !r.compact {
			r.Fail(ErrMalformed)
		}
	}
}
