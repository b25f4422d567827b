package records

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"iter"
	"slices"
)

// Bits of a batch's attributes.
const (
	codecMask     = 0x07
	logAppendTime = 0x08
	transactional = 0x10
	control       = 0x20
)

var (
	errMalformed = errors.New("it is malformed")
	errChecksum  = errors.New("its checksum is wrong")
)

// Record is one record. Its bytes are valid only while it is being yielded.
type Record struct {
	Offset     int64
	Time       int64  // in milliseconds, or -1 if it has none
	Key, Value []byte // nil if null
	headers    []byte
}

// Header returns the value of the last header of that name, or nil if there is
// none or it is null.
func (r *Record) Header(name string) (value []byte) {
	c := cursor{rest: r.headers}
	for n := c.varint(); n > 0 && !c.failed; n-- {
		if k, v := c.field(), c.field(); string(k) == name {
			value = v
		}
	}
	return value
}

// Aborted is a transaction that was rolled back.
type Aborted struct {
	Producer, FirstOffset int64
}

// Reader reads what a fetch returned. It is not safe for concurrent use.
type Reader struct {
	CheckCRCs bool

	decompressor decompressor
	record       Record
	next         int64
	yield        func(*Record)
}

// Read yields each record at or after the offset from, except for transaction
// markers and the records of aborted transactions. It returns the offset to
// fetch next, which is valid with an error too. A last batch that is cut short
// is left for that fetch.
func (r *Reader) Read(data []byte, from int64, aborted []Aborted, yield func(*Record)) (next int64, err error) {
	r.next, r.yield = from, yield
	slices.SortFunc(aborted, func(a, b Aborted) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	var void []int64 // producers whose present transaction was aborted
	for e := binary.BigEndian; err == nil; {
		var batch []byte
		if batch, data = cutEntry(data); batch == nil {
			return r.next, nil
		}
		switch {
		case len(batch) > 16 && batch[16] < 2:
			err = r.readOld(batch)
		case len(batch) < HeaderSize || batch[16] != 2:
			err = errMalformed
		case r.CheckCRCs && crc32.Checksum(batch[21:], castagnoli) != e.Uint32(batch[17:]):
			err = errChecksum
		default:
			last := int64(e.Uint64(batch)) + int64(int32(e.Uint32(batch[23:])))
			for ; len(aborted) > 0 && aborted[0].FirstOffset <= last; aborted = aborted[1:] {
				void = append(void, aborted[0].Producer)
			}
			switch attributes, i := batch[22], slices.Index(void, int64(e.Uint64(batch[43:]))); {
			case attributes&control != 0 && i >= 0:
				void = slices.Delete(void, i, i+1)
			case attributes&control == 0 && (attributes&transactional == 0 || i < 0) && last >= r.next:
				err = r.readBatch(batch)
			}
			if err == nil {
				r.next = max(r.next, last+1) // Compaction may have taken its last records.
			}
		}
	}
	return r.next, fmt.Errorf("the record batch at offset %d: %w", r.next, err)
}

// Header is what a record batch says of itself.
type Header struct {
	FirstOffset int64
	LeaderEpoch int32
	LastTime    int64
}

// Headers yields that of each whole batch of format 2.
func Headers(data []byte) iter.Seq[Header] {
	return func(yield func(Header) bool) {
		e := binary.BigEndian
		for batch, rest := cutEntry(data); batch != nil; batch, rest = cutEntry(rest) {
			if len(batch) < HeaderSize || batch[16] != 2 {
				continue
			}
			header := Header{FirstOffset: int64(e.Uint64(batch)), LeaderEpoch: int32(e.Uint32(batch[12:])), LastTime: int64(e.Uint64(batch[35:]))}
			if !yield(header) {
				return
			}
		}
	}
}

// cutEntry cuts off an offset, a length and that many bytes, if all are there.
func cutEntry(data []byte) (entry, rest []byte) {
	if len(data) < 12 || int64(binary.BigEndian.Uint32(data[8:])) > int64(len(data)-12) {
		return nil, data
	}
	end := 12 + int(binary.BigEndian.Uint32(data[8:]))
	return data[:end], data[end:]
}

func (r *Reader) readBatch(batch []byte) (err error) {
	e, attributes := binary.BigEndian, batch[22]
	c := cursor{rest: batch[HeaderSize:]}
	count := int32(e.Uint32(batch[57:]))
	if codec := Codec(attributes & codecMask); codec != None && count > 0 {
		if c.rest, err = r.decompressor.decompress(codec, c.rest); err != nil {
			return err
		}
	}
	firstOffset, firstTime, lastTime := int64(e.Uint64(batch)), int64(e.Uint64(batch[27:])), int64(e.Uint64(batch[35:]))
	for range count {
		fields := c.field()
		if len(fields) == 0 {
			return errMalformed
		}
		f, record := cursor{rest: fields[1:]}, &r.record
		record.Time = firstTime + f.varint()
		record.Offset = firstOffset + f.varint()
		record.Key = f.field()
		record.Value = f.field()
		if record.headers = f.rest; f.failed {
			return errMalformed
		}
		if attributes&logAppendTime != 0 {
			record.Time = lastTime
		}
		r.emit()
	}
	return nil
}

func (r *Reader) emit() {
	if r.record.Offset >= r.next {
		r.next = r.record.Offset + 1
		r.yield(&r.record)
	}
}

// readOld reads a message of format 0 or 1, which topics from before Kafka 0.11
// may still hold. A compressed one has more messages as its value.
func (r *Reader) readOld(message []byte) error {
	outer, attributes, err := r.parseOld(message)
	if err != nil {
		return err
	}
	codec := Codec(attributes & codecMask)
	if codec == None {
		r.record = outer
		r.emit()
		return nil
	}
	set, err := r.decompressor.decompress(codec, outer.Value)
	if err != nil {
		return err
	}
	// The outer offset is that of the last message, whether theirs are relative or not.
	var base int64
	for inner, rest := cutEntry(set); inner != nil; inner, rest = cutEntry(rest) {
		base = outer.Offset - int64(binary.BigEndian.Uint64(inner))
	}
	for inner, rest := cutEntry(set); inner != nil; inner, rest = cutEntry(rest) {
		if r.record, _, err = r.parseOld(inner); err != nil {
			return err
		}
		if r.record.Offset += base; attributes&logAppendTime != 0 {
			r.record.Time = outer.Time
		}
		r.emit()
	}
	r.next = max(r.next, outer.Offset+1)
	return nil
}

// parseOld reads offset (8), length (4), CRC-32 (4), format (1), attributes (1),
// in format 1 a time (8), and then a key and a value, each after its length (4).
func (r *Reader) parseOld(message []byte) (record Record, attributes byte, err error) {
	e := binary.BigEndian
	if len(message) < 26 {
		return record, 0, errMalformed
	}
	if r.CheckCRCs && crc32.ChecksumIEEE(message[16:]) != e.Uint32(message[12:]) {
		return record, 0, errChecksum
	}
	record = Record{Offset: int64(e.Uint64(message)), Time: -1}
	c := cursor{rest: message[18:]}
	if message[16] == 1 {
		record.Time, c.rest = int64(e.Uint64(c.rest)), c.rest[8:]
	}
	record.Key = c.take(c.int32())
	if record.Value = c.take(c.int32()); c.failed {
		return record, 0, errMalformed
	}
	return record, message[17], nil
}

type cursor struct {
	rest   []byte
	failed bool
}

func (c *cursor) varint() int64 {
	if len(c.rest) > 0 && c.rest[0] < 0x80 {
		b := int64(c.rest[0])
		c.rest = c.rest[1:]
		return b>>1 ^ -(b & 1)
	}
	value, n := binary.Varint(c.rest)
	if n <= 0 {
		c.failed = true
		return 0
	}
	c.rest = c.rest[n:]
	return value
}

func (c *cursor) int32() int64 {
	if p := c.take(4); p != nil {
		return int64(int32(binary.BigEndian.Uint32(p)))
	}
	return 0
}

// take returns nil for a negative size, which stands for null.
func (c *cursor) take(size int64) []byte {
	if size > int64(len(c.rest)) {
		c.failed = true
	}
	if size < 0 || c.failed {
		return nil
	}
	p := c.rest[:size:size]
	c.rest = c.rest[size:]
	return p
}

func (c *cursor) field() []byte { return c.take(c.varint()) }
