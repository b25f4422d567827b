package records

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is a kind of compression, as a batch's attributes number them.
type Codec uint8

// The codecs.
const (
	None Codec = iota
	Gzip
	Snappy
	LZ4
	Zstd
)

// Codecs gives each codec by its name in compression.type.
var Codecs = map[string]Codec{"none": None, "gzip": Gzip, "snappy": Snappy, "lz4": LZ4, "zstd": Zstd}

const (
	// maxPlain bounds a batch once it is decompressed.
	maxPlain = 256 << 20
	// Java's snappy stream is this header, then blocks that each follow their length.
	snappyHeader = "\x82SNAPPY\x00\x00\x00\x00\x01\x00\x00\x00\x01"
	// Only the first bytes of the header are constant. The others are versions.
	snappyMagicSize  = 8
	snappyLengthSize = 4
	snappyBlockSize  = 64 << 10
	// A buffer that grew past maxKeptBuffer is not used again.
	maxKeptBuffer = 16 << 20
)

var errTooLarge = fmt.Errorf("it holds more than %d MB", maxPlain>>20)

// Compressor compresses batches, one at a time.
type Compressor struct {
	codec  Codec
	zstd   *zstd.Encoder
	stream interface {
		io.WriteCloser
		Reset(io.Writer)
	}
}

// NewCompressor returns a compressor that suits batches of a few hundred KB.
func NewCompressor(codec Codec) (c *Compressor, err error) {
	c = &Compressor{codec: codec}
	switch codec {
	case Gzip:
		c.stream = gzip.NewWriter(nil)
	case LZ4:
		w := lz4.NewWriter(nil)
		c.stream = w
		err = w.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false))
	case Zstd:
		c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(512<<10), zstd.WithEncoderCRC(false))
	}
	return c, err
}

func (c *Compressor) append(dst, plain []byte) []byte {
	switch c.codec {
	case Zstd:
		return c.zstd.EncodeAll(plain, dst)
	case Snappy:
		return appendSnappy(dst, plain)
	}
	out := bytes.NewBuffer(dst)
	c.stream.Reset(out)
	_, _ = c.stream.Write(plain) // Writing to memory cannot fail.
	_ = c.stream.Close()
	return out.Bytes()
}

func appendSnappy(dst, plain []byte) []byte {
	dst = append(dst, snappyHeader...)
	for block := range slices.Chunk(plain, snappyBlockSize) {
		// The block is encoded in place, behind the room for its length.
		dst = slices.Grow(dst, snappyLengthSize+s2.MaxEncodedLen(len(block)))
		room := dst[len(dst)+snappyLengthSize : cap(dst)]
		size := len(s2.EncodeSnappy(room, block))
		dst = binary.BigEndian.AppendUint32(dst, uint32(size))
		dst = dst[:len(dst)+size]
	}
	return dst
}

// decompressor makes each codec's state when it is first needed.
type decompressor struct {
	plain []byte
	gzip  gzip.Reader
	lz4   *lz4.Reader
	zstd  *zstd.Decoder
}

// decompress returns bytes that are valid until its next call.
func (d *decompressor) decompress(codec Codec, packed []byte) (plain []byte, err error) {
	d.plain = d.plain[:0]
	if cap(d.plain) > maxKeptBuffer {
		d.plain = nil
	}
	switch codec {
	case Gzip:
		err = d.gzip.Reset(bytes.NewReader(packed))
		if err == nil {
			err = d.readAll(&d.gzip)
		}
	case Snappy:
		err = d.snappy(packed)
	case LZ4:
		if d.lz4 == nil {
			d.lz4 = lz4.NewReader(nil)
		}
		d.lz4.Reset(bytes.NewReader(packed))
		err = d.readAll(d.lz4)
	case Zstd:
		if d.zstd == nil {
			d.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxPlain))
		}
		if err == nil {
			d.plain, err = d.zstd.DecodeAll(packed, d.plain)
		}
	default:
		err = fmt.Errorf("unknown codec %d", codec)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot decompress it: %w", err)
	}
	return d.plain, nil
}

func (d *decompressor) readAll(r io.Reader) error {
	out := bytes.NewBuffer(d.plain)
	n, err := out.ReadFrom(io.LimitReader(r, maxPlain+1))
	d.plain = out.Bytes()
	if n > maxPlain {
		return errTooLarge
	}
	return err
}

// snappy reads Java's stream, or the single block that other clients write.
func (d *decompressor) snappy(packed []byte) error {
	isStream := len(packed) >= len(snappyHeader) && string(packed[:snappyMagicSize]) == snappyHeader[:snappyMagicSize]
	if !isStream {
		return d.snappyBlock(packed)
	}
	blocks := cursor{rest: packed[len(snappyHeader):]}
	for len(blocks.rest) > 0 {
		block := blocks.fixedField()
		if block == nil {
			return errors.New("a snappy block is cut short")
		}
		if err := d.snappyBlock(block); err != nil {
			return err
		}
	}
	return nil
}

func (d *decompressor) snappyBlock(block []byte) error {
	n, err := s2.DecodedLen(block)
	if err != nil {
		return err
	}
	if n > maxPlain-len(d.plain) {
		return errTooLarge
	}
	start := len(d.plain)
	d.plain = slices.Grow(d.plain, n)[:start+n]
	_, err = s2.Decode(d.plain[start:], block)
	return err
}
