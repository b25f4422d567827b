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
	for m := (message{rest: data[headerSize:]}); len(m.rest) > 0; {
		length := m.take(4)
		if m.bad {
			return nil, errSnappy
		}
		if plain, err = appendBlock(plain, m.take(uint64(binary.BigEndian.Uint32(length)))); err != nil {
			return nil, err
		}
	}
	return plain, nil
}

func appendBlock(dst, block []byte) ([]byte, error) {
	m := message{rest: block}
	number := func(size uint64) (n uint64) {
		for i, b := range m.take(size) {
			n |= uint64(b) << (8 * i)
		}
		return n
	}
	start, size := len(dst), m.varint()
	for len(m.rest) > 0 && !m.bad {
		tag := number(1)
		length, back := tag>>2+1, uint64(0)
		switch tag & 3 {
		case 0:
			if length > 60 {
				length = number(length-60) + 1
			}
			dst = append(dst, m.take(length)...)
			continue
		case 1:
			length, back = tag>>2&7+4, tag>>5<<8|number(1)
		case 2:
			back = number(2)
		case 3:
			back = number(4)
		}
		if back == 0 || back > uint64(len(dst)-start) {
			return nil, errSnappy
		}
		for range length {
			dst = append(dst, dst[len(dst)-int(back)])
		}
	}
	if m.bad || uint64(len(dst)-start) != size {
		return nil, errSnappy
	}
	return dst, nil
}
