package dfs

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
)

const (
	// maxMessage is the longest message that a server may send.
	maxMessage      = 16 << 20
	frameLengthSize = 4
)

// readDelimited reads a varint and that many bytes, into spare if they fit.
func readDelimited(r *bufio.Reader, spare []byte) (message, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	return readSized(r, size, spare)
}

// readFrame reads a length of four bytes, and that many bytes.
func readFrame(r io.Reader) ([]byte, error) {
	var size [frameLengthSize]byte
	if _, err := io.ReadFull(r, size[:]); err != nil {
		return nil, err
	}
	return readSized(r, uint64(binary.BigEndian.Uint32(size[:])), nil)
}

func readSized(r io.Reader, size uint64, spare []byte) ([]byte, error) {
	if size > maxMessage {
		return nil, errMalformed
	}
	data := slices.Grow(spare[:0], int(size))[:size]
	_, err := io.ReadFull(r, data)
	return data, err
}

// messageStream reads the messages that next returns as one stream of bytes.
type messageStream struct {
	next func() ([]byte, error)
	rest []byte
}

func (s *messageStream) Read(p []byte) (n int, err error) {
	for len(s.rest) == 0 {
		s.rest, err = s.next()
		if err != nil {
			return 0, err
		}
	}
	n = copy(p, s.rest)
	s.rest = s.rest[n:]
	return n, nil
}

// closeOnCancel interrupts any read or write if ctx ends before stop is called.
// Stop reports whether it came first.
func closeOnCancel(ctx context.Context, socket net.Conn) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = socket.Close() })
}
