package protobuf

import (
	"encoding/binary"
	"errors"
)

// ErrDamaged says that a message is cut short or garbled, or that one of its fields
// has another type than the reader asked for.
var ErrDamaged = errors.New("a protobuf message is damaged")

// Undelimit takes a length, and a message of that many bytes, from the start of p.
func Undelimit(p []byte) (m Message, rest []byte, err error) {
	size, n := binary.Uvarint(p)
	if n <= 0 || size > uint64(len(p)-n) {
		return nil, nil, ErrDamaged
	}
	end := n + int(size)
	return p[n:end:end], p[end:], nil
}

// Scanner walks the fields of a message in their order. Damage ends the walk, so the
// caller must ask Err before it trusts what it has read. Bytes are never copied.
type Scanner struct {
	rest    []byte
	damaged bool

	// The present field. It has either a number or bytes.
	field  Field
	wire   uint64
	number uint64
	bytes  []byte
}

// Scan returns a scanner that stands before the first field of m.
func Scan(m Message) Scanner { return Scanner{rest: m} }

// Next moves to the next field, and reports whether there is a sound one.
func (s *Scanner) Next() bool {
	if len(s.rest) == 0 || s.damaged {
		return false
	}
	tag := s.takeVarint()
	number := tag >> wireBits
	if number == 0 || number > maxField {
		s.damaged = true
		return false
	}
	s.field = Field(number)
	s.wire = tag & (1<<wireBits - 1)
	s.number, s.bytes = 0, nil

	switch s.wire {
	case wireVarint:
		s.number = s.takeVarint()
	case wireBytes:
		s.bytes = s.take(s.takeVarint())
	case wireFixed32:
		if p := s.take(4); p != nil {
			s.number = uint64(binary.LittleEndian.Uint32(p))
		}
	case wireFixed64:
		if p := s.take(8); p != nil {
			s.number = binary.LittleEndian.Uint64(p)
		}
	default:
		s.damaged = true
	}
	return !s.damaged
}

func (s *Scanner) takeVarint() uint64 {
	v, n := binary.Uvarint(s.rest)
	if n <= 0 {
		s.damaged = true
		return 0
	}
	s.rest = s.rest[n:]
	return v
}

// take returns nil if there are fewer than n bytes.
func (s *Scanner) take(n uint64) []byte {
	if s.damaged || n > uint64(len(s.rest)) {
		s.damaged = true
		return nil
	}
	p := s.rest[:n:n]
	s.rest = s.rest[n:]
	return p
}

// Err returns ErrDamaged if the scanner has met damage, and otherwise nil.
func (s *Scanner) Err() error {
	if s.damaged {
		return ErrDamaged
	}
	return nil
}

// Left returns how many bytes follow the present field.
func (s *Scanner) Left() int { return len(s.rest) }

// Field returns the number of the present field.
func (s *Scanner) Field() Field { return s.field }

// Uint returns the present field as an unsigned number, a bool or an enum.
func (s *Scanner) Uint() uint64 {
	if s.wire != wireVarint {
		s.damaged = true
		return 0
	}
	return s.number
}

// Signed returns the present field as an sint32 or an sint64, whose lowest bit is the sign.
func (s *Scanner) Signed() int64 {
	zigzag := s.Uint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Fixed returns the present field as an sfixed32 or an sfixed64.
func (s *Scanner) Fixed() int64 {
	switch s.wire {
	case wireFixed32:
		return int64(int32(s.number))
	case wireFixed64:
		return int64(s.number)
	}
	s.damaged = true
	return 0
}

// Bytes returns the present field as bytes, a string or an encoded message.
func (s *Scanner) Bytes() []byte {
	if s.wire != wireBytes {
		s.damaged = true
	}
	return s.bytes
}
