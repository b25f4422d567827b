package journal

import (
	"errors"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

const (
	// maxUnstoredBytes bounds the records that wait for the disk. Past it, puts wait.
	maxUnstoredBytes = 2 << 20
	// maxPutBytes keeps a put well within the largest record.
	maxPutBytes = 1 << 30
)

var (
	errBusy     = errors.New("the disk is slower than the sources")
	errClosed   = errors.New("the channel is closed")
	errTooLarge = errors.New("a batch may hold at most 1 GiB")
)

// Reserve implements channel.Channel.
func (j *Journal) Reserve(put channel.Lease, held int) (channel.Room, error) {
	if put.Bytes > maxPutBytes {
		return channel.Room{}, errTooLarge
	}
	diskIsBehind := j.writer.unstoredBytes.Load() >= maxUnstoredBytes

	j.mu.Lock()
	defer j.mu.Unlock()
	switch {
	case j.refusal != nil:
		return channel.Room{}, j.refusal
	case !j.options.Limits.Fits(len(put.Events), j.length+j.reserved, held):
		return channel.Room{}, channel.ErrFull
	case diskIsBehind:
		return channel.Room{}, errBusy
	}
	j.reserved += len(put.Events)
	return channel.Room{Events: len(put.Events)}, nil
}

// Cancel implements channel.Channel.
func (j *Journal) Cancel(room channel.Room) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reserved -= room.Events
}

// Put implements channel.Channel. It only queues the events for the writer, and
// Progress tells when they are stored. With the zero Room it goes past every limit.
func (j *Journal) Put(room channel.Room, put channel.Lease) uint64 {
	// Holding the queue's lock throughout keeps the records in the order of their positions.
	w := &j.writer
	w.queueMu.Lock()
	defer w.queueMu.Unlock()

	now := time.Now()
	sizeBefore := len(w.queued.records)
	w.queued.records = record.AppendClaimed(w.queued.records, put.Events, put.Claims, now, j.cipher)
	w.unstoredBytes.Add(int64(len(w.queued.records) - sizeBefore))

	j.mu.Lock()
	put.Seq = j.end
	j.end = put.End()
	j.claimed.add(put.Claims, put.Seq)
	j.putTimes.Note(put.Seq, now, j.firstUnfinished())
	j.length += len(put.Events)
	j.reserved -= room.Events
	j.mu.Unlock()

	// The events are kept too, so that a sink which keeps up need not decode them.
	put.Owner.Retain()
	w.queued.puts = append(w.queued.puts, put)
	w.wake()
	return put.End()
}

// Progress implements channel.Channel.
func (j *Journal) Progress() (stored, safe uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	safe = j.synced
	for _, span := range j.doubtful {
		if first := j.delivered.Gap(span.Start).Start; first < span.End {
			safe = min(safe, first)
		}
	}
	return j.stored, safe
}

// WaitForDisk waits while the disk works and is behind the puts.
func (j *Journal) WaitForDisk() {
	for {
		// A reservation for no events needs no Cancel.
		_, err := j.Reserve(channel.Lease{}, 0)
		if !errors.Is(err, errBusy) {
			return
		}
		time.Sleep(time.Millisecond)
	}
}
