package codec_test

import (
	"bytes"
	stdbzip2 "compress/bzip2"
	stdgzip "compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"testing"

	golzo "github.com/anchore/go-lzo"
	"github.com/klauspost/compress/s2"
	kzstd "github.com/klauspost/compress/zstd"
	plz4 "github.com/pierrec/lz4/v4"

	"github.com/flumec/flumec/runtime/feature/codec"
	"github.com/flumec/flumec/runtime/feature/codec/bzip2"
	"github.com/flumec/flumec/runtime/feature/codec/deflate"
	"github.com/flumec/flumec/runtime/feature/codec/gzip"
	"github.com/flumec/flumec/runtime/feature/codec/lz4"
	"github.com/flumec/flumec/runtime/feature/codec/lzo"
	"github.com/flumec/flumec/runtime/feature/codec/lzop"
	"github.com/flumec/flumec/runtime/feature/codec/snappy"
	"github.com/flumec/flumec/runtime/feature/codec/zstd"
)

// sample mixes noise with repeats of every length and distance.
func sample(r *rand.Rand, n int) []byte {
	var p []byte
	for len(p) < n {
		length := 1 + r.IntN(1<<r.IntN(11))
		if len(p) > 0 && r.IntN(2) == 0 {
			for distance := 1 + r.IntN(min(len(p), 1<<r.IntN(17))); length > 0; length-- {
				p = append(p, p[len(p)-distance])
			}
		}
		for range length {
			p = append(p, byte(r.Uint32()))
		}
	}
	return p[:n]
}

func unblock(t *testing.T, raw func(dst, src []byte) (int, error)) func([]byte) []byte {
	return func(p []byte) (plain []byte) {
		for len(p) > 0 {
			block, size := make([]byte, binary.BigEndian.Uint32(p)), binary.BigEndian.Uint32(p[4:])
			if size > 256<<10 {
				t.Fatalf("a block of %d bytes is too large for Hadoop's buffer", size)
			}
			if n, err := raw(block, p[8:8+size]); err != nil || n != len(block) {
				t.Fatalf("got %d of %d bytes: %v", n, len(block), err)
			}
			plain, p = append(plain, block...), p[8+size:]
		}
		return plain
	}
}

func unlzo(dst, src []byte) (int, error) { return golzo.Decompress(src, dst) }

func TestPiecesDecode(t *testing.T) {
	all := func(r io.Reader) []byte { return codec.Must(io.ReadAll(r)) }
	for _, c := range []struct {
		codec.Codec
		decode func([]byte) []byte
	}{
		{gzip.New(gzip.Config{}), func(p []byte) []byte { return all(codec.Must(stdgzip.NewReader(bytes.NewReader(p)))) }},
		{deflate.New(deflate.Config{}), func(p []byte) []byte { return all(codec.Must(zlib.NewReader(bytes.NewReader(p)))) }},
		{bzip2.New(bzip2.Config{}), func(p []byte) []byte { return all(stdbzip2.NewReader(bytes.NewReader(p))) }},
		{zstd.New(zstd.Config{}), func(p []byte) []byte { return codec.Must(codec.Must(kzstd.NewReader(nil)).DecodeAll(p, nil)) }},
		{snappy.New(snappy.Config{}), unblock(t, func(dst, src []byte) (int, error) {
			out, err := s2.Decode(dst, src)
			return len(out), err
		})},
		{lz4.New(lz4.Config{}), unblock(t, func(dst, src []byte) (int, error) { return plz4.UncompressBlock(src, dst) })},
		{lzo.New(lzo.Config{}), unblock(t, unlzo)},
		{lzop.New(lzop.Config{}), unblock(t, func(dst, src []byte) (int, error) {
			if len(src) >= len(dst) {
				return copy(dst, src), nil
			}
			return unlzo(dst, src)
		})},
	} {
		r := rand.New(rand.NewPCG(1, 2))
		noise := make([]byte, 300_000)
		codec.Must(rand.NewChaCha8([32]byte{}).Read(noise))
		for _, plain := range [][]byte{{7}, sample(r, 5), sample(r, 300_000), noise} {
			piece, kept := bytes.CutPrefix(c.Append([]byte("kept"), plain), []byte("kept"))
			if !kept || !bytes.Equal(c.decode(piece), plain) {
				t.Errorf("%s changes %d bytes", c.Format().Extension, len(plain))
			}
		}
	}
}

func TestLZORoundTrips(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	var before, after int
	for i := range 2000 {
		plain := sample(r, 1+r.IntN(1<<r.IntN(18)))
		packed, got := lzo.AppendRaw(nil, plain), make([]byte, len(plain))
		if n, err := unlzo(got, packed); err != nil || !bytes.Equal(got[:n], plain) {
			t.Fatalf("sample %d, of %d bytes: %v", i, len(plain), err)
		}
		before, after = before+len(plain), after+len(packed)
	}
	if after > before*3/4 {
		t.Errorf("%d bytes, half of them repeats, became %d", before, after)
	}
}
