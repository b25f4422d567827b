// Package records writes and reads Kafka's record batches without allocating
// for each record.
//
// A batch of format 2 is a header and then its records, which may be compressed
// together:
//
//	 0 first offset (8)    8 length (4)          12 leader epoch (4)  16 format (1)
//	17 CRC-32C (4)        21 attributes (2)      23 last offset delta (4)
//	27 first time (8)     35 greatest time (8)   43 producer (8)      51 epoch (2)
//	53 first sequence (4) 57 count (4)           61 records
//
// A record is varints, apart from its attributes and its bytes: length,
// attributes (1), time delta, offset delta, key, value, headers.
package records

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
)

// HeaderSize is the size of an empty batch.
const HeaderSize = 61

// maxFraming bounds a record's bytes apart from its Shape and its body.
const maxFraming = 5 + 1 + 10 + 5 + 5 + 5

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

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
	return append(binary.AppendVarint(dst, int64(len(field))), field...)
}

// Size returns the most bytes that a record with this body takes.
func (s *Shape) Size(body []byte) int {
	return maxFraming + len(s.Key) + len(s.Prefix) + len(body) + len(s.Headers)
}

// Builder builds one batch. The zero value is empty.
type Builder struct {
	buf            []byte
	count          int
	first, highest int64 // times
}

// Reset empties the batch and keeps its memory.
func (b *Builder) Reset() { b.buf, b.count = b.buf[:0], 0 }

// Len returns the batch's size before compression.
func (b *Builder) Len() int { return len(b.buf) }

// Cap returns the bytes of memory that the batch holds.
func (b *Builder) Cap() int { return cap(b.buf) }

func varintSize(n int64) int { return (bits.Len64(uint64(n<<1^n>>63)|1) + 6) / 7 }

// begin appends a record up to its offset delta. rest is the size of what follows.
func (b *Builder) begin(time int64, rest int) []byte {
	if b.count == 0 {
		b.buf, b.first, b.highest = slices.Grow(b.buf[:0], HeaderSize)[:HeaderSize], time, time
	}
	b.highest = max(b.highest, time)
	timeDelta, offsetDelta := time-b.first, int64(b.count)
	b.count++
	buf := binary.AppendVarint(b.buf, int64(1+varintSize(timeDelta)+varintSize(offsetDelta)+rest))
	return binary.AppendVarint(binary.AppendVarint(append(buf, 0), timeDelta), offsetDelta)
}

// Append adds a record.
func (b *Builder) Append(s *Shape, body []byte) {
	value := len(s.Prefix) + len(body)
	if s.Counted {
		value += varintSize(int64(len(body)))
	}
	buf := b.begin(s.Time, len(s.Key)+varintSize(int64(value))+value+len(s.Headers))
	buf = binary.AppendVarint(appendShort(buf, s.Key), int64(value))
	if s.Counted {
		buf = binary.AppendVarint(append(buf, s.Prefix...), int64(len(body)))
	}
	b.buf = appendShort(append(buf, body...), s.Headers)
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
	c := cursor{rest: b.buf[HeaderSize:]}
	for i := range b.count {
		record := cursor{rest: c.field()[1:]}
		time := b.first + record.varint()
		record.varint()
		to := head
		if i >= n {
			to = tail
		}
		to.buf = append(to.begin(time, len(record.rest)), record.rest...)
	}
}

// Origin lets a broker recognise a batch that it already has.
type Origin struct {
	Producer int64
	Epoch    int16
	Sequence int32
}

// Anonymous is the origin of a batch that is not idempotent.
var Anonymous = Origin{-1, -1, -1}

// Pack returns the batch, compressed into dst if there is a codec. It is ready
// to send once Stamp has been applied.
func (b *Builder) Pack(c *Compressor, dst *[]byte) []byte {
	batch := b.buf
	if c.codec != None {
		*dst = c.append(slices.Grow((*dst)[:0], HeaderSize)[:HeaderSize], b.buf[HeaderSize:])
		batch = *dst
	}
	e := binary.BigEndian
	e.PutUint64(batch, 0)
	e.PutUint32(batch[8:], uint32(len(batch)-12))
	e.PutUint32(batch[12:], ^uint32(0))
	batch[16] = 2
	e.PutUint16(batch[21:], uint16(c.codec))
	e.PutUint32(batch[23:], uint32(b.count-1))
	e.PutUint64(batch[27:], uint64(b.first))
	e.PutUint64(batch[35:], uint64(b.highest))
	e.PutUint32(batch[57:], uint32(b.count))
	return batch
}

// Stamp gives a packed batch its origin and its checksum.
func Stamp(batch []byte, origin Origin) {
	e := binary.BigEndian
	e.PutUint64(batch[43:], uint64(origin.Producer))
	e.PutUint16(batch[51:], uint16(origin.Epoch))
	e.PutUint32(batch[53:], uint32(origin.Sequence))
	e.PutUint32(batch[17:], crc32.Checksum(batch[21:], castagnoli))
}
