package deflate

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"slices"

	"github.com/klauspost/compress/zlib"

	"github.com/flumec/flumec/runtime/feature/rpc"
)

// Each direction is one zlib stream that never ends, flushed after each write.
type compression struct{ level int }

// New returns deflate compression.
func New(c Config) rpc.Compression { return compression{c.Level} }

func (c compression) Sender(inner net.Conn) net.Conn {
	s := &sender{inflating: inflating{Conn: inner}, buffer: bufio.NewWriterSize(inner, 64<<10)}
	s.deflater, s.err = zlib.NewWriterLevel(s.buffer, c.level)
	return s
}

func (compression) Receiver(inner net.Conn) net.Conn {
	return &receiver{inflating: inflating{Conn: inner}}
}

type inflating struct {
	net.Conn
	inflater io.Reader
}

func (c *inflating) Read(p []byte) (int, error) {
	if c.inflater == nil { // Not sooner, since it waits for the peer's first bytes.
		inflater, err := zlib.NewReader(c.Conn)
		if errors.Is(err, zlib.ErrHeader) {
			return 0, fmt.Errorf("the other end does not use compression-type = deflate: %w", err)
		} else if err != nil {
			return 0, err
		}
		c.inflater = inflater
	}
	return c.inflater.Read(p)
}

type sender struct {
	inflating
	buffer   *bufio.Writer
	deflater *zlib.Writer
	err      error
}

func (s *sender) Write(p []byte) (n int, err error) {
	if s.err != nil {
		return 0, s.err
	}
	if n, err = s.deflater.Write(p); err == nil {
		err = s.deflater.Flush()
	}
	if err == nil {
		err = s.buffer.Flush()
	}
	return n, err
}

// receiver writes stored blocks. A reply is some twenty bytes, and a compressor
// would cost each connection most of a megabyte.
type receiver struct {
	inflating
	begun bool
}

func (r *receiver) Write(p []byte) (int, error) {
	out := make([]byte, 0, len(p)+12)
	if !r.begun {
		r.begun, out = true, append(out, 0x78, 0x9c)
	}
	for block := range slices.Chunk(p, math.MaxUint16) {
		out = append(appendBlockHeader(out, len(block)), block...)
	}
	if _, err := r.Conn.Write(appendBlockHeader(out, 0)); err != nil { // An empty block is a flush.
		return 0, err
	}
	return len(p), nil
}

func appendBlockHeader(dst []byte, size int) []byte {
	return binary.LittleEndian.AppendUint16(binary.LittleEndian.AppendUint16(append(dst, 0), uint16(size)), ^uint16(size))
}
