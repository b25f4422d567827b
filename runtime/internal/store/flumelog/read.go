package flumelog

import (
	"bytes"
	"fmt"
	"hash/crc32"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

const (
	// readSize is about how many bytes one Read takes in.
	readSize = 1 << 20
	// maxGap is how far apart two records may lie and still be read together.
	maxGap = 32 << 10
)

// EventError says that one event cannot be read, and never will be.
type EventError struct {
	Index  int // in the backlog
	File   string
	Offset int64
	Reason string
}

func (e *EventError) Error() string {
	return fmt.Sprintf("%s: the event at offset %d %s", e.File, e.Offset, e.Reason)
}

// Read appends up to limit events to batch, from index from on, and returns the
// index that follows them. It stops after about a megabyte.
//
// With an error, the events before next are still appended. If it is an
// *EventError, the event at next is damaged, and reading can go on at next+1.
// Any other error is the disk's, and may pass.
func (b *Backlog) Read(batch *event.Batch, from, limit int) (next int, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	end := from + min(limit, len(b.queue)-from)
	d := decoder{batch: batch, names: &b.names}
	var l *log
	var size int64
	for next = from; next < end && size < readSize; next++ {
		p := b.queue[next]
		if l == nil || l.id != p.log() {
			l = b.logs[p.log()]
		}
		payload, reason, err := b.payload(l, b.queue[next:end])
		if err != nil {
			return next, err
		}
		if reason == "" {
			reason = d.put(payload[headerSize:])
		}
		if reason != "" {
			return next, &EventError{next, l.file.Name(), p.offset(), reason}
		}
		size += int64(len(payload))
	}
	return next, nil
}

// The reasons in an EventError.
const (
	reasonBlanked  = "was blanked by Flume's repair tool"
	reasonGarbled  = "is damaged"
	reasonChecksum = "fails its checksum"
)

// payload returns that of the first of events in clear, or the reason why not.
func (b *Backlog) payload(l *log, events []pointer) (payload []byte, reason string, err error) {
	offset := events[0].offset()
	var ahead int64
	if !b.window.holds(l, offset, peekSize) {
		ahead = reach(events)
	}
	r, ok, err := b.window.record(l, offset, ahead)
	switch {
	case !ok || r.kind != kindPut:
		return nil, reasonGarbled, err
	case r.blanked:
		return nil, reasonBlanked, nil
	case !b.window.holds(l, offset, r.size):
		ahead = reach(events)
	}
	whole, err := b.window.get(l, offset, r.size, ahead)
	if int64(len(whole)) < r.size {
		return nil, reasonGarbled, err
	}
	if l.decrypt == nil {
		return whole[frameSize:], "", nil
	}
	if cap(b.plain) > readSize {
		b.plain = nil
	}
	b.plain = append(b.plain[:0], whole[frameSize:]...)
	l.decrypt(b.plain)
	return b.plain, "", nil
}

// reach returns how many bytes from the first of events cover its neighbours.
// It guesses the length of the last.
func reach(events []pointer) int64 {
	last := events[0]
	for _, p := range events[1:] {
		if p < last || p-last > maxGap || p-events[0] > windowSize-4096 {
			break
		}
		last = p
	}
	return int64(last-events[0]) + 4096
}

// decoder copies events into a batch. Neighbours with equal headers share them.
type decoder struct {
	batch   *event.Batch
	names   *event.Names
	encoded []byte // the last headers, in the batch
	headers []event.Header
}

// The fields of Flume's Put, FlumeEvent and FlumeEventHeader messages. Flume writes
// them in this order, so any other order is damage.
const (
	putEventField    = 1
	putChecksumField = 2

	eventHeaderField = 1
	eventBodyField   = 2

	headerKeyField   = 1
	headerValueField = 2
)

// put appends the event in the body of a put, or returns the reason why not.
func (d *decoder) put(p []byte) (reason string) {
	encoded, _, err := protobuf.Undelimit(p)
	if err != nil {
		return reasonGarbled
	}
	put := protobuf.Scan(encoded)
	if !put.Next() || put.Field() != putEventField {
		return reasonGarbled
	}
	headers, count, body, ok := splitEvent(put.Bytes())
	if !ok {
		return reasonGarbled
	}
	hasChecksum := put.Next()
	if hasChecksum && (put.Field() != putChecksumField || uint32(put.Fixed()) != crc32.ChecksumIEEE(body)) {
		return reasonChecksum
	}
	if put.Err() != nil || put.Left() > 0 {
		return reasonGarbled
	}
	if !bytes.Equal(headers, d.encoded) {
		if err := d.setHeaders(headers, count); err != nil {
			return reasonGarbled
		}
	}
	d.batch.Add(d.headers, d.batch.Copy(body))
	return ""
}

// splitEvent leaves the headers of a FlumeEvent encoded, since they are often those of the last one.
func splitEvent(encoded protobuf.Message) (headers protobuf.Message, count int, body []byte, ok bool) {
	fields := protobuf.Scan(encoded)
	for fields.Next() && fields.Field() == eventHeaderField {
		count++
		headers = encoded[:len(encoded)-fields.Left()]
	}
	body = fields.Bytes()
	ok = fields.Err() == nil && fields.Field() == eventBodyField && fields.Left() == 0
	return headers, count, body, ok
}

// setHeaders copies encoded headers into the batch, and decodes them there.
func (d *decoder) setHeaders(encoded protobuf.Message, count int) error {
	d.encoded = d.batch.Copy(encoded)
	d.headers = d.batch.NewHeaders(count)
	all := protobuf.Scan(d.encoded)
	for all.Next() {
		pair := protobuf.Scan(all.Bytes())
		if !pair.Next() || pair.Field() != headerKeyField {
			return protobuf.ErrDamaged
		}
		header := event.Header{Name: d.names.Intern(pair.Bytes())}
		if pair.Next() && pair.Field() == headerValueField {
			header.Value = pair.Bytes()
		}
		if pair.Err() != nil || pair.Left() > 0 {
			return protobuf.ErrDamaged
		}
		d.headers = append(d.headers, header)
	}
	return all.Err()
}
