package records

// Topics from before Kafka 0.11 may still hold messages of format 0 or 1. After its offset and
// length, one has a CRC-32 (4), its format (1), attributes (1), in format 1 a time (8), and then
// a key and a value, each after its length (4). A compressed one has more messages as its value.

import (
	"encoding/binary"
	"hash/crc32"
)

const (
	oldChecksumAt   = 12
	oldAttributesAt = 17
	oldFieldsAt     = 18
	// leastOldMessage is of format 0, with no key and no value.
	leastOldMessage = oldFieldsAt + 4 + 4
	formatWithTime  = 1
)

func isOldMessage(entry []byte) bool { return len(entry) > formatAt && entry[formatAt] < presentFormat }

func oldOffset(message []byte) int64 { return int64(binary.BigEndian.Uint64(message)) }

func (r *Reader) readOldMessage(message []byte) error {
	outer, err := r.parseOldMessage(message)
	if err != nil {
		return err
	}
	attributes := message[oldAttributesAt]
	codec := Codec(attributes & codecMask)
	if codec == None {
		r.record = outer
		r.yieldIfNew()
		return nil
	}
	set, err := r.decompressor.decompress(codec, outer.Value)
	if err != nil {
		return err
	}

	// The outer offset is that of the last message, whether theirs are relative or not.
	var base int64
	for inner, rest := cutEntry(set); inner != nil; inner, rest = cutEntry(rest) {
		base = outer.Offset - oldOffset(inner)
	}
	for inner, rest := cutEntry(set); inner != nil; inner, rest = cutEntry(rest) {
		r.record, err = r.parseOldMessage(inner)
		if err != nil {
			return err
		}
		r.record.Offset += base
		if attributes&logAppendTime != 0 {
			r.record.Time = outer.Time
		}
		r.yieldIfNew()
	}
	r.next = max(r.next, outer.Offset+1)
	return nil
}

func (r *Reader) parseOldMessage(message []byte) (Record, error) {
	if len(message) < leastOldMessage {
		return Record{}, errMalformed
	}
	if r.CheckCRCs && crc32.ChecksumIEEE(message[formatAt:]) != binary.BigEndian.Uint32(message[oldChecksumAt:]) {
		return Record{}, errChecksum
	}
	record := Record{Offset: oldOffset(message), Time: -1, LeaderEpoch: -1}
	fields := cursor{rest: message[oldFieldsAt:]}
	if message[formatAt] == formatWithTime {
		record.Time = int64(binary.BigEndian.Uint64(fields.take(8))) // The shortest message has that much.
	}
	record.Key = fields.fixedField()
	record.Value = fields.fixedField()
	if fields.failed {
		return Record{}, errMalformed
	}
	return record, nil
}
