// Package protobuf codes protocol buffers by field number.
//
// HDFS, HBase and ORC each need a few fields of a few messages, and pass the
// rest on as they got them. Generated code would bring reflection and a copy of
// every body, and add megabytes to an agent.
package protobuf

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// Message is an encoded protocol buffer. The Put methods append to it. Reading
// ends where it is damaged, so what follows counts as absent.
type Message []byte

// The wire types.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5
)

func (m Message) tag(field, wire int) Message { return binary.AppendUvarint(m, uint64(field<<3|wire)) }

// PutUint appends a number.
func (m Message) PutUint(field int, v uint64) Message {
	return binary.AppendUvarint(m.tag(field, wireVarint), v)
}

// PutInt appends an int64.
func (m Message) PutInt(field, v int) Message { return m.PutUint(field, uint64(v)) }

// PutSigned appends an sint64.
func (m Message) PutSigned(field int, v int64) Message {
	return binary.AppendVarint(m.tag(field, wireVarint), v)
}

// PutFixed32 appends a number of four bytes.
func (m Message) PutFixed32(field int, v uint32) Message {
	return binary.LittleEndian.AppendUint32(m.tag(field, wireFixed32), v)
}

// PutFixed64 appends a number of eight bytes.
func (m Message) PutFixed64(field int, v uint64) Message {
	return binary.LittleEndian.AppendUint64(m.tag(field, wireFixed64), v)
}

// PutHead begins a field whose n bytes the caller appends.
func (m Message) PutHead(field, n int) Message {
	return binary.AppendUvarint(m.tag(field, wireBytes), uint64(n))
}

// PutBytes appends bytes, or a message.
func (m Message) PutBytes(field int, p []byte) Message { return append(m.PutHead(field, len(p)), p...) }

// PutText appends a string.
func (m Message) PutText(field int, s string) Message { return append(m.PutHead(field, len(s)), s...) }

// IntSize returns how much PutInt appends for a field below 16.
func IntSize(v int) int { return 1 + (bits.Len(uint(v)|1)+6)/7 }

// BytesSize returns how much PutBytes appends for a field below 16.
func BytesSize(n int) int { return IntSize(n) + n }

// Delimit appends a length and p.
func Delimit(dst, p []byte) []byte { return append(binary.AppendUvarint(dst, uint64(len(p))), p...) }

// Undelimit takes a length and that many bytes from p.
func Undelimit(p []byte) (m Message, rest []byte, ok bool) {
	size, n := binary.Uvarint(p)
	if n <= 0 || size > uint64(len(p)-n) {
		return nil, nil, false
	}
	end := n + int(size)
	return p[n:end:end], p[end:], true
}

// All yields each value of a field, as a number or as bytes.
func (m Message) All(field int) iter.Seq2[uint64, Message] {
	return func(yield func(uint64, Message) bool) {
		for p, ok := m, true; len(p) > 0; {
			tag, n := binary.Uvarint(p)
			if n <= 0 {
				return
			}
			var (
				number uint64
				data   Message
			)
			switch p = p[n:]; {
			case tag&7 == wireVarint:
				number, n = binary.Uvarint(p)
				p, ok = p[max(n, 0):], n > 0
			case tag&7 == wireBytes:
				data, p, ok = Undelimit(p)
			case tag&7 == wireFixed64 && len(p) >= 8:
				number, p = binary.LittleEndian.Uint64(p), p[8:]
			case tag&7 == wireFixed32 && len(p) >= 4:
				number, p = uint64(binary.LittleEndian.Uint32(p)), p[4:]
			default:
				return
			}
			if !ok || tag>>3 == uint64(field) && !yield(number, data) {
				return
			}
		}
	}
}

// Uint returns a field's number, or 0 if it is absent.
func (m Message) Uint(field int) uint64 {
	for number := range m.All(field) {
		return number
	}
	return 0
}

// Bytes returns a field's bytes, or nil if it is absent.
func (m Message) Bytes(field int) Message {
	for _, data := range m.All(field) {
		return data
	}
	return nil
}

// Text returns a field's string.
func (m Message) Text(field int) string { return string(m.Bytes(field)) }
