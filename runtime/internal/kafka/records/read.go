package records

import (
	"errors"
	"fmt"
	"iter"
)

var (
	errMalformed = errors.New("it is malformed")
	errChecksum  = errors.New("its checksum is wrong")
)

// Record is one record. Its bytes are valid only while it is being yielded.
type Record struct {
	Offset int64
	Time   int64 // in milliseconds, or -1 if it has none
	// LeaderEpoch is that of the leader that wrote it, or -1 if the format has none.
	LeaderEpoch int32
	Key, Value  []byte // nil if null
	headers     []byte
}

// Header returns the value of the last header of that name, or nil if there is
// none or it is null.
func (r *Record) Header(name string) (found []byte) {
	c := cursor{rest: r.headers}
	for left := c.varint(); left > 0 && !c.failed; left-- {
		key := c.field()
		value := c.field()
		if string(key) == name {
			found = value
		}
	}
	return found
}

// Reader reads what a fetch returned. It is not safe for concurrent use.
type Reader struct {
	CheckCRCs bool

	decompressor decompressor
	record       Record
	next         int64 // All before this offset is dealt with.
	yield        func(*Record)
}

// Read yields each record at or after the offset from, except for transaction
// markers and the records of aborted transactions. It returns the offset to
// fetch next, which is valid with an error too. A last batch that is cut short
// is left for that fetch.
func (r *Reader) Read(data []byte, from int64, aborted []Aborted, yield func(*Record)) (next int64, err error) {
	r.next = from
	r.yield = yield
	filter := newAbortFilter(aborted)
	for entry, rest := cutEntry(data); entry != nil; entry, rest = cutEntry(rest) {
		switch {
		case isBatch(entry):
			err = r.readBatch(entry, &filter)
		case isOldMessage(entry):
			err = r.readOldMessage(entry)
		default:
			err = errMalformed
		}
		if err != nil {
			return r.next, fmt.Errorf("the record batch at offset %d: %w", r.next, err)
		}
	}
	return r.next, nil
}

func (r *Reader) readBatch(batch encodedBatch, filter *abortFilter) error {
	if r.CheckCRCs && batch.computeChecksum() != batch.int32At(checksumAt) {
		return errChecksum
	}
	// The filter must see every batch, also those that we have read before.
	wanted := filter.admit(batch)
	if wanted && batch.lastOffset() >= r.next {
		if err := r.readRecords(batch); err != nil {
			return err
		}
	}
	r.next = max(r.next, batch.lastOffset()+1) // Compaction may have taken its last records.
	return nil
}

func (r *Reader) readRecords(batch encodedBatch) error {
	count := batch.int32At(countAt)
	all := cursor{rest: batch[HeaderSize:]}
	if batch.codec() != None && count > 0 {
		plain, err := r.decompressor.decompress(batch.codec(), all.rest)
		if err != nil {
			return err
		}
		all.rest = plain
	}

	firstOffset := batch.int64At(firstOffsetAt)
	firstTime := batch.int64At(firstTimeAt)
	hasBrokersTime := batch.has(logAppendTime)
	record := &r.record
	record.LeaderEpoch = batch.int32At(leaderEpochAt)
	for range count {
		encoded := all.field()
		if len(encoded) == 0 {
			return errMalformed
		}
		fields := cursor{rest: encoded[1:]} // The attributes are unused.
		record.Time = firstTime + fields.varint()
		record.Offset = firstOffset + fields.varint()
		record.Key = fields.field()
		record.Value = fields.field()
		record.headers = fields.rest
		if fields.failed {
			return errMalformed
		}
		if hasBrokersTime {
			record.Time = batch.int64At(lastTimeAt)
		}
		r.yieldIfNew()
	}
	return nil
}

// yieldIfNew passes over the records before the one that was asked for, which its batch may have.
func (r *Reader) yieldIfNew() {
	if r.record.Offset >= r.next {
		r.next = r.record.Offset + 1
		r.yield(&r.record)
	}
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
		for entry, rest := cutEntry(data); entry != nil; entry, rest = cutEntry(rest) {
			if !isBatch(entry) {
				continue
			}
			batch := encodedBatch(entry)
			header := Header{
				FirstOffset: batch.int64At(firstOffsetAt),
				LeaderEpoch: batch.int32At(leaderEpochAt),
				LastTime:    batch.int64At(lastTimeAt),
			}
			if !yield(header) {
				return
			}
		}
	}
}
