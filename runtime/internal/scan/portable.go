package scan

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// The twins of the kernels. Assembly jumps to them with its own arguments, so each
// must keep the signature of its kernel, and let no pointer escape.

// The lowest and the highest bit of each byte in a word.
const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// zeroBytes returns the highest bit of each byte of w that is zero.
func zeroBytes(w uint64) uint64 { return ^((w&^highs + ones*0x7F) | w) & highs }

func spanPortable(s []byte, i int, set *Set) int {
	if uint(i) >= uint(len(s)) {
		return len(s)
	}
	for ; i+4 <= len(s); i += 4 {
		b := s[i : i+4]
		if !set.Has(b[0]) || !set.Has(b[1]) || !set.Has(b[2]) || !set.Has(b[3]) {
			break
		}
	}
	for i < len(s) && set.Has(s[i]) {
		i++
	}
	return i
}

func toPortable(s []byte, i int, c byte) int {
	if uint(i) >= uint(len(s)) {
		return len(s)
	}
	n := bytes.IndexByte(s[i:], c)
	if n < 0 {
		return len(s)
	}
	return i + n
}

func lastPortable(s []byte, i int, c byte) int {
	if uint(i) >= uint(len(s)) {
		return -1
	}
	end := len(s)
	for ; end-8 >= i; end -= 8 {
		found := zeroBytes(binary.LittleEndian.Uint64(s[end-8:end]) ^ ones*uint64(c))
		if found != 0 {
			return end - 1 - bits.LeadingZeros64(found)/8
		}
	}
	for end--; end >= i; end-- {
		if s[end] == c {
			return end
		}
	}
	return -1
}

func indexPortable(s []byte, i int, text string, a, b int) int {
	first, second := text[a], text[b]
	starts := len(s) - len(text) + 1
	for ; 0 <= i && i < starts; i++ {
		i = findPair(s[a:a+starts], s[b:b+starts], i, first, second)
		if i < starts && string(s[i:i+len(text)]) == text {
			return i
		}
	}
	return -1
}

// findPair returns the first position from i on at which firsts has first and
// seconds has second, or else their length.
func findPair(firsts, seconds []byte, i int, first, second byte) int {
	n := len(firsts)
	// IndexByte has vector code on most processors, and wins while first is rare.
	for start, misses := i, 0; misses <= 4+(i-start)/32; misses++ {
		i = toPortable(firsts, i, first)
		if i == n || seconds[i] == second {
			return i
		}
		i++
	}
	for ; i+8 <= n; i += 8 {
		x := binary.LittleEndian.Uint64(firsts[i:i+8]) ^ ones*uint64(first)
		y := binary.LittleEndian.Uint64(seconds[i:i+8]) ^ ones*uint64(second)
		found := zeroBytes(x | y)
		if found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < n && (firsts[i] != first || seconds[i] != second) {
		i++
	}
	return i
}

// lineFeedsPortable notes the offsets of the line feeds in s[:scanned]. It scans
// whole blocks, for as long as offsets has room for a block of nothing else.
func lineFeedsPortable(offsets *[maxFeeds]uint16, s []byte) (count, scanned int) {
	scanned = len(s) - len(s)%block
	for i := toPortable(s[:scanned], 0, '\n'); i < scanned; i = toPortable(s[:scanned], i+1, '\n') {
		offsets[count] = uint16(i)
		count++
		if count > maxFeeds-block {
			scanned = i - i%block + block
		}
	}
	return count, scanned
}

func runsPortable(lengths []uint8, s []byte, set *Set) {
	run := 0
	for i := len(s) - 1; i >= 0; i-- {
		run++
		if !set.Has(s[i]) {
			run = 0
		}
		lengths[i] = uint8(min(run, 255))
	}
}

// followsUTF8Portable reports whether each byte from s[lookBack] on may follow those before it.
func followsUTF8Portable(s []byte) bool {
	for i := lookBack; i < len(s); i++ {
		if !mayFollow(s[i-3], s[i-2], s[i-1], s[i]) {
			return false
		}
	}
	return true
}
