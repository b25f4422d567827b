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
func (y *syncer) note(delivered []channel.Lease) {
	y.mu.Lock()
	defer y.mu.Unlock()
	for _, l := range delivered {
		y.fresh = min(y.fresh, l.Seq)
	}
}

// firstUnsynced returns the first position whose delivery a power cut could undo.
func (y *syncer) firstUnsynced() uint64 {
	y.mu.Lock()
	defer y.mu.Unlock()
	return min(y.fresh, y.covered, y.failed)
}

// request sees to a sync in the background, at least gap after the last.
func (y *syncer) request(gap time.Duration) {
	y.mu.Lock()
	defer y.mu.Unlock()
	// The end of a running sync wakes the sources, and they ask again.
	if y.fresh == allSynced || y.covered != allSynced {
		return
	}
	due := y.last.Add(gap)
	if due.Before(time.Now()) {
		due = time.Now()
	}
	if !y.due.IsZero() && !due.Before(y.due) {
		return
	}
	y.due = due
	if y.timer == nil {
		y.timer = time.AfterFunc(time.Until(due), y.sync)
	} else {
		y.timer.Reset(time.Until(due))
	}
}

// sync returns once all that was delivered before the call is synced, or has failed to be.
func (y *syncer) sync() {
	y.running.Lock()
	defer y.running.Unlock()

	y.mu.Lock()
	covered := y.fresh
	y.covered = covered
	y.fresh = allSynced
	y.due = time.Time{}
	if y.timer != nil {
		y.timer.Stop()
	}
	y.mu.Unlock()
	if covered == allSynced {
		return
	}

	err := guard(y.env, y.impl.Sync)

	y.mu.Lock()
	y.covered = allSynced
	y.last = time.Now()
	isNews := err != nil && y.failure == nil
	if err != nil {
		// The system may have dropped the pages, so a later sync proves nothing.
		y.failed = min(y.failed, covered)
	}
	if isNews {
		y.failure = fmt.Errorf("a sync failed, so no position moves until a restart has sent its events again: %w", err)
		y.failedAt = y.last
	}
	failure := y.failure
	y.mu.Unlock()
	if isNews {
		y.env.Log.Error("delivered events may not be on the disk", component.Err(failure))
	}
	y.wake()
}

// trouble is like component.Env.Trouble.
func (y *syncer) trouble() (time.Time, error) {
	y.mu.Lock()
	defer y.mu.Unlock()
	return y.failedAt, y.failure
}

// safe returns the position up to which no crash can lose the channel's events.
func (c *Channel) safe() uint64 {
	// In this order, a commit that comes in between is seen as unsynced.
	_, safe := c.queue.Progress()
	return min(safe, c.firstUnsynced())
}

func (c *Channel) firstUnsynced() uint64 {
	first := uint64(allSynced)
	for _, y := range c.syncers {
		first = min(first, y.firstUnsynced())
	}
	return first
}

func (c *Channel) requestSync(gap time.Duration) {
	for _, y := range c.syncers {
		y.request(gap)
	}
}
