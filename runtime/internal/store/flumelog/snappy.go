package flumelog

import (
	"bytes"
	"encoding/binary"
	"errors"
)

var errSnappy = errors.New("its compression is damaged")

// unsnappy expands a compressed backup, which is a stream of snappy-java: a
// header, then Snappy blocks that follow their lengths. A library for this would
// cost every agent with a file channel its offline build.
func unsnappy(data []byte) (plain []byte, err error) {
	const headerSize = 16
	if len(data) < headerSize || !bytes.HasPrefix(data, []byte("\x82SNAPPY\x00")) {
		return nil, errSnappy
	}
	for stream := (cursor{rest: data[headerSize:]}); len(stream.rest) > 0; {
		length := stream.take(4)
		if stream.short {
			return nil, errSnappy
		}
		block := stream.take(uint64(binary.BigEndian.Uint32(length)))
		plain, err = appendBlock(plain, block)
		if err != nil {
			return nil, err
		}
	}
	return plain, nil
}

// A block is its expanded size, and then elements. The lowest two bits of an element
// say whether it is a literal, or in how many bytes it says where to copy from.
const (
	elementLiteral = iota
	elementCopy1
	elementCopy2
	elementCopy4

	// maxShortLiteral is the longest whose length fits in its first byte.
	maxShortLiteral = 60
)

func appendBlock(dst, block []byte) ([]byte, error) {
	size, n := binary.Uvarint(block)
	if n <= 0 {
		return nil, errSnappy
	}
	start := len(dst)
	in := cursor{rest: block[n:]}
	for len(in.rest) > 0 && !in.short {
		tag := in.number(1)
		length := tag>>2 + 1
		var back uint64
		switch tag & 3 {
		case elementLiteral:
			if length > maxShortLiteral {
				length = in.number(length-maxShortLiteral) + 1
			}
			dst = append(dst, in.take(length)...)
			continue
		case elementCopy1:
			length = tag>>2&7 + 4
			back = tag>>5<<8 | in.number(1)
		case elementCopy2:
			back = in.number(2)
		case elementCopy4:
			back = in.number(4)
		}
		if back == 0 || back > uint64(len(dst)-start) {
			return nil, errSnappy
		}
		for range length {
			dst = append(dst, dst[len(dst)-int(back)])
		}
	}
	if in.short || uint64(len(dst)-start) != size {
		return nil, errSnappy
	}
	return dst, nil
}

// cursor takes bytes from the front of a slice.
type cursor struct {
	rest  []byte
	short bool // More was asked for than was left.
}

func (c *cursor) take(n uint64) []byte {
	if c.short || n > uint64(len(c.rest)) {
		c.short = true
		return nil
	}
	p := c.rest[:n]
	c.rest = c.rest[n:]
	return p
}

// number takes a little-endian number of this many bytes.
func (c *cursor) number(size uint64) (n uint64) {
	for i, b := range c.take(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}
