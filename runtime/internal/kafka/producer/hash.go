package producer

// A key must lead to the same partition as under Flume, so these hashes are Java's.

import (
	"encoding/binary"
	"unicode/utf16"
)

// murmur2 is the 32-bit MurmurHash2 with the seed of Kafka's Java client.
func murmur2(key []byte) uint32 {
	const (
		seed       = 0x9747b28c
		multiplier = 0x5bd1e995
	)
	hash := seed ^ uint32(len(key))
	for len(key) >= 4 {
		word := binary.LittleEndian.Uint32(key) * multiplier
		word ^= word >> 24
		hash = (hash * multiplier) ^ (word * multiplier)
		key = key[4:]
	}
	if len(key) > 0 {
		var tail [4]byte
		copy(tail[:], key)
		hash ^= binary.LittleEndian.Uint32(tail[:])
		hash *= multiplier
	}
	hash ^= hash >> 13
	hash *= multiplier
	return hash ^ (hash >> 15)
}

// stringHash is Java's String.hashCode, which goes by UTF-16 code units.
func stringHash(key []byte) (hash uint32) {
	for _, r := range string(key) {
		if utf16.RuneLen(r) == 2 {
			high, low := utf16.EncodeRune(r)
			hash = 31*hash + uint32(high)
			hash = 31*hash + uint32(low)
		} else {
			hash = 31*hash + uint32(r)
		}
	}
	return hash
}
