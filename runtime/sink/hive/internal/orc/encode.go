package orc

import (
	"bytes"
	"encoding/binary"
	"math/big"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
)

// The limits of ORC's first run-length encoding, and of a compressed chunk.
const (
	minRun, maxRun = 3, 130
	maxLiterals    = 128
	chunkSize      = 256 << 10
)

// encodeRuns splits values into runs and stretches of literals. A run of
// integers may rise or fall by a fixed step, and one of bytes may not.
func encodeRuns[T byte | int64](values []T, stepped bool, put func([]byte, T) []byte) (dst []byte) {
	runAt := func(i int) (n int, step int8) {
		if stepped && i+1 < len(values) {
			step = int8(values[i+1] - values[i])
		}
		// The second test keeps a run from wrapping around.
		for n = 1; n < maxRun && i+n < len(values) && values[i+n] == values[i+n-1]+T(step) && (values[i+n] < values[i+n-1]) == (step < 0); {
			n++
		}
		return n, step
	}
	for len(values) > 0 {
		n, step := runAt(0)
		if n >= minRun {
			if dst = append(dst, byte(n-minRun)); stepped {
				dst = append(dst, byte(step))
			}
			dst = put(dst, values[0])
		} else {
			for n = 1; n < min(len(values), maxLiterals); n++ {
				if run, _ := runAt(n); run >= minRun {
					break
				}
			}
			dst = append(dst, byte(-n))
			for _, v := range values[:n] {
				dst = put(dst, v)
			}
		}
		values = values[n:]
	}
	return dst
}

func encodeSigned(values []int64) []byte {
	return encodeRuns(values, true, binary.AppendVarint)
}

func encodeUnsigned(values []int64) []byte {
	return encodeRuns(values, true, func(dst []byte, n int64) []byte { return binary.AppendUvarint(dst, uint64(n)) })
}

func encodeBytes(values []byte) []byte {
	return encodeRuns(values, false, func(dst []byte, c byte) []byte { return append(dst, c) })
}

// appendBig is binary.AppendVarint for any size.
func appendBig(dst []byte, n *big.Int) []byte {
	if n.IsInt64() {
		return binary.AppendVarint(dst, n.Int64())
	}
	zigzag := new(big.Int).Lsh(n, 1)
	if n.Sign() < 0 {
		zigzag.Not(zigzag)
	}
	for ; !zigzag.IsUint64(); zigzag.Rsh(zigzag, 7) {
		dst = append(dst, byte(zigzag.Bits()[0])|0x80)
	}
	return binary.AppendUvarint(dst, zigzag.Uint64())
}

// bitmap holds bits, each byte's highest first.
type bitmap struct {
	bytes []byte
	n     int
}

func (b *bitmap) add(set bool) {
	if b.n%8 == 0 {
		b.bytes = append(b.bytes, 0)
	}
	if set {
		b.bytes[b.n/8] |= 0x80 >> (b.n % 8)
	}
	b.n++
}

var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
	return w
}}

// appendDeflated appends p in chunks, each with its length and whether it is stored as it was.
func appendDeflated(dst, p []byte) []byte {
	const tooShort = 64
	w := deflaters.Get().(*flate.Writer)
	defer deflaters.Put(w)
	for chunk := range slices.Chunk(p, chunkSize) {
		start, stored := len(dst)+3, 0
		if dst = append(dst, 0, 0, 0); len(chunk) > tooShort {
			out := bytes.NewBuffer(dst)
			w.Reset(out)
			_, _ = w.Write(chunk) // A buffer takes everything.
			_ = w.Close()
			dst = out.Bytes()
		}
		if size := len(dst) - start; size == 0 || size >= len(chunk) {
			dst, stored = append(dst[:start], chunk...), 1
		}
		header := (len(dst)-start)<<1 | stored
		dst[start-3], dst[start-2], dst[start-1] = byte(header), byte(header>>8), byte(header>>16)
	}
	return dst
}
