package agent

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	// syncGap is the least time between two syncs that nobody waits for.
	syncGap = time.Second
	// allSynced stands for the position of the first unsynced event if there is none.
	allSynced = math.MaxUint64
)

// syncer syncs a sink behind a memory channel, when a source wants to forget what
// the sink has delivered. Where no source ever does, there is no sync before the stop.
type syncer struct {
	impl sink.Syncer
	env  *component.Env
	wake func() // the channel's sources

	// running is held during a sync.
	running sync.Mutex

	mu sync.Mutex
	// The first positions that were delivered since the last sync began, that the
	// running sync covers, and that a failed one should have covered.
	fresh, covered, failed uint64
	failure                error
	failedAt               time.Time
	last                   time.Time // when the last sync ended
	timer                  *time.Timer
	due                    time.Time // of the timer; zero unless it runs
}

func newSyncer(impl sink.Syncer, env *component.Env, wake func()) *syncer {
	return &syncer{impl: impl, env: env, wake: wake, fresh: allSynced, covered: allSynced, failed: allSynced}
}

// note must come before the leases' commit, so that they never seem safe.
func (s *syncer) note(delivered []channel.Lease) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range delivered {
		s.fresh = min(s.fresh, l.Seq)
	}
}

// firstUnsynced returns the first position whose delivery a power cut could undo.
func (s *syncer) firstUnsynced() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return min(s.fresh, s.covered, s.failed)
}

// request sees to a sync in the background, at least gap after the last.
func (s *syncer) request(gap time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// The end of a running sync wakes the sources, and they ask again.
	if s.fresh == allSynced || s.covered != allSynced {
		return
	}
	due := s.last.Add(gap)
	if due.Before(time.Now()) {
		due = time.Now()
	}
	if !s.due.IsZero() && !due.Before(s.due) {
		return
	}
	s.due = due
	if s.timer == nil {
		s.timer = time.AfterFunc(time.Until(due), s.sync)
	} else {
		s.timer.Reset(time.Until(due))
	}
}

// sync returns once all that was delivered before the call is synced, or has failed to be.
func (s *syncer) sync() {
	s.running.Lock()
	defer s.running.Unlock()

	s.mu.Lock()
	covered := s.fresh
	s.covered = covered
	s.fresh = allSynced
	s.due = time.Time{}
	if s.timer != nil {
		s.timer.Stop()
	}
	s.mu.Unlock()
	if covered == allSynced {
		return
	}

	err := guard(s.env, s.impl.Sync)

	s.mu.Lock()
	s.covered = allSynced
	s.last = time.Now()
	isNews := err != nil && s.failure == nil
	if err != nil {
		// The system may have dropped the pages, so a later sync proves nothing.
		s.failed = min(s.failed, covered)
	}
	if isNews {
		s.failure = fmt.Errorf("a sync failed, so no position moves until a restart has sent its events again: %w", err)
		s.failedAt = s.last
	}
	failure := s.failure
	s.mu.Unlock()
	if isNews {
		s.env.Log.Error("delivered events may not be on the disk", component.Err(failure))
	}
	s.wake()
}

// trouble is like component.Env.Trouble.
func (s *syncer) trouble() (time.Time, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failedAt, s.failure
}

// safe returns the position up to which no crash can lose the channel's events.
func (c *Channel) safe() uint64 {
	// In this order, a commit that comes in between is seen as unsynced.
	_, safe := c.queue.Progress()
	return min(safe, c.firstUnsynced())
}

func (c *Channel) firstUnsynced() uint64 {
	first := uint64(allSynced)
	for _, s := range c.syncers {
		first = min(first, s.firstUnsynced())
	}
	return first
}

func (c *Channel) requestSync(gap time.Duration) {
	for _, s := range c.syncers {
		s.request(gap)
	}
}
