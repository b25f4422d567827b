package dfs

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"iter"
	"slices"
)

// maxMessage is the longest message that a server may send.
const maxMessage = 16 << 20

var errMalformed = errors.New("the answer is not in Hadoop's protocol")

// message is an encoded protocol buffer. The client uses a few fields of a few
// messages, and passes the rest on as it got them, so it needs no generated code.
type message []byte

// The wire types.
const (
	wireVarint  = 0
	wireFixed64 = 1
	wireBytes   = 2
	wireFixed32 = 5
)

func (m message) tag(field, wire int) message { return binary.AppendUvarint(m, uint64(field<<3|wire)) }

func (m message) putUint(field int, v uint64) message {
	return binary.AppendUvarint(m.tag(field, wireVarint), v)
}

func (m message) putSigned(field int, v int64) message {
	return binary.AppendVarint(m.tag(field, wireVarint), v)
}

func (m message) putBytes(field int, p []byte) message { return delimit(m.tag(field, wireBytes), p) }

func (m message) putText(field int, s string) message { return m.putBytes(field, []byte(s)) }

// delimit appends a length and p.
func delimit(dst, p []byte) []byte { return append(binary.AppendUvarint(dst, uint64(len(p))), p...) }

// undelimit takes a length and that many bytes from p.
func undelimit(p []byte) (m message, rest []byte, ok bool) {
	size, n := binary.Uvarint(p)
	if n <= 0 || size > uint64(len(p)-n) {
		return nil, nil, false
	}
	end := n + int(size)
	return p[n:end:end], p[end:], true
}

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

// all yields each value of a field, as a number or as bytes. It ends at anything malformed.
func (m message) all(field int) iter.Seq2[uint64, message] {
	return func(yield func(uint64, message) bool) {
		for p, ok := m, true; len(p) > 0; {
			tag, n := binary.Uvarint(p)
			if n <= 0 {
				return
			}
			var (
				number uint64
				data   message
			)
			switch p = p[n:]; {
			case tag&7 == wireVarint:
				number, n = binary.Uvarint(p)
				p, ok = p[max(n, 0):], n > 0
			case tag&7 == wireBytes:
				data, p, ok = undelimit(p)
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

// uint returns a field's number, or 0 if it is absent.
func (m message) uint(field int) uint64 {
	for number := range m.all(field) {
		return number
	}
	return 0
}

// bytes returns a field's bytes, or nil if it is absent.
func (m message) bytes(field int) message {
	for _, data := range m.all(field) {
		return data
	}
	return nil
}

func (m message) text(field int) string { return string(m.bytes(field)) }
