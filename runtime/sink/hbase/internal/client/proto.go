package client

import (
	"encoding/binary"
	"iter"
	"math/bits"
)

// The few messages of HBase's that a writer needs are coded by hand, so that a
// put goes from the event to the request in one copy. Every field number is below 16.

func appendUint(dst []byte, field byte, v uint64) []byte {
	return binary.AppendUvarint(append(dst, field<<3), v)
}

// appendHead begins a field of n bytes.
func appendHead(dst []byte, field byte, n int) []byte {
	return binary.AppendUvarint(append(dst, field<<3|2), uint64(n))
}

func appendBytes[T string | []byte](dst []byte, field byte, v T) []byte {
	return append(appendHead(dst, field, len(v)), v...)
}

func uintSize(v int) int { return 1 + (bits.Len(uint(v)|1)+6)/7 }

func bytesSize(n int) int { return uintSize(n) + n }

// message is an encoded protocol buffer. Reading ends where it is damaged, so
// what follows counts as absent.
type message []byte

// cut splits off the message that has its length before it.
func (m message) cut() (first, rest message, ok bool) {
	size, n := binary.Uvarint(m)
	if n <= 0 || size > uint64(len(m)-n) {
		return nil, nil, false
	}
	return m[n:][:size], m[n:][size:], true
}

// all yields the content of each field with this number.
func (m message) all(field uint64) iter.Seq[message] {
	return func(yield func(message) bool) {
		for rest := m; len(rest) > 0; {
			tag, n := binary.Uvarint(rest)
			if n <= 0 {
				return
			}
			rest = rest[n:]
			size := 0
			switch tag & 7 {
			case 0:
				_, size = binary.Uvarint(rest)
			case 1:
				size = 8
			case 5:
				size = 4
			}
			var content message
			ok := size > 0 && size <= len(rest)
			if ok {
				content, rest = rest[:size], rest[size:]
			} else if tag&7 == 2 {
				content, rest, ok = rest.cut()
			}
			if !ok || tag>>3 == field && !yield(content) {
				return
			}
		}
	}
}

// get returns a field's content, or nil.
func (m message) get(field uint64) message {
	for content := range m.all(field) {
		return content
	}
	return nil
}

func (m message) uint(field uint64) uint64 {
	v, _ := binary.Uvarint(m.get(field))
	return v
}
