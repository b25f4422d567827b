package avro

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// maxBlock is the largest block, before and after compression.
const maxBlock = 256 << 20

var errTooLarge = fmt.Errorf("it is larger than %d bytes", maxBlock)

// decoder returns the plain bytes of a block. It may overwrite spare.
type decoder func(spare, block []byte) ([]byte, error)

var decoders = map[string]decoder{
	"null":      func(spare, block []byte) ([]byte, error) { return append(spare[:0], block...), nil },
	"deflate":   streamed(func(r io.Reader) (io.Reader, error) { return flate.NewReader(r), nil }),
	"bzip2":     streamed(func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }),
	"xz":        streamed(func(r io.Reader) (io.Reader, error) { return xz.NewReader(r) }),
	"snappy":    decodeSnappy,
	"zstandard": decodeZstandard,
}

func streamed(open func(io.Reader) (io.Reader, error)) decoder {
	return func(spare, block []byte) ([]byte, error) {
		r, err := open(bytes.NewReader(block))
		if err != nil {
			return nil, err
		}
		plain := bytes.NewBuffer(spare[:0])
		if _, err = plain.ReadFrom(io.LimitReader(r, maxBlock+1)); plain.Len() > maxBlock {
			err = errTooLarge
		}
		return plain.Bytes(), err
	}
}

func decodeSnappy(spare, block []byte) ([]byte, error) {
	end := max(len(block)-crc32.Size, 0)
	if n, err := s2.DecodedLen(block[:end]); err != nil {
		return nil, err
	} else if n > maxBlock {
		return nil, errTooLarge
	}
	plain, err := s2.Decode(spare, block[:end])
	if err == nil && crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(block[end:]) {
		err = errors.New("its checksum is wrong")
	}
	return plain, err
}

var zstandard = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBlock))
})

func decodeZstandard(spare, block []byte) ([]byte, error) {
	d, err := zstandard()
	if err != nil {
		return nil, err
	}
	return d.DecodeAll(block, spare[:0])
}
