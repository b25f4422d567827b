package lzo

import (
	"encoding/binary"
	"math/bits"
)

// LZO1X has three kinds of match, by distance.
const (
	near = 2 << 10
	mid  = 16 << 10
	far  = 48<<10 - 1

	minMatch  = 4
	tableBits = 13
)

// AppendRaw appends src as one LZO1X block.
func AppendRaw(dst, src []byte) []byte {
	var (
		seen    [1 << tableBits]int32 // where each hash of four bytes last was
		pending int                   // the first byte that is not encoded yet
	)
	for at := 1; at+minMatch <= len(src); {
		word := binary.LittleEndian.Uint32(src[at:])
		slot := &seen[word*0x9e3779b1>>(32-tableBits)]
		from := int(*slot)
		*slot = int32(at)
		if at-from > far || binary.LittleEndian.Uint32(src[from:]) != word {
			at += 1 + (at-pending)>>5 // Hurry through what does not shrink.
			continue
		}
		length := minMatch + commonPrefix(src[at+minMatch:], src[from+minMatch:])
		dst = appendMatch(appendLiterals(dst, src[pending:at], pending == 0), at-from, length)
		at += length
		pending = at
	}
	return append(appendLiterals(dst, src[pending:], pending == 0), 0x11, 0, 0)
}

// commonPrefix needs b to be at least as long as a.
func commonPrefix(a, b []byte) (n int) {
	for ; n+8 <= len(a); n += 8 {
		if diff := binary.LittleEndian.Uint64(a[n:]) ^ binary.LittleEndian.Uint64(b[n:]); diff != 0 {
			return n + bits.TrailingZeros64(diff)/8
		}
	}
	for n < len(a) && a[n] == b[n] {
		n++
	}
	return n
}

func appendLiterals(dst, literals []byte, first bool) []byte {
	switch n := len(literals); {
	case n == 0:
	case first && n <= 238:
		dst = append(dst, byte(17+n))
	case n <= 3:
		dst[len(dst)-2] |= byte(n) // Every match has two bits to spare for this.
	default:
		dst = appendCount(dst, 0, n-3, 15)
	}
	return append(dst, literals...)
}

func appendMatch(dst []byte, distance, length int) []byte {
	switch {
	case distance <= near && length <= 8:
		distance--
		return append(dst, byte((length-1)<<5|distance&7<<2), byte(distance>>3))
	case distance <= mid:
		distance--
		dst = appendCount(dst, 0x20, length-2, 31)
	default:
		distance -= mid
		dst = appendCount(dst, 0x10|byte(distance>>11&8), length-2, 7)
	}
	return append(dst, byte(distance<<2), byte(distance>>6))
}

// appendCount puts n in the low bits of the instruction if it is at most limit.
// Otherwise the excess follows, with a zero byte for each 255.
func appendCount(dst []byte, instruction byte, n, limit int) []byte {
	if n <= limit {
		return append(dst, instruction|byte(n))
	}
	dst = append(dst, instruction)
	for n -= limit; n > 255; n -= 255 {
		dst = append(dst, 0)
	}
	return append(dst, byte(n))
}
