package journal

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/disk"
)

const (
	// choresEvery is how long the checkpoint may go unsynced.
	choresEvery = time.Second
	// retryEvery is how often a full or failing disk is tried again.
	retryEvery = 250 * time.Millisecond
)

// group is puts that share a sync.
type group struct {
	records []byte          // one for each put, back to back
	puts    []channel.Lease // each holds a reference to its events
}

// writer is the goroutine that changes the data folders. While it writes and syncs
// one group of puts the next gathers, so a slow disk makes for larger groups.
type writer struct {
	journal *Journal

	queueMu sync.Mutex
	queued  group

	unstoredBytes atomic.Int64 // of the records in queued and in storing
	released      atomic.Bool  // The queued puts are to wait no longer; see Journal.Release.

	wakeUp, quit, done chan struct{}

	// The rest belongs to the goroutine, and after it has ended to stop.

	// storing is the group in hand. Puts leave it as they are stored, and the record of
	// the first that is left begins at storingOffset. After a failure it is not empty.
	storing       group
	storingOffset int
	ahead         writtenAhead

	active     *segment  // where records go, or nil if the next needs a new segment
	activeFile disk.File // of active
	needsSync  bool      // active has stored records that are not synced; only with SyncEvery
	lastSync   time.Time // for SyncEvery

	dirTurn    int    // chooses the data folder of the active segment, or else of the next
	lastSerial uint64 // the highest in any segment's name
	failure    error  // why puts are refused, or nil
}

func (w *writer) start() {
	w.wakeUp = make(chan struct{}, 1)
	w.quit = make(chan struct{})
	w.done = make(chan struct{})
	w.lastSync = time.Now()

	// A full disk does not stop the start, since delivering is what makes room.
	w.setFailure(w.findSpace())
	w.wake()
	go w.run()
}

// wake has the goroutine look for puts to store and segments to delete. It never waits.
func (w *writer) wake() {
	select {
	case w.wakeUp <- struct{}{}:
	default:
	}
}

// stop stores what it can, and fails if that is not everything.
func (w *writer) stop() error {
	close(w.quit)
	<-w.done
	storeErr := w.storeAll()
	closeErr := w.closeSegment()
	err := errors.Join(storeErr, closeErr)

	j := w.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	j.refusal = errClosed
	if j.end > j.stored {
		unstored := j.end - j.stored
		j.length -= int(unstored)
		return fmt.Errorf("%d events could not be stored, and were not acknowledged: %w", unstored, err)
	}
	return err
}

func (w *writer) run() {
	defer close(w.done)
	j := w.journal
	// Each timer is nil unless it has work to wait for, so an idle journal never wakes.
	var chores, retry <-chan time.Time
	for {
		wakeUp := w.wakeUp
		if w.failure != nil {
			// A failing disk is tried by the clock, and not at every commit.
			wakeUp = nil
			if retry == nil {
				retry = time.After(retryEvery)
			}
		}
		somethingToSync := w.needsSync || j.checkpoint.needsSync.Load()
		if somethingToSync && chores == nil {
			chores = time.After(j.env.Clock.Until(choresEvery))
		}

		select {
		case <-w.quit:
			return
		case <-wakeUp:
			w.deleteFinished(keepActive)
			w.storeOrWriteAhead()
		case <-retry:
			retry = nil
			// The disk may be full, and then every byte that can go counts.
			w.deleteFinished(includeActive)
			w.tryStore()
		case <-chores:
			chores = nil
			w.doChores()
		}
	}
}

// doChores does what may lag a little: the syncs that no sender waits for, and deleting
// the active segment once all of it is delivered.
func (w *writer) doChores() {
	j := w.journal
	syncIsDue := w.needsSync && time.Since(w.lastSync) >= j.options.SyncEvery
	if syncIsDue {
		w.lastSync = time.Now()
		if err := w.syncStored(); err != nil {
			closeErr := w.closeSegment()
			w.setFailure(errors.Join(err, closeErr))
		}
	}

	j.syncCheckpoint(copyIfNeeded)

	// Records that were written ahead are in the file, though not yet part of the segment.
	activeMayGo := w.active != nil && w.active.size >= worthDeleting && w.ahead.puts == 0
	if activeMayGo {
		w.deleteFinished(includeActive)
	} else {
		w.deleteFinished(keepActive)
	}
}

// tryStore stores what is queued, and decides whether more puts are accepted.
func (w *writer) tryStore() {
	if err := w.storeAll(); err != nil {
		w.journal.env.Counter("EventPutErrorCount").Add(1)
		w.setFailure(err)
		return
	}
	w.setFailure(w.findSpace())
}

// setFailure has Reserve refuse puts with an error, or accept them if it is nil.
func (w *writer) setFailure(failure error) {
	j := w.journal
	j.mu.Lock()
	j.refusal = failure
	j.mu.Unlock()

	switch {
	case failure != nil:
		j.env.Failing(failure)
	case w.failure != nil:
		j.env.Working()
		j.env.Wake() // Sources may be waiting for room.
	}
	w.failure = failure
}

// findSpace moves on to a data folder that has room, unless the present one has.
// If none has, it returns what is wrong with the last.
func (w *writer) findSpace() error {
	var err error
	for range w.journal.options.DataDirs {
		err = w.checkSpace(w.currentDir())
		if err == nil {
			return nil
		}
		if w.active == nil {
			w.dirTurn++
		} else {
			closeErr := w.closeSegment() // That moves on too.
			err = errors.Join(err, closeErr)
		}
	}
	return err
}

func (w *writer) checkSpace(dir string) error {
	o := &w.journal.options
	free, err := o.FS.Free(dir)
	if err != nil {
		return err
	}
	if free < o.MinFree {
		return fmt.Errorf("the disk is full: %s has %d bytes free, and minimumRequiredSpace is %d", dir, free, o.MinFree)
	}
	return nil
}

func (w *writer) currentDir() string {
	dirs := w.journal.options.DataDirs
	return dirs[w.dirTurn%len(dirs)]
}
