package flumelog

import "encoding/binary"

// The protobuf wire types that Flume's messages use.
const (
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5
)

// message walks the fields of a protobuf message.
type message struct {
	rest []byte
	bad  bool

	field  uint64 // the number of the present field
	number int64  // its value, if that is a number
	bytes  []byte // or else this
}

// delimited returns the message at the start of p, which follows its length.
func delimited(p []byte) message {
	m := message{rest: p}
	m.rest = m.take(m.varint())
	return m
}

// next moves to the next field, and reports whether there is one.
func (m *message) next() bool {
	if len(m.rest) == 0 || m.bad {
		return false
	}
	tag := m.varint()
	m.field, m.number, m.bytes = tag>>3, 0, nil
	switch tag & 7 {
	case wireFixed64:
		if p := m.take(8); !m.bad {
			m.number = int64(binary.LittleEndian.Uint64(p))
		}
	case wireFixed32:
		if p := m.take(4); !m.bad {
			m.number = int64(int32(binary.LittleEndian.Uint32(p)))
		}
	case wireBytes:
		m.bytes = m.take(m.varint())
	default:
		m.bad = true
	}
	return !m.bad
}

func (m *message) varint() uint64 {
	v, n := binary.Uvarint(m.rest)
	if n <= 0 {
		m.bad = true
		return 0
	}
	m.rest = m.rest[n:]
	return v
}

func (m *message) take(n uint64) []byte {
	if m.bad || n > uint64(len(m.rest)) {
		m.bad = true
		return nil
	}
	p := m.rest[:n:n]
	m.rest = m.rest[n:]
	return p
}
