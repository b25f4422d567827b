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

// reader brings events back from the disk, in the goroutine of whichever sink
// finds none in memory.
type reader struct {
	*Journal
	damaged  func(error)
	onlooker bool // An agent may be deleting segments meanwhile.

	mu      sync.Mutex
	segment *segment
	file    disk.File
	scanner record.Scanner
	decoder record.Decoder
	batches event.Pool
	putAt   time.Time // of the record last read
	began   int64     // its offset
	retryAt time.Time
}

// fill reads one record, and reports whether that got anywhere.
func (r *reader) fill() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.retryAt.IsZero() && time.Now().Before(r.retryAt) {
		return false
	}
	if err := r.read(); err != nil {
		// A missing key or a failing disk may be mended, so nothing is skipped.
		r.env.Counter("EventTakeErrorCount").Add(1)
		r.env.Failing(err)
		r.retryAt = time.Now().Add(time.Second)
		time.AfterFunc(time.Second, r.env.Wake)
		return false
	}
	if !r.retryAt.IsZero() {
		r.retryAt = time.Time{}
		r.env.Working()
	}
	return true
}

// skipSettled moves next to the first position from there on that has an event
// to deliver, or else to stored. It returns the segment of that position, which
// is nil for one of Flume's. The journal's mutex is held.
func (j *Journal) skipSettled() *segment {
	for {
		position := j.settled.Gap(j.next.position).Start
		if j.next.position = min(position, j.stored); j.flume != nil && position < j.flume.end() {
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
		j.next.position = s.first
	}
}

// read moves next on by one record, or past damage.
func (r *reader) read() error {
	j := r.Journal
	j.mu.Lock()
	s := j.skipSettled()
	from, stored := j.next, j.stored
	var (
		size int64
		end  uint64
	)
	if s != nil {
		size, end = s.size, s.end
	}
	j.mu.Unlock()
	switch {
	case from.position == stored:
		return nil
	case s == nil:
		return j.flume.read(r, from.position)
	case from.segment != s:
		from.offset = 0
	}

	err := r.seek(s, from.offset)
	if err == nil && size < 0 {
		size, err = r.file.Size()
	}
	for err == nil {
		var found record.Record
		began := r.scanner.Offset()
		if found, err = r.scanner.Next(size); err != nil || found.Seq >= end {
			break
		}
		if found.End() <= from.position {
			continue
		}
		b := r.batches.Get()
		r.decoder.Cipher, r.putAt, r.began = j.cipher, found.Time, found.Offset
		if err = r.decoder.Decode(b, found.Header, found.Payload); errors.Is(err, record.ErrMalformed) {
			b.Release()
			err = nil
			continue
		} else if err != nil {
			b.Release()
			break
		}
		r.skip(from.position, found.Seq, func() string { return fmt.Sprintf("bytes %d to %d of %s are damaged", began, found.Offset, s.path) })
		r.offer(channel.Lease{Events: b.Events, Seq: found.Seq, Owner: b}, place{min(found.End(), end), s, r.scanner.Offset()})
		return nil
	}
	switch gone := errors.Is(err, fs.ErrNotExist); {
	case gone && r.onlooker:
		r.offer(channel.Lease{}, place{position: end})
	case gone || err == nil || errors.Is(err, io.EOF):
		r.skip(from.position, end, func() string {
			return fmt.Sprintf("%s is damaged or cut short from byte %d, or the file after it is missing", s.path, from.offset)
		})
		r.offer(channel.Lease{}, place{end, s, from.offset})
	default:
		return errors.Join(fmt.Errorf("cannot read %s: %w", s.path, err), r.closeFile())
	}
	return nil
}

// seek has the scanner go on from an offset of a segment.
func (r *reader) seek(s *segment, offset int64) error {
	if r.segment != s {
		if err := r.closeFile(); err != nil {
			return err
		}
		f, err := r.options.FS.OpenFile(s.path, os.O_RDONLY)
		if err != nil {
			return err
		}
		r.segment, r.file = s, f
	} else if r.scanner.Offset() == offset {
		return nil
	}
	r.scanner.Reset(r.file, offset)
	return nil
}

// offer makes ready the undelivered events of a lease, from next up to a new
// place, and moves next there. It takes over the lease, which may be empty.
func (r *reader) offer(l channel.Lease, to place) {
	j := r.Journal
	j.mu.Lock()
	defer j.mu.Unlock()
	if l.Owner != nil {
		if !r.putAt.IsZero() {
			j.earlierAges.Note(l.Seq, r.putAt, j.unsettled())
		}
		end := min(l.End(), to.position)
		for gap := j.settled.Gap(max(l.Seq, j.next.position)); gap.Start < end; gap = j.settled.Gap(gap.End) {
			events := l.Events[gap.Start-l.Seq : min(gap.End, end)-l.Seq]
			l.Owner.Retain()
			part := channel.NewLease(events, l.Owner)
			part.Seq = gap.Start
			// A few undelivered events must not keep their whole record in memory.
			if part.Sparse(l.Owner.Footprint()) {
				part = part.Detach()
			}
			j.ready.Push(part)
			j.readyBytes += part.Bytes
		}
		l.Owner.Release()
	}
	j.next = to
}

// skip gives up on the undelivered events among some positions. The checkpoint
// does not call them delivered, so a file that comes back is still read.
func (r *reader) skip(start, end uint64, cause func() string) {
	if start >= end {
		return
	}
	j := r.Journal
	j.mu.Lock()
	n := j.settled.Missing(start, end)
	j.settled.Add(start, end)
	j.size -= int(n)
	j.mu.Unlock()
	if n > 0 {
		r.lost(n, fmt.Errorf("%d events are lost: %s", n, cause()))
		j.writer.wake()
		j.env.Wake()
	}
}

func (r *reader) lost(events uint64, cause error) {
	r.env.Counter("EventLostCount").Add(int64(events))
	r.damaged(cause)
}

// leave closes a segment that is to be deleted, so that its space comes back.
func (r *reader) leave(s *segment) {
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
	f := r.file
	if r.segment, r.file = nil, nil; f == nil {
		return nil
	}
	return f.Close()
}
