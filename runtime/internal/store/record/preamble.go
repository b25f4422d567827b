package record

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
)

const (
	// Version is that of a file whose store names no other.
	Version = 1
	// PreambleSize is how many bytes come before a file's first record.
	PreambleSize = 16

	signature          = "flumec\n\x00"
	versionAt          = len(signature)
	preambleChecksumAt = versionAt + 4
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Checksum returns the CRC-32C of p.
func Checksum(p []byte) uint32 { return crc32.Checksum(p, castagnoli) }

// AppendPreamble appends the start of a file.
func AppendPreamble(dst []byte) []byte { return AppendPreambleOf(dst, Version) }

// AppendPreambleOf is for a store whose files have reached a later version.
func AppendPreambleOf(dst []byte, version uint32) []byte {
	start := len(dst)
	dst = append(dst, signature...)
	dst = binary.LittleEndian.AppendUint32(dst, version)
	return binary.LittleEndian.AppendUint32(dst, Checksum(dst[start:]))
}

// VersionOf returns the version of the file that p begins, or 0 if the preamble is damaged.
func VersionOf(p []byte) uint32 {
	if !isIntactPreamble(p) {
		return 0
	}
	return binary.LittleEndian.Uint32(p[versionAt:])
}

// CheckVersion fails if p begins a file of a later version. A damaged preamble
// passes, since each record vouches for itself.
func CheckVersion(p []byte, newest uint32) error {
	if !isIntactPreamble(p) {
		return nil
	}
	version := binary.LittleEndian.Uint32(p[versionAt:])
	if version == 0 || version > newest {
		return fmt.Errorf("format version %d, which only a newer flumec reads", version)
	}
	return nil
}

func isIntactPreamble(p []byte) bool {
	if len(p) < PreambleSize || string(p[:versionAt]) != signature {
		return false
	}
	return binary.LittleEndian.Uint32(p[preambleChecksumAt:]) == Checksum(p[:preambleChecksumAt])
}
