package regex

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// The lowest and the highest bit of each byte in a word.
const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// SkipTo returns the position of the first c in s[i:], or len(s).
func SkipTo(s []byte, i int, c byte) int {
	if n := bytes.IndexByte(s[i:], c); n >= 0 {
		return i + n
	}
	return len(s)
}

// SkipLine returns the position of the first line terminator in s[i:], or len(s).
func SkipLine(s []byte, i int) int {
	// Each terminator is sought on its own, so the window keeps an absent one
	// from costing a pass over all of a long input.
	for window := 256; i < len(s); window *= 2 {
		limit := i + min(window, len(s)-i)
		end := SkipTo(s[:limit], i, '\n')
		end = SkipTo(s[:end], i, '\r')
		for j := SkipTo(s[:end], i, 0xC2); j < end; j = SkipTo(s[:end], j+1, 0xC2) {
			if terminator(s, j) > 0 {
				end = j
				break
			}
		}
		for j := SkipTo(s[:end], i, 0xE2); j < end; j = SkipTo(s[:end], j+1, 0xE2) {
			if terminator(s, j) > 0 {
				return j
			}
		}
		if end < limit {
			return end
		}
		i = limit
	}
	return len(s)
}

// LastByte returns the position of the last c from s[lo] to s[hi], or -1.
// Hi may be len(s).
func LastByte(s []byte, lo, hi int, c byte) int {
	end := min(hi+1, len(s))
	for ; end-8 >= lo; end -= 8 {
		w := binary.LittleEndian.Uint64(s[end-8:end]) ^ ones*uint64(c)
		if zero := ^((w&^highs + ones*0x7F) | w) & highs; zero != 0 {
			return end - 1 - bits.LeadingZeros64(zero)/8
		}
	}
	for end--; end >= lo; end-- {
		if s[end] == c {
			return end
		}
	}
	return -1
}

// Index returns the position of the first text at or after s[i], or -1. It
// looks for text[rare], the byte that the caller expects to meet least often.
func Index(s []byte, i int, text string, rare int) int {
	last := len(s) - len(text)
	for start, misses := i, 0; i <= last; i, misses = i+1, misses+1 {
		if misses > 4+(i-start)/32 {
			return indexCommon(s, i, text)
		}
		n := bytes.IndexByte(s[i+rare:last+rare+1], text[rare])
		if n < 0 {
			break
		}
		if i += n; s[i] == text[0] && string(s[i:i+len(text)]) == text {
			return i
		}
	}
	return -1
}

// indexCommon is Index for input that is full of the byte that should be rare.
// It tries eight positions at once, by the first and the last byte of text.
func indexCommon(s []byte, i int, text string) int {
	n := len(text)
	first, last := ones*uint64(text[0]), ones*uint64(text[n-1])
	for ; i+n+7 <= len(s); i += 8 {
		w := (binary.LittleEndian.Uint64(s[i:i+8]) ^ first) | (binary.LittleEndian.Uint64(s[i+n-1:i+n+7]) ^ last)
		for hits := (w - ones) &^ w & highs; hits != 0; hits &= hits - 1 {
			if j := i + bits.TrailingZeros64(hits)/8; string(s[j:j+n]) == text {
				return j
			}
		}
	}
	for ; i+n <= len(s); i++ {
		if s[i] == text[0] && string(s[i:i+n]) == text {
			return i
		}
	}
	return -1
}
