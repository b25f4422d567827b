package journal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sort"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

// rereadAfter is how long the reader rests after a failure.
const rereadAfter = time.Second

// reader brings events back from the disk, in the goroutine of whichever sink finds
// none ready.
//
// It lets go of the journal's mutex while it reads, and yet j.next stays put: the
// writer moves that only when it equals j.stored, and then there is nothing to read.
type reader struct {
	journal *Journal
	mode    access

	mu      sync.Mutex // lets one sink read at a time
	segment *segment   // the one that is open, or nil
	file    disk.File  // of segment
	scanner record.Scanner
	decoder record.Decoder
	batches event.Pool
	retryAt time.Time // zero unless the last read failed

	// Of the record that was read last:
	lastPutTime time.Time // zero for Flume's events
	lastOffset  int64
}

// tryRead calls read unless that failed a moment ago, and reports whether it got anywhere.
func (r *reader) tryRead() bool {
	env := &r.journal.env
	r.mu.Lock()
	defer r.mu.Unlock()
	wasFailing := !r.retryAt.IsZero()
	if wasFailing && time.Now().Before(r.retryAt) {
		return false
	}

	if err := r.read(); err != nil {
		// A missing key or a failing disk may be mended, so nothing is skipped.
		env.Counter("EventTakeErrorCount").Add(1)
		env.Failing(err)
		r.retryAt = time.Now().Add(rereadAfter)
		time.AfterFunc(rereadAfter, env.Wake)
		return false
	}
	if wasFailing {
		r.retryAt = time.Time{}
		env.Working()
	}
	return true
}

// skipFinished moves j.next on to the first event that is still to be delivered, or
// else to j.stored. It returns that event's segment, or nil if there is no such event
// or it is one of Flume's. The caller holds j.mu.
func (j *Journal) skipFinished() *segment {
	for {
		position := j.finished.Gap(j.next.position).Start
		j.next.position = min(position, j.stored)
		if j.isFlumes(position) {
			return nil
		}
		i := sort.Search(len(j.segments), func(i int) bool { return j.segments[i].end > position })
		if i == len(j.segments) {
			j.next.position = j.stored
			return nil
		}
		s := j.segments[i]
		if s.first <= position {
			return s
		}
		// No segment holds this position. The next one may begin with finished events.
		j.next.position = s.first
	}
}

// unread is the part of a segment that lies ahead of the reader. Its bounds are
// copies, since the writer may extend the segment during a read.
type unread struct {
	segment    *segment
	start, end uint64 // positions
	offset     int64  // The record with start lies here or later.
	size       int64  // as in segment
}

// read moves j.next on by one record, or past damage.
func (r *reader) read() error {
	j := r.journal
	j.mu.Lock()
	s := j.skipFinished()
	caughtUp := j.next.position == j.stored
	part := unread{segment: s, start: j.next.position}
	if s != nil {
		part.end = s.end
		part.size = s.size
	}
	if j.next.segment == s {
		part.offset = j.next.offset
	}
	j.mu.Unlock()

	switch {
	case caughtUp:
		return nil
	case s == nil:
		return r.readFlumes(part.start)
	default:
		return r.readSegment(part)
	}
}

// readSegment reads one record of a segment, or passes over the rest of it if it has none.
func (r *reader) readSegment(part unread) error {
	err := r.readRecord(part)
	if err == nil {
		return nil
	}
	path := part.segment.path
	fileIsGone := errors.Is(err, fs.ErrNotExist)
	switch {
	case fileIsGone && r.mode == readOnly:
		// The agent has delivered and deleted it meanwhile.
		r.moveTo(cursor{position: part.end})
		return nil
	case fileIsGone || errors.Is(err, io.EOF):
		// A segment is taken to end where the next begins, so a missing one looks like this too.
		cause := fmt.Sprintf("%s is damaged or cut short from byte %d, or the file after it is missing", path, part.offset)
		r.markLost(part.start, part.end, cause)
		r.moveTo(cursor{position: part.end, segment: part.segment, offset: part.offset})
		return nil
	default:
		// The next try opens the file afresh.
		closeErr := r.closeFile()
		return errors.Join(fmt.Errorf("cannot read %s: %w", path, err), closeErr)
	}
}

// readRecord makes ready the first intact record with unread events. It returns io.EOF
// if there is none.
func (r *reader) readRecord(part unread) error {
	if err := r.seek(part.segment, part.offset); err != nil {
		return err
	}
	if part.size == wholeFile {
		size, err := r.file.Size()
		if err != nil {
			return err
		}
		part.size = size
	}

	for {
		searchedFrom := r.scanner.Offset()
		found, err := r.scanner.Next(part.size)
		if err != nil {
			return err
		}
		if found.Seq >= part.end {
			return io.EOF // A failed write left this, and the next segment overrides it.
		}
		if found.End() <= part.start {
			continue
		}
		batch, err := r.decode(found)
		if errors.Is(err, record.ErrMalformed) {
			continue // It is counted as lost with the gap before the next record.
		}
		if err != nil {
			return err
		}

		if part.start < found.Seq {
			cause := fmt.Sprintf("bytes %d to %d of %s are damaged", searchedFrom, found.Offset, part.segment.path)
			r.markLost(part.start, found.Seq, cause)
		}
		after := cursor{position: min(found.End(), part.end), segment: part.segment, offset: r.scanner.Offset()}
		r.makeReady(batch, found.Seq, after)
		return nil
	}
}

func (r *reader) decode(found record.Record) (*event.Batch, error) {
	r.lastPutTime = found.Time
	r.lastOffset = found.Offset
	r.decoder.Cipher = r.journal.cipher
	batch := r.batches.Get()
	if err := r.decoder.Decode(batch, found.Header, found.Payload); err != nil {
		batch.Release()
		return nil, err
	}
	return batch, nil
}

// makeReady offers Take the events of a batch that lie from j.next up to a new cursor,
// and moves j.next there. The batch begins at the position first, and is used up.
func (r *reader) makeReady(batch *event.Batch, first uint64, to cursor) {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if !r.lastPutTime.IsZero() {
		j.readPutTimes.Note(first, r.lastPutTime, j.firstUnfinished())
	}

	// An earlier run may have delivered any of the events, so each gap between those
	// that are finished becomes a lease of its own.
	start := max(first, j.next.position)
	end := min(first+uint64(len(batch.Events)), to.position)
	for gap := j.finished.Gap(start); gap.Start < end; gap = j.finished.Gap(gap.End) {
		events := batch.Events[gap.Start-first : min(gap.End, end)-first]
		batch.Retain()
		lease := channel.NewLease(events, batch)
		lease.Seq = gap.Start
		// A few undelivered events must not keep their whole record in memory.
		if lease.Sparse(batch.Footprint()) {
			lease = lease.Detach()
		}
		j.pushReady(lease)
	}
	batch.Release()
	j.next = to
}

func (r *reader) moveTo(to cursor) {
	j := r.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	j.next = to
}

// markLost gives up on the undelivered events from start up to end. They become
// finished but not delivered, so the next start reads a file that has come back.
func (r *reader) markLost(start, end uint64, cause string) {
	j := r.journal
	j.mu.Lock()
	lost := j.finished.Missing(start, end)
	j.finished.Add(start, end)
	j.length -= int(lost)
	j.mu.Unlock()
	if lost == 0 {
		return
	}
	j.reportLost(lost, fmt.Errorf("%d events are lost: %s", lost, cause))
	j.writer.wake() // Their segment may be finished now,
	j.env.Wake()    // and there is room for more.
}

func (j *Journal) reportLost(events uint64, cause error) {
	j.env.Counter("EventLostCount").Add(int64(events))
	j.damaged(cause)
}

// seek has the scanner go on from an offset of a segment.
func (r *reader) seek(s *segment, offset int64) error {
	if r.segment == s {
		// A Reset would throw away what the scanner has read ahead.
		if r.scanner.Offset() != offset {
			r.scanner.Reset(r.file, offset)
		}
		return nil
	}

	if err := r.closeFile(); err != nil {
		return err
	}
	f, err := r.journal.options.FS.OpenFile(s.path, os.O_RDONLY)
	if err != nil {
		return err
	}
	r.segment = s
	r.file = f
	r.scanner.Reset(f, offset)
	return nil
}

// closeIfReading lets go of a segment that is to be deleted.
func (r *reader) closeIfReading(s *segment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.segment == s {
		_ = r.closeFile() // It was only read.
	}
}

func (r *reader) close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.closeFile()
}

func (r *reader) closeFile() error {
	if r.file == nil {
		return nil
	}
	err := r.file.Close()
	r.segment = nil
	r.file = nil
	return err
}
