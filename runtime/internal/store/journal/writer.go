package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

const (
	// tidyEvery is how long the checkpoint may go unsynced.
	tidyEvery = time.Second
	// retryEvery is how often a full or failing disk is tried again.
	retryEvery = 250 * time.Millisecond
	// An idle segment that is all delivered is deleted once it is this large.
	worthDeleting = 256 << 10
)

// group is puts that share a sync: their records, back to back, and their events.
type group struct {
	bytes []byte
	puts  []channel.Lease
}

// writer is the goroutine that changes the data folders. While it syncs one
// group, the next gathers.
type writer struct {
	*Journal

	mu        sync.Mutex
	queued    group
	unwritten atomic.Int64 // bytes, with those being written
	released  atomic.Bool  // The queued puts are to wait no longer.

	work       chan struct{}
	quit, done chan struct{}

	// The rest belongs to the goroutine.
	writing group
	offset  int // of what is left of writing.bytes
	// ahead is how much of queued is in the active segment already; see writeAhead.
	ahead    struct{ bytes, puts int }
	active   *segment
	file     disk.File // of active
	turn     int       // among the data folders
	serial   uint64
	unsynced bool
	failure  error
}

func (w *writer) wake() {
	select {
	case w.work <- struct{}{}:
	default:
	}
}

func (w *writer) start() {
	w.work, w.quit, w.done = make(chan struct{}, 1), make(chan struct{}), make(chan struct{})
	w.report(w.checkSpace())
	w.wake()
	go w.run()
}

// stop stores what it can, and fails if that is not everything.
func (w *writer) stop() error {
	close(w.quit)
	<-w.done
	err := errors.Join(w.flush(), w.retire())
	w.Journal.mu.Lock()
	defer w.Journal.mu.Unlock()
	if w.refusal = errClosed; w.end > w.stored {
		w.size -= int(w.end - w.stored)
		return fmt.Errorf("%d events could not be stored, and were not acknowledged: %w", w.end-w.stored, err)
	}
	return err
}

func (w *writer) run() {
	defer close(w.done)
	var tidy, retry <-chan time.Time
	lastSync := time.Now()
	for {
		work := w.work
		if w.failure != nil {
			if work = nil; retry == nil {
				retry = time.After(retryEvery)
			}
		}
		if tidy == nil && (w.unsynced || w.marks.dirty.Load()) {
			tidy = time.After(w.env.Clock.Until(tidyEvery))
		}
		select {
		case <-w.quit:
			return
		case <-work:
			w.reclaim(false)
			w.storeOrWriteAhead()
		case <-retry:
			retry = nil
			w.reclaim(true)
			w.attempt()
		case <-tidy:
			if tidy = nil; w.unsynced && time.Since(lastSync) >= w.options.SyncEvery {
				lastSync = time.Now()
				if err := w.sync(); err != nil {
					w.report(errors.Join(err, w.retire()))
				}
			}
			w.syncCheckpoint(false)
			w.reclaim(w.active != nil && w.active.size >= worthDeleting && w.ahead.puts == 0)
		}
	}
}

// attempt stores what is queued, and decides whether more may be.
func (w *writer) attempt() {
	err := w.flush()
	if err != nil {
		w.env.Counter("EventPutErrorCount").Add(1)
	} else {
		err = w.checkSpace()
	}
	w.report(err)
}

func (w *writer) report(failure error) {
	w.Journal.mu.Lock()
	w.refusal = failure
	w.Journal.mu.Unlock()
	if failure != nil {
		w.env.Failing(failure)
	} else if w.failure != nil {
		w.env.Working()
		w.env.Wake()
	}
	w.failure = failure
}

// checkSpace fails unless the active segment's folder, or another, has room.
func (w *writer) checkSpace() (err error) {
	dirs := w.options.DataDirs
	for range dirs {
		var free int64
		dir := dirs[w.turn%len(dirs)]
		if free, err = w.options.FS.Free(dir); err == nil && free >= w.options.MinFree {
			return nil
		} else if err == nil {
			err = fmt.Errorf("the disk is full: %s has %d bytes free, and minimumRequiredSpace is %d", dir, free, w.options.MinFree)
		}
		if w.active == nil {
			w.turn++
		}
		err = errors.Join(err, w.retire())
	}
	return err
}

// flush stores what failed last time, and then all that is queued.
func (w *writer) flush() error {
	for swapped := false; ; {
		if len(w.writing.puts) == 0 {
			if swapped {
				return nil
			}
			if w.writing.bytes = w.writing.bytes[:0]; cap(w.writing.bytes) > 4*maxUnwritten {
				w.writing.bytes = nil
			}
			w.mu.Lock()
			w.writing, w.queued, w.offset, swapped = w.queued, w.writing, 0, true
			w.mu.Unlock()
			w.ahead.bytes, w.ahead.puts = 0, 0
		} else if err := w.append(); err != nil {
			if w.active != nil {
				_ = w.file.Truncate(w.active.size) // If this fails too, the next segment overrides it.
			}
			return errors.Join(err, w.retire())
		}
	}
}

// append stores as many of the group's records as fit in one segment.
func (w *writer) append() error {
	data, limit := w.writing.bytes[w.offset:], w.sizeLimit()
	if w.active != nil && w.active.size+int64(record.HeaderSize+record.Peek(data).Size) > limit {
		if err := w.retire(); err != nil {
			return err
		}
	}
	fresh := w.active == nil
	if fresh {
		if err := w.begin(w.writing.puts[0].Seq); err != nil {
			return err
		}
	}
	start, size, count := w.active.size, 0, 0
	for _, put := range w.writing.puts {
		next := size + record.HeaderSize + record.Peek(data[size:]).Size
		if count > 0 && start+int64(next) > limit {
			break
		}
		record.Place(data[size:], put.Seq, start+int64(size))
		size, count = next, count+1
	}
	if _, err := w.file.WriteAt(data[:size], start); err != nil {
		return err
	}
	if w.unsynced = w.options.SyncEvery > 0; !w.unsynced {
		if err := w.file.Sync(); err != nil {
			return err
		}
	}
	w.publish(w.writing.puts[:count], data)
	w.writing.puts, w.offset = slices.Delete(w.writing.puts, 0, count), w.offset+size
	w.unwritten.Add(-int64(size))
	w.env.Wake()
	return nil
}

func (w *writer) sizeLimit() int64 { return min(segmentSize, w.options.MaxFileSize) }

// begin makes a segment. It is listed at once, so that an empty one gets deleted.
func (w *writer) begin(first uint64) error {
	o := &w.options
	dir := o.DataDirs[w.turn%len(o.DataDirs)]
	w.serial++
	s := &segment{path: filepath.Join(dir, fmt.Sprintf(segmentName, first, w.serial)), first: first, end: first, serial: w.serial}
	f, err := o.FS.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		w.turn++
		return err
	}
	s.size, w.active, w.file = record.PreambleSize, s, f
	w.Journal.mu.Lock()
	w.segments = append(w.segments, s)
	w.Journal.mu.Unlock()
	if _, err := f.WriteAt(record.AppendPreamble(nil), 0); err != nil {
		return err
	}
	return o.FS.SyncDir(dir)
}

// publish makes stored puts available. Those that the reader would come to next
// are handed over in memory.
func (w *writer) publish(puts []channel.Lease, data []byte) {
	j, s := w.Journal, w.active
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, put := range puts {
		size := record.HeaderSize + record.Peek(data).Size
		data, s.size, s.end = data[size:], s.size+int64(size), put.End()
		if j.next.position == put.Seq && j.readyBytes < maxReady && j.env.Consumed {
			j.ready.Push(put)
			j.readyBytes += put.Bytes
			j.next = place{put.End(), s, s.size}
		} else {
			put.Owner.Release()
		}
	}
	if j.stored = s.end; !w.unsynced {
		j.synced = j.stored
	}
}

// sync is for a journal that does not sync each group.
func (w *writer) sync() error {
	w.unsynced = false
	if err := w.file.Sync(); err != nil {
		return err
	}
	w.Journal.mu.Lock()
	w.synced = w.stored
	w.Journal.mu.Unlock()
	w.env.Wake()
	return nil
}

// retire closes the active segment, and moves on to the next folder.
func (w *writer) retire() (err error) {
	if w.active == nil {
		return nil
	}
	if w.unsynced {
		err = w.sync()
	}
	err = errors.Join(err, w.file.Close())
	w.active, w.file, w.turn = nil, nil, w.turn+1
	w.ahead.bytes, w.ahead.puts = 0, 0
	return err
}

// reclaim deletes the segments with nothing left in them. It leaves the active
// one, unless told otherwise.
func (w *writer) reclaim(activeToo bool) {
	j := w.Journal
	j.flume.announce(j, false)
	var spent []*segment
	j.mu.Lock()
	for _, s := range j.segments {
		if s.first > j.next.position {
			break // Those beyond are unread.
		}
		if (activeToo || s != w.active) && j.settled.Gap(s.first).Start >= s.end {
			spent = append(spent, s)
		}
	}
	j.mu.Unlock()
	if len(spent) == 0 {
		return
	}

	// The checkpoint goes first, so that a segment which is gone is never missed.
	if j.marks.dirty.Load() {
		j.syncCheckpoint(false)
	}
	for _, s := range spent {
		var err error
		if s == w.active {
			err = w.retire()
		}
		j.reader.leave(s)
		if err = errors.Join(err, j.options.FS.Remove(s.path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			j.env.Warn("cannot delete a file whose events are delivered", component.Err(err))
			continue
		}
		j.mu.Lock()
		j.segments = slices.DeleteFunc(j.segments, func(other *segment) bool { return other == s })
		j.mu.Unlock()
	}
}
