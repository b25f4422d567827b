package agent

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/saved"
	"github.com/flumec/flumec/runtime/source"
)

// saver writes a run of a channel's events to its state folder, at a stop. It makes
// no folder until it gets one. It is safe for concurrent use.
//
// An event is unique if nothing else leads to it: its source cannot read it again,
// and no earlier stop saved it. Only such an event is lost when a write fails.
type saver struct {
	storage *storage
	begin   func(saved.Store) (*saved.Writer, error)

	mu       sync.Mutex
	writer   *saved.Writer
	buffered tally // in the writer
	written  tally
	failed   tally
	err      error // the first
}

type tally struct{ events, unique int }

func (t *tally) add(more tally) {
	t.events += more.events
	t.unique += more.unique
}

func (s *saver) add(events []event.Event, unique bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	more := tally{events: len(events)}
	if unique {
		more.unique = len(events)
	}
	if s.writer == nil && s.err == nil {
		s.writer, s.err = s.open()
	}
	if s.writer == nil {
		s.failed.add(more)
		return
	}
	s.writer.Add(events)
	s.buffered.add(more)
	if s.writer.Full() {
		s.flushLocked()
	}
}

func (s *saver) open() (*saved.Writer, error) {
	dir, err := s.storage.dir(true)
	if err != nil {
		return nil, err
	}
	store := s.storage.savedStoreIn(dir)
	if err := disk.MkdirAll(store.FS, store.Dir); err != nil {
		return nil, err
	}
	writer, err := s.begin(store)
	if err != nil {
		return nil, err
	}
	return writer, nil
}

// used reports whether it has been given any event.
func (s *saver) used() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.writer != nil || s.err != nil
}

// flush returns nil if every event so far is on the disk.
func (s *saver) flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flushLocked()
	return s.err
}

func (s *saver) flushLocked() {
	if s.writer == nil {
		return
	}
	if err := s.writer.Flush(); err != nil {
		s.err = cmp.Or(s.err, err)
		s.failed.add(s.buffered)
	} else {
		s.written.add(s.buffered)
	}
	s.buffered = tally{}
}

// stopResult is what became of the events that a channel had in memory at a stop.
type stopResult struct {
	saved  int
	reread int // that their sources will read again
	lost   int
	// allOnDisk is set if every event that was to be kept is on a disk, be it the
	// channel's, the sinks' or that of the saved events.
	allOnDisk bool
}

// saveUndelivered follows the closing of the channels. It saves what they still have
// in memory, and the bookmarks that keep sources from reading that again.
func (a *Agent) saveUndelivered() error {
	for _, c := range a.channels {
		c.restorer.conclude()
	}
	bookmarks := make([]source.Bookmark, len(a.sources))
	for i, s := range a.sources {
		bookmarks[i] = s.bookmark()
	}
	var errs []error
	for _, c := range a.channels {
		errs = append(errs, c.saveUndelivered(bookmarks))
	}
	for i, s := range a.sources {
		s.keepBookmark(bookmarks[i])
	}
	for _, c := range a.channels {
		c.keepBookmark()
	}
	return errors.Join(errs...)
}

// saveUndelivered saves the channel's events up to the bookmark of each source. They
// go ahead of saved events that were never restored, and of those that have overflowed.
func (c *Channel) saveUndelivered(bookmarks []source.Bookmark) error {
	var leases []channel.Lease
	if volatile, ok := c.queue.(channel.Volatile); ok {
		leases = volatile.Unstored()
	}
	r := &c.restorer
	if len(r.rest.Events) > 0 {
		leases = append(leases, r.rest)
		r.left.Add(-int64(len(r.rest.Events)))
	}

	safe := make([]source.Mark, len(bookmarks))
	for i, s := range c.agent.sources {
		safe[i] = s.safeMark()
	}
	front := saver{storage: c.storage, begin: saved.Store.Prepend}
	for _, l := range leases {
		if l.Origin.Source == 0 {
			// These were restored, and their old file stays until they are saved anew.
			front.add(l.Events, false)
			continue
		}
		i := l.Origin.Source - 1
		mark := source.Mark(l.Origin.Mark)
		if mark > bookmarks[i].Mark {
			c.atStop.reread += len(l.Events)
			continue
		}
		// A source's position does not wait for its copies in an optional channel.
		isBehindPosition := mark <= safe[i]
		isUnique := isBehindPosition || !c.agent.sources[i].readsAgain()
		front.add(l.Events, isUnique)
	}
	err := cmp.Or(front.flush(), c.overflow.flush())

	c.atStop.allOnDisk = c.atStop.allOnDisk && err == nil
	if c.atStop.allOnDisk {
		// Their events are now delivered, or saved anew.
		r.removeUpTo(neverSafe)
	}
	var failed tally
	for _, s := range []*saver{&front, &c.overflow} {
		c.atStop.saved += s.written.events
		failed.add(s.failed)
	}
	c.atStop.lost = failed.unique
	c.atStop.reread += failed.events - failed.unique
	c.savedAtStop.Store(int64(c.atStop.saved))

	switch {
	case failed.unique > 0:
		c.env.Counter("EventLostCount").Add(int64(failed.unique))
		return fmt.Errorf("channel %s: %d events are lost, since they were not delivered (%s) and cannot be saved: %w",
			c.env.Name, failed.unique, c.describeSinks(), err)
	case err != nil:
		c.env.Log.Warn("cannot save its events, so some that were delivered may come again", component.Err(err))
	}
	return nil
}

// savedNames returns the names of the files that the next start will restore.
func (c *Channel) savedNames() (names []string, err error) {
	dir, missing := c.storage.dir(false)
	if missing != nil {
		return nil, nil //nolint:nilerr // With no folder, nothing was saved.
	}
	files, err := c.storage.savedStoreIn(dir).Files()
	for _, f := range files {
		if !slices.Contains(c.restorer.unreadable, f.Path) {
			names = append(names, filepath.Base(f.Path))
		}
	}
	return names, err
}
