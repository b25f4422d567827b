// Package protobuf codes protocol buffers by field number.
//
// HDFS, HBase, ORC and Flume's file channel each need a few fields of a few messages,
// and pass the rest on as they got them. Generated code would bring reflection and a
// copy of every body, and add megabytes to an agent.
//
// A Message is built with its Put methods. Decode reads one by asking for its fields,
// and a Scanner reads them in their order without allocating. Both report damage.
package protobuf

import (
	"encoding/binary"
	"math/bits"
)

// Field is the number that a .proto file gives a field.
type Field int

// Message is an encoded protocol buffer. The Put methods append to it.
type Message []byte

// A field begins with a tag: its number, and then three bits for one of these wire types.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5

	wireBits = 3
	maxField = 1<<29 - 1
)

// Fixed32Tag returns the byte that begins a number of four bytes, for a field below 16.
func Fixed32Tag(field Field) byte { return byte(field<<wireBits | wireFixed32) }

// Fixed64Tag returns the byte that begins a number of eight bytes, for a field below 16.
func Fixed64Tag(field Field) byte { return byte(field<<wireBits | wireFixed64) }

func (m Message) putTag(field Field, wire uint64) Message {
	return binary.AppendUvarint(m, uint64(field)<<wireBits|wire)
}

// PutUint appends an unsigned number, or an enum.
func (m Message) PutUint(field Field, v uint64) Message {
	return binary.AppendUvarint(m.putTag(field, wireVarint), v)
}

// PutInt appends an int64.
func (m Message) PutInt(field Field, v int) Message { return m.PutUint(field, uint64(v)) }

// PutBool appends a bool.
func (m Message) PutBool(field Field, v bool) Message {
	if v {
		return m.PutUint(field, 1)
	}
	return m.PutUint(field, 0)
}

// PutSigned appends an sint32 or an sint64.
func (m Message) PutSigned(field Field, v int64) Message {
	return binary.AppendVarint(m.putTag(field, wireVarint), v)
}

// PutFixed32 appends a number of four bytes.
func (m Message) PutFixed32(field Field, v uint32) Message {
	return binary.LittleEndian.AppendUint32(m.putTag(field, wireFixed32), v)
}

// PutFixed64 appends a number of eight bytes.
func (m Message) PutFixed64(field Field, v uint64) Message {
	return binary.LittleEndian.AppendUint64(m.putTag(field, wireFixed64), v)
}

// PutHead begins a field whose n bytes the caller appends.
func (m Message) PutHead(field Field, n int) Message {
	return binary.AppendUvarint(m.putTag(field, wireBytes), uint64(n))
}

// PutBytes appends bytes, or a message.
func (m Message) PutBytes(field Field, p []byte) Message {
	return append(m.PutHead(field, len(p)), p...)
}

// PutText appends a string.
func (m Message) PutText(field Field, s string) Message {
	return append(m.PutHead(field, len(s)), s...)
}

// UintSize returns how much PutUint appends for a field below 16.
func UintSize(v uint64) int {
	const tagSize, bitsPerByte = 1, 7
	return tagSize + (bits.Len64(v|1)+bitsPerByte-1)/bitsPerByte
}

// BytesSize returns how much PutBytes appends for a field below 16.
func BytesSize(n int) int { return UintSize(uint64(n)) + n }

// Delimit appends the length of p, and p.
func Delimit(dst, p []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(p)))
	return append(dst, p...)
}
