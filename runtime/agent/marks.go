package agent

import (
	"context"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/source"
)

const (
	// maxPending bounds a ledger. Past it, marks merge and become safe together.
	maxPending = 4096
	// storeTimeout is how long a sender waits for a disk or a broker.
	storeTimeout = 30 * time.Second
)

// ledger lists a source's puts in one channel that are not known to be safe,
// oldest first.
type ledger []pending

type pending struct {
	mark source.Mark
	end  uint64 // the channel's position after the put
}

func (l *ledger) add(mark source.Mark, end uint64, queue channel.Channel) {
	if len(*l) == cap(*l) {
		l.settle(queue)
	}
	if len(*l) >= maxPending {
		// Halve the detail: each pair keeps its first mark and its last position.
		for i := range len(*l) / 2 {
			(*l)[i] = pending{(*l)[2*i].mark, (*l)[2*i+1].end}
		}
		*l = (*l)[:len(*l)/2]
	}
	*l = append(*l, pending{mark, end})
}

// settle forgets the puts that have become safe.
func (l *ledger) settle(queue channel.Channel) {
	_, safe := queue.Progress()
	*l = slices.Delete(*l, 0, sort.Search(len(*l), func(i int) bool { return (*l)[i].end > safe }))
}

// endOf returns a position that the put with this mark, and all before it, lie below.
func (l ledger) endOf(m source.Mark) uint64 {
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

func (o output) Safe() source.Mark {
	o.mu.Lock()
	defer o.mu.Unlock()
	safe := o.mark
	for _, t := range o.targets {
		if t.unsafe.settle(t.channel.queue); len(t.unsafe) > 0 {
			safe = min(safe, t.unsafe[0].mark-1)
		}
	}
	return safe
}

func (o output) Progress() <-chan struct{} { return o.progress }

func (o output) WaitStored(ctx context.Context, m source.Mark) error {
	for _, t := range o.targets {
		if !t.channel.limits.Durable {
			continue
		}
		o.mu.Lock()
		end := t.unsafe.endOf(m)
		o.mu.Unlock()
		if err := o.waitStored(ctx, t.channel, end); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) waitStored(ctx context.Context, c *Channel, end uint64) error {
	timer := time.NewTimer(storeTimeout)
	defer timer.Stop()
	for {
		changed := c.changed.next()
		if stored, _ := c.queue.Progress(); stored >= end {
			return nil
		}
		select {
		case <-changed:
		case <-timer.C:
			return fmt.Errorf("channel %s has not stored the events within %v", c.env.Name, storeTimeout)
		case <-ctx.Done():
			return errStopping
		case <-s.agent.patience.Done():
			return errStopping
		}
	}
}
