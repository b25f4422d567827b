package dfs

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// maxMessage is the longest message that a server may send.
const maxMessage = 16 << 20

var errMalformed = errors.New("the answer is not in Hadoop's protocol")

type message = protobuf.Message

// readDelimited reads a length and that many bytes, into spare if they fit.
func readDelimited(r *bufio.Reader, spare []byte) (message, error) {
	size, err := binary.ReadUvarint(r)
	if err != nil {
		return nil, err
	}
	return readSized(r, size, spare)
}

// readFrame reads a length of four bytes, and that many bytes.
func readFrame(r io.Reader) ([]byte, error) {
	var size [4]byte
	if _, err := io.ReadFull(r, size[:]); err != nil {
		return nil, err
	}
	return readSized(r, uint64(binary.BigEndian.Uint32(size[:])), nil)
}

func readSized(r io.Reader, size uint64, spare []byte) ([]byte, error) {
	if size > maxMessage {
		return nil, errMalformed
	}
	spare = slices.Grow(spare[:0], int(size))[:size]
	_, err := io.ReadFull(r, spare)
	return spare, err
}
