// Package codec defines Hadoop's compression formats. Each is a package of its
// own, so that an agent links only those that its file names.
package codec

import (
	"encoding/binary"
	"io"
	"slices"
	"sync"
)

// Codec is a compression format. A stream is its header, any number of pieces,
// and its trailer.
type Codec interface {
	Format() Format
	// Append appends src as one piece, which depends on no other. It is safe for
	// concurrent use.
	Append(dst, src []byte) []byte
}

// Format is what tells a reader which codec to use.
type Format struct {
	Class           string // Hadoop's
	Extension       string
	Header, Trailer string
	// Bare is the same compression with no header and no trailer, if this has them.
	Bare Codec
}

// Compressor is the writer of a streaming library.
type Compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// Streams makes each piece a whole stream. Compressors are large, so they are
// shared by all files.
type Streams struct {
	Is  Format
	New func() Compressor

	idle sync.Pool
}

type stream struct {
	compressor Compressor
	out        []byte
}

func (s *stream) Write(p []byte) (int, error) {
	s.out = append(s.out, p...)
	return len(p), nil
}

// Format implements Codec.
func (c *Streams) Format() Format { return c.Is }

// Append implements Codec.
func (c *Streams) Append(dst, src []byte) []byte {
	s, ok := c.idle.Get().(*stream)
	if !ok {
		s = &stream{compressor: c.New()}
	}
	s.out = dst
	s.compressor.Reset(s)
	Must(s.compressor.Write(src))
	Must(0, s.compressor.Close())
	dst, s.out = s.out, nil
	c.idle.Put(s)
	return dst
}

// Must returns v. Compressing to memory with fixed options fails only by a bug,
// and then no output may be trusted.
func Must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// Blocks is Hadoop's framing of a raw format: the plain length, the compressed
// length, and the data.
type Blocks struct {
	Is Format
	// Limit is the most plain bytes in a block, which must fit a reader's 256 KiB
	// buffer even if it does not shrink.
	Limit int
	// Compress appends one raw block.
	Compress func(dst, src []byte) []byte
}

// Format implements Codec.
func (c Blocks) Format() Format { return c.Is }

// Append implements Codec.
func (c Blocks) Append(dst, src []byte) []byte {
	for block := range slices.Chunk(src, c.Limit) {
		dst = append(binary.BigEndian.AppendUint32(dst, uint32(len(block))), 0, 0, 0, 0)
		start := len(dst)
		dst = c.Compress(dst, block)
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	return dst
}
