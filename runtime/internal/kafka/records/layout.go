// Package records writes and reads Kafka's record batches without allocating
// for each record.
//
// A batch of format 2 is a header and then its records, which may be compressed
// together. A record is varints, apart from its attributes and its bytes: length,
// attributes (1), time delta, offset delta, key, value, headers.
package records

import (
	"encoding/binary"
	"hash/crc32"
)

// Where each field of a batch's header begins. All are big-endian.
const (
	firstOffsetAt     = 0
	lengthAt          = 8 // of all that follows this field
	leaderEpochAt     = 12
	formatAt          = 16
	checksumAt        = 17 // of all that follows this field
	attributesAt      = 21
	lastOffsetDeltaAt = 23
	firstTimeAt       = 27
	lastTimeAt        = 35 // the greatest of any record
	producerIDAt      = 43
	producerEpochAt   = 51
	firstSequenceAt   = 53
	countAt           = 57

	// HeaderSize is the size of an empty batch.
	HeaderSize = 61

	// In every format, an entry of the log begins with an offset and a length.
	entryPrefixSize = 12
	presentFormat   = 2
)

// Bits of a batch's attributes.
const (
	codecMask     = 0x07
	logAppendTime = 0x08
	transactional = 0x10
	control       = 0x20 // It is the marker that ends a transaction.
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// encodedBatch is a whole batch of format 2, and so at least HeaderSize long.
type encodedBatch []byte

func isBatch(entry []byte) bool { return len(entry) >= HeaderSize && entry[formatAt] == presentFormat }

func (b encodedBatch) int16At(at int) int16 { return int16(binary.BigEndian.Uint16(b[at:])) }
func (b encodedBatch) int32At(at int) int32 { return int32(binary.BigEndian.Uint32(b[at:])) }
func (b encodedBatch) int64At(at int) int64 { return int64(binary.BigEndian.Uint64(b[at:])) }

func (b encodedBatch) setInt16(at int, n int16) { binary.BigEndian.PutUint16(b[at:], uint16(n)) }
func (b encodedBatch) setInt32(at int, n int32) { binary.BigEndian.PutUint32(b[at:], uint32(n)) }
func (b encodedBatch) setInt64(at int, n int64) { binary.BigEndian.PutUint64(b[at:], uint64(n)) }

func (b encodedBatch) has(attribute int16) bool { return b.int16At(attributesAt)&attribute != 0 }

func (b encodedBatch) codec() Codec { return Codec(b.int16At(attributesAt) & codecMask) }

func (b encodedBatch) lastOffset() int64 {
	return b.int64At(firstOffsetAt) + int64(b.int32At(lastOffsetDeltaAt))
}

func (b encodedBatch) computeChecksum() int32 {
	return int32(crc32.Checksum(b[attributesAt:], castagnoli))
}

// cutEntry cuts off the first entry of a log. It returns nil if that is not all there.
func cutEntry(data []byte) (entry, rest []byte) {
	if len(data) < entryPrefixSize {
		return nil, data
	}
	end := entryPrefixSize + int64(binary.BigEndian.Uint32(data[lengthAt:]))
	if end > int64(len(data)) {
		return nil, data
	}
	return data[:end], data[end:]
}
