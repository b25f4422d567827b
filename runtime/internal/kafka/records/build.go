package records

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// maxFraming bounds a record's bytes apart from its Shape and its body: its length, attributes,
// time delta and offset delta, the value's length, and within the value the body's.
const maxFraming = 5 + 1 + 10 + 5 + 5 + 5

// Shape is all of a record but its body. Events with the same headers have the
// same shape.
type Shape struct {
	Time    int64
	Key     []byte // encoded: see AppendField and NullField
	Prefix  []byte // with Counted, what the value begins with
	Counted bool   // In the value, the body's length comes before it, as in Avro.
	Headers []byte // encoded: a count, then two fields for each
}

// NullField is the encoding of a key that is absent.
const NullField = "\x01"

// AppendField appends the encoding of a key, or of a header's name or value.
func AppendField[T string | []byte](dst []byte, field T) []byte {
	dst = binary.AppendVarint(dst, int64(len(field)))
	return append(dst, field...)
}

// Size returns the most bytes that a record with this body takes.
func (s *Shape) Size(body []byte) int {
	return maxFraming + len(s.Key) + len(s.Prefix) + len(body) + len(s.Headers)
}

// Builder builds one batch. The zero value is empty.
type Builder struct {
	buf       []byte // room for the header, and then the records
	count     int
	firstTime int64
	lastTime  int64 // the greatest
}

// Reset empties the batch and keeps its memory.
func (b *Builder) Reset() {
	b.buf = b.buf[:0]
	b.count = 0
}

// Len returns the batch's size before compression.
func (b *Builder) Len() int { return len(b.buf) }

// Cap returns the bytes of memory that the batch holds.
func (b *Builder) Cap() int { return cap(b.buf) }

func varintSize(n int64) int {
	zigzag := uint64(n<<1 ^ n>>63)
	return (bits.Len64(zigzag|1) + 6) / 7
}

// withHeaderRoom empties a buffer but for the room that a header needs.
func withHeaderRoom(buf []byte) []byte { return slices.Grow(buf[:0], HeaderSize)[:HeaderSize] }

// beginRecord returns the buffer with a new record up to its offset delta. The caller
// appends the other restSize bytes, and stores the result in b.buf.
func (b *Builder) beginRecord(time int64, restSize int) []byte {
	const attributes, attributesSize = 0, 1
	if b.count == 0 {
		b.buf = withHeaderRoom(b.buf)
		b.firstTime = time
		b.lastTime = time
	}
	b.lastTime = max(b.lastTime, time)
	timeDelta := time - b.firstTime
	offsetDelta := int64(b.count)
	b.count++

	size := attributesSize + varintSize(timeDelta) + varintSize(offsetDelta) + restSize
	buf := binary.AppendVarint(b.buf, int64(size))
	buf = append(buf, attributes)
	buf = binary.AppendVarint(buf, timeDelta)
	return binary.AppendVarint(buf, offsetDelta)
}

// Append adds a record.
func (b *Builder) Append(s *Shape, body []byte) {
	valueSize := len(s.Prefix) + len(body)
	if s.Counted {
		valueSize += varintSize(int64(len(body)))
	}
	buf := b.beginRecord(s.Time, len(s.Key)+varintSize(int64(valueSize))+valueSize+len(s.Headers))
	buf = appendShort(buf, s.Key)
	buf = binary.AppendVarint(buf, int64(valueSize))
	if s.Counted {
		buf = append(buf, s.Prefix...)
		buf = binary.AppendVarint(buf, int64(len(body)))
	}
	buf = append(buf, body...)
	b.buf = appendShort(buf, s.Headers)
}

// appendShort spares a call to copy the single byte of an absent field.
func appendShort(dst, p []byte) []byte {
	if len(p) == 1 {
		return append(dst, p[0])
	}
	return append(dst, p...)
}

// Split appends the first n records to head and the others to tail.
func (b *Builder) Split(n int, head, tail *Builder) {
	all := cursor{rest: b.buf[HeaderSize:]}
	for i := range b.count {
		// The deltas are from a batch's first record, so they are written afresh.
		record := cursor{rest: all.field()}
		record.take(1) // attributes
		time := b.firstTime + record.varint()
		record.varint() // offset delta

		to := head
		if i >= n {
			to = tail
		}
		to.buf = to.beginRecord(time, len(record.rest))
		to.buf = append(to.buf, record.rest...)
	}
}

// Origin lets a broker recognise a batch that it already has.
type Origin struct {
	Producer int64
	Epoch    int16
	Sequence int32
}

// Anonymous is the origin of a batch that is not idempotent.
var Anonymous = Origin{Producer: -1, Epoch: -1, Sequence: -1}

// Pack returns the batch, compressed into dst if there is a codec. It is ready
// to send once Stamp has been applied.
func (b *Builder) Pack(c *Compressor, dst *[]byte) []byte {
	batch := encodedBatch(b.buf)
	if c.codec != None {
		*dst = c.append(withHeaderRoom(*dst), b.buf[HeaderSize:])
		batch = *dst
	}
	// The broker fills in the offset and the leader's epoch.
	batch.setInt64(firstOffsetAt, 0)
	batch.setInt32(leaderEpochAt, -1)
	batch.setInt32(lengthAt, int32(len(batch)-entryPrefixSize))
	batch[formatAt] = presentFormat
	batch.setInt16(attributesAt, int16(c.codec))
	batch.setInt32(lastOffsetDeltaAt, int32(b.count-1))
	batch.setInt64(firstTimeAt, b.firstTime)
	batch.setInt64(lastTimeAt, b.lastTime)
	batch.setInt32(countAt, int32(b.count))
	return batch
}

// Stamp gives a packed batch its origin and its checksum.
func Stamp(packed []byte, origin Origin) {
	batch := encodedBatch(packed)
	batch.setInt64(producerIDAt, origin.Producer)
	batch.setInt16(producerEpochAt, origin.Epoch)
	batch.setInt32(firstSequenceAt, origin.Sequence)
	batch.setInt32(checksumAt, batch.computeChecksum())
}
