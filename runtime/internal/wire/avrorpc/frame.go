package avrorpc

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
)

// A frame, as Avro's Netty transport writes it, is a serial number, a count of
// buffers, and each buffer after its length. The numbers are 32 bits, big-endian.
const (
	frameHeader = 12 // of a frame with one buffer
	maxBuffers  = 4 << 20
)

var errFrame = errors.New("not an Avro frame")

// BeginFrame starts a frame in dst, whose old contents are dropped.
func BeginFrame(dst []byte, serial uint32) []byte {
	return append(binary.BigEndian.AppendUint32(dst[:0], serial), 0, 0, 0, 1, 0, 0, 0, 0)
}

// EndFrame finishes a frame that BeginFrame started.
func EndFrame(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame[frameHeader-4:], uint32(len(frame)-frameHeader))
	return frame
}

// ReadFrame reads a frame. It calls buffer to read each buffer from r.
func ReadFrame(r *bufio.Reader, buffer func(size int64) error) (serial uint32, err error) {
	if serial, err = ReadUint32(r); err != nil {
		return 0, err
	}
	const tlsHello, zlibHeader = 0x1603, 0x78
	count, err := ReadUint32(r)
	switch {
	case count < 1<<16: // Real frames almost always are, and the openings below are not.
	case serial>>16 == tlsHello:
		return 0, fmt.Errorf("%w: the other end seems to use TLS", errFrame)
	case serial>>24 == zlibHeader:
		return 0, fmt.Errorf("%w: the other end seems to use compression-type = deflate", errFrame)
	case count > maxBuffers:
		return 0, errFrame
	}
	for ; count > 0 && err == nil; count-- {
		var size uint32
		if size, err = ReadUint32(r); err == nil {
			err = buffer(int64(size))
		}
	}
	return serial, err
}

// ReadUint32 reads a big-endian number.
func ReadUint32(r *bufio.Reader) (uint32, error) {
	p, err := r.Peek(4)
	if err != nil {
		return 0, err
	}
	_, _ = r.Discard(4)
	return binary.BigEndian.Uint32(p), nil
}
