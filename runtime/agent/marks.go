package agent

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/flumec/flumec/runtime/source"
)

const (
	// maxPending bounds a list of pending puts. Past it, marks merge and become safe together.
	maxPending = 4096
	// neverSafe is the end of a put that has overflowed, and so has no position.
	neverSafe = math.MaxUint64
	// storeTimeout is how long a sender waits for a disk or a broker.
	storeTimeout = 30 * time.Second
)

// pendingPuts lists a source's puts in one channel that are not known to be safe,
// oldest first.
type pendingPuts []pending

type pending struct {
	mark source.Mark
	end  uint64 // the channel's position after the put
}

func (l *pendingPuts) add(mark source.Mark, end uint64, c *Channel) {
	// Asking the channel takes its lock, so that is done only in place of growing the list.
	if len(*l) == cap(*l) {
		l.dropSafe(c)
	}
	if len(*l) >= maxPending {
		*l = l.mergePairs()
	}
	*l = append(*l, pending{mark: mark, end: end})
}

// mergePairs halves the detail. A pair keeps its first mark and its last position,
// so neither put seems safe before both are.
func (l pendingPuts) mergePairs() pendingPuts {
	for i := range len(l) / 2 {
		l[i] = pending{mark: l[2*i].mark, end: l[2*i+1].end}
	}
	return l[:len(l)/2]
}

// dropSafe forgets the puts that have become safe.
func (l *pendingPuts) dropSafe(c *Channel) {
	*l = slices.Delete(*l, 0, l.below(c.safe()))
}

// below returns how many of the puts end at or before a position.
func (l pendingPuts) below(position uint64) int {
	return sort.Search(len(l), func(i int) bool { return l[i].end > position })
}

// endOf returns a position that the put with this mark, and all before it, lie below.
func (l pendingPuts) endOf(m source.Mark) uint64 {
	if n := sort.Search(len(l), func(i int) bool { return l[i].mark > m }); n > 0 {
		return l[n-1].end
	}
	return 0
}

func (s *Source) lastMark() source.Mark {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.mark
}

// safeMark is Safe without asking for a sync.
func (s *Source) safeMark() source.Mark {
	// The events that the last stop saved come before every put of this run.
	for _, r := range s.inherited {
		if !r.finished.Load() {
			return 0
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	safe := s.mark
	for _, t := range s.targets {
		t.pending.dropSafe(t.channel)
		if len(t.pending) > 0 {
			safe = min(safe, t.pending[0].mark-1)
		}
	}
	return safe
}

func (o output) Safe() source.Mark {
	gap := syncGap
	if o.rereader == nil {
		// A source that knows nothing of delays may be waiting for this before its next put.
		gap = 0
		o.Hurry()
	}
	for _, t := range o.targets {
		if !t.optional {
			t.channel.requestSync(gap)
		}
	}
	return o.safeMark()
}

func (o output) Delivered() source.Mark {
	o.mu.Lock()
	defer o.mu.Unlock()
	delivered := o.mark
	for _, t := range o.targets {
		_, position := t.channel.queue.Progress()
		if n := t.pending.below(position); n < len(t.pending) {
			delivered = min(delivered, t.pending[n].mark-1)
		}
	}
	return delivered
}

func (o output) Sync() {
	for _, t := range o.targets {
		if t.optional {
			continue
		}
		for _, syncer := range t.channel.syncers {
			syncer.sync()
		}
	}
}

func (o output) Progress() <-chan struct{} { return o.progress }

func (o output) WaitStored(ctx context.Context, m source.Mark) error {
	for _, t := range o.targets {
		if !t.channel.limits.Durable {
			continue
		}
		t.channel.gate.open()
		o.mu.Lock()
		end := t.pending.endOf(m)
		o.mu.Unlock()
		if end == neverSafe {
			// Some of the events have overflowed, and others may be in the channel.
			if err := t.channel.overflow.flush(); err != nil {
				return err
			}
			end = t.channel.lastEnd.Load()
		}
		if err := o.waitStored(ctx, t.channel, end); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) waitStored(ctx context.Context, c *Channel, end uint64) error {
	timer := time.NewTimer(storeTimeout)
	defer timer.Stop()
	deadline := s.agent.hardStop.Done()
	for {
		changed := c.changed.next()
		if stored, _ := c.queue.Progress(); stored >= end {
			return nil
		}
		select {
		case <-changed:
		case <-timer.C:
			return fmt.Errorf("channel %s has not stored the events in time", c.env.Name)
		case <-ctx.Done():
			return errStopping
		case <-deadline:
			// A sender that gets no answer would repeat events that a working disk is about to have.
			deadline = nil
			timer.Reset(closeGrace / 2)
		}
	}
}
