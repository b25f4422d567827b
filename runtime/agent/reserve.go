package agent

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/source"
)

const (
	// A source that has waited this long for room says so.
	reportAfter = time.Second
	// firstQueueTime is how long a put keeps its place in one channel's queue while
	// another channel has no room for it. That holds up the first channel's other
	// sources, so it is short. It doubles each time, so that the put gets through in
	// the end if both channels are delivering.
	firstQueueTime = 100 * time.Millisecond
)

var (
	errStopping  = errors.New("the agent is stopping")
	errDeadline  = errors.New("the stop deadline has passed")
	errRestoring = errors.New("events from before the last stop go first")
)

// reservation is a share and the room reserved for it.
type reservation struct {
	share
	room channel.Room
	// overflows is set if the share has no room, and is saved for the next start.
	overflows bool
}

// try reserves room without waiting. The waiter is nil for a put that has not waited.
func (c *reservation) try(w *waiter) (err error) {
	ch := c.channel
	switch {
	case ch.restoring.Load():
		return errRestoring
	case !ch.waiters.admits(w, len(c.Events)):
		return errEarlierWaiters
	}
	c.room, err = ch.queue.Reserve(c.Lease, int(ch.held.Load()))
	return err
}

func (c *reservation) cancel() {
	if !c.overflows {
		c.channel.queue.Cancel(c.room)
		c.channel.waiters.wakeFirst()
	}
}

// passable returns how many events may pass the reservation while it waits; see waitQueue.
func (c *reservation) passable() int {
	events := len(c.Events)
	if capacity := c.channel.limits.Capacity; capacity > 0 {
		return min(events, capacity-events)
	}
	return events
}

// tryAll reserves room in every channel, beginning with reservations[first], or in none. It
// returns the index of a reservation that found no room, and why. Nobody waits while
// holding room, so sources cannot block each other.
func tryAll(reservations []reservation, first int, w *waiter) (refused int, cause error) {
	for n := range reservations {
		i := (first + n) % len(reservations)
		cause = reservations[i].try(w)
		if cause == nil {
			continue
		}
		for earlier := range n {
			reservations[(first+earlier)%len(reservations)].cancel()
		}
		return i, cause
	}
	return 0, nil
}

// reserve reserves room in every channel, and waits its turn for it. If a sender waits for
// an answer, that is for no longer than keep-alive. Otherwise the reservations that have no
// room when the stop deadline has passed overflow.
func (s *Source) reserve(ctx context.Context, reservations []reservation, senderWaits bool) error {
	err := errDeadline
	if !s.agent.overflowing.Load() {
		refused, cause := tryAll(reservations, 0, nil)
		if cause == nil {
			return nil
		}
		err = s.awaitRoom(ctx, reservations, refused, senderWaits)
	}
	if !errors.Is(err, errDeadline) {
		return err
	}
	if senderWaits || ctx.Err() != nil {
		return errStopping
	}
	// From now on nothing may get into a channel ahead of what has overflowed.
	s.agent.overflowing.Store(true)
	for i := range reservations {
		c := &reservations[i]
		if c.channel.overflow.used() {
			c.overflows = true
			continue
		}
		refusal := c.try(nil)
		c.overflows = refusal != nil
	}
	return nil
}

// awaitRoom queues at the channel of reservations[refused], and at any other that then refuses.
func (s *Source) awaitRoom(ctx context.Context, reservations []reservation, refused int, senderWaits bool) error {
	s.Hurry()
	w := &waiter{ticket: s.agent.tickets.Add(1), wake: newWakeup()}
	leaveAllBut := func(keep int) {
		for i := range reservations {
			if i != keep {
				reservations[i].channel.waiters.leave(w)
			}
		}
	}
	defer leaveAllBut(-1)

	wait := reportAfter
	if senderWaits {
		wait = reservations[refused].channel.limits.KeepAlive
	}
	overdue := time.NewTimer(wait)
	defer overdue.Stop()
	var leaveQueues <-chan time.Time
	queueTime := firstQueueTime

	for {
		full := reservations[refused].channel
		// What other sources have gathered there is in the way.
		full.gate.open()
		full.waiters.join(w, reservations[refused].passable())
		next, cause := tryAll(reservations, refused, w)
		if cause == nil {
			return nil
		}
		if next != refused {
			refused = next
			if leaveQueues == nil {
				leaveQueues = time.After(queueTime)
			}
			continue
		}
		select {
		case <-w.wake:
		case <-leaveQueues:
			leaveAllBut(refused)
			leaveQueues = nil
			queueTime *= 2
		case <-overdue.C:
			full.reportFull(cause, !reservations[refused].optional)
			if senderWaits {
				return fmt.Errorf("%w: %s: %w", source.ErrFull, full.env.Name, cause)
			}
			overdue.Reset(10 * reportAfter)
		case <-ctx.Done():
			return errStopping
		case <-s.agent.hardStop.Done():
			return errDeadline
		}
	}
}
