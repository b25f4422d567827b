package records

import "encoding/binary"

// cursor reads fields. Once it has failed, what it returns means nothing.
type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) varint() int64 {
	// Most are a single byte.
	if len(c.rest) > 0 && c.rest[0] < 0x80 {
		zigzag := int64(c.rest[0])
		c.rest = c.rest[1:]
		return zigzag>>1 ^ -(zigzag & 1)
	}
	value, size := binary.Varint(c.rest)
	if size <= 0 {
		c.failed = true
		return 0
	}
	c.rest = c.rest[size:]
	return value
}

// take returns nil for a negative size, which stands for null.
func (c *cursor) take(size int64) []byte {
	if size > int64(len(c.rest)) {
		c.failed = true
	}
	if size < 0 || c.failed {
		return nil
	}
	p := c.rest[:size:size]
	c.rest = c.rest[size:]
	return p
}

// field reads bytes after their length, which is a varint.
func (c *cursor) field() []byte { return c.take(c.varint()) }

// fixedField reads bytes after their length, which has four bytes.
func (c *cursor) fixedField() []byte {
	length := c.take(4)
	if length == nil {
		return nil
	}
	return c.take(int64(int32(binary.BigEndian.Uint32(length))))
}
