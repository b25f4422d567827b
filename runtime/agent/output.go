package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/aside"
	"github.com/flumec/flumec/runtime/source"
)

const (
	// maxPut bounds a transaction of Put where the channels would allow more.
	maxPut = 10000
	// A source that has waited this long for room says so.
	reportAfter = time.Second
)

var errStopping = errors.New("the agent is stopping")

// output is a Source as its component sees it.
type output struct{ *Source }

func (o output) NewBatch() *event.Batch { return o.batches.Get() }

func (o output) Put(ctx context.Context, b *event.Batch) (source.Receipt, error) {
	defer b.Release()
	if len(b.Events) == 0 {
		return source.Receipt{Mark: o.lastMark()}, nil
	}
	defer o.wakeSinks()
	o.received.Add(int64(len(b.Events)))
	o.batchesReceived.Add(1)

	var receipt source.Receipt
	for receipt.Events < len(b.Events) {
		events := b.Events[receipt.Events:min(receipt.Events+o.maxPut, len(b.Events))]
		mark, err := o.transact(ctx, b, events, false)
		if err != nil {
			return receipt, err
		}
		receipt = source.Receipt{Events: receipt.Events + len(events), Mark: mark}
	}
	o.batchesAccepted.Add(1)
	return receipt, nil
}

func (o output) Offer(ctx context.Context, b *event.Batch) (source.Mark, error) {
	defer b.Release()
	if len(b.Events) == 0 {
		return o.lastMark(), nil
	}
	defer o.wakeSinks()
	o.received.Add(int64(len(b.Events)))
	o.batchesReceived.Add(1)
	mark, err := o.transact(ctx, b, b.Events, true)
	if err != nil {
		o.refusals.Add(1)
		return 0, err
	}
	o.batchesAccepted.Add(1)
	return mark, nil
}

// wakeSinks follows a whole batch, not each transaction, so that a sink wakes to
// as much work as there is.
func (s *Source) wakeSinks() {
	for _, t := range s.targets {
		t.channel.wakeSinks()
	}
}

// transact puts events in all of their required channels or in none, and then
// in the optional ones. An impatient caller waits no longer than keep-alive.
func (s *Source) transact(ctx context.Context, b *event.Batch, events []event.Event, impatient bool) (source.Mark, error) {
	var space [4]share
	shares, rejected := s.divide(space[:0], b, events)
	defer func() {
		for _, sh := range shares {
			sh.owner.Release()
		}
	}()

	var requiredSpace [len(space)]claim
	required := requiredSpace[:0]
	for _, sh := range shares {
		if sh.optional {
			continue
		}
		if c := sh.channel; len(sh.events) > c.limits.TransactionCapacity {
			return 0, fmt.Errorf("%w: %d events, and channel %s takes %d",
				source.ErrTooLarge, len(sh.events), c.env.Name, c.limits.TransactionCapacity)
		}
		sh.channel.putAttempts.Add(int64(len(sh.events)))
		required = append(required, claim{share: sh})
	}
	if err := s.putAside(ctx, rejected, impatient); err != nil {
		return 0, err
	}
	if err := s.reserve(ctx, required, impatient); err != nil {
		return 0, err
	}

	s.mu.Lock()
	s.mark++
	mark := s.mark
	for _, c := range required {
		c.unsafe.add(mark, c.put(), c.channel.queue)
	}
	s.mu.Unlock()
	s.accepted.Add(int64(len(events)))
	if len(required) == 0 {
		s.progress.send()
	}

	for _, sh := range shares {
		if sh.optional {
			s.putOptional(ctx, sh)
		}
	}
	return mark, nil
}

// putAside stores the events that an interceptor rejected. A source that can
// wait does so until they can be stored.
func (s *Source) putAside(ctx context.Context, rejected []aside.Entry, impatient bool) error {
	for failures := 0; ; failures++ {
		err := s.keeper.putAside(rejected)
		if err == nil {
			if failures > 0 {
				s.env.Working()
			}
			return nil
		}
		if impatient {
			s.env.Warn("refused a batch", component.Err(err))
			return err
		}
		s.env.Failing(err)
		if !component.Sleep(s.agent.reading, component.RetryDelay(failures+1)) || ctx.Err() != nil {
			return errStopping
		}
	}
}

// claim is a share and the room reserved for it.
type claim struct {
	share
	room channel.Room
}

func (c claim) put() (end uint64) {
	c.channel.puts.Add(int64(len(c.events)))
	return c.channel.queue.Put(c.room, c.events, c.owner)
}

// tryReserve claims room in every channel, or in none and returns one that has
// no room. Nobody waits while holding room, so sources cannot block each other.
func tryReserve(claims []claim) (*Channel, error) {
	for i := range claims {
		var err error
		if claims[i].room, err = claims[i].channel.queue.Reserve(claims[i].events); err != nil {
			for _, c := range claims[:i] {
				c.channel.queue.Cancel(c.room)
				c.channel.changed.raise()
			}
			return claims[i].channel, err
		}
	}
	return nil, nil
}

func (s *Source) reserve(ctx context.Context, claims []claim, impatient bool) error {
	full, _ := tryReserve(claims)
	if full == nil {
		return nil
	}
	s.wakeSinks()
	wait := reportAfter
	if impatient {
		wait = full.limits.KeepAlive
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	for {
		watched, changed := full, full.changed.next()
		var cause error
		if full, cause = tryReserve(claims); full == nil {
			return nil
		} else if full != watched {
			continue
		}
		select {
		case <-changed:
		case <-timer.C:
			full.reportFull(cause, !claims[0].optional)
			if impatient {
				return fmt.Errorf("%w: %s: %w", source.ErrFull, full.env.Name, cause)
			}
			timer.Reset(10 * reportAfter)
		case <-ctx.Done():
			return errStopping
		case <-s.agent.patience.Done():
			return errStopping
		}
	}
}

// putOptional gives a full channel its keep-alive once. After that it drops the
// channel's copies without waiting, until there is room again.
func (s *Source) putOptional(ctx context.Context, sh share) {
	c := sh.channel
	c.putAttempts.Add(int64(len(sh.events)))
	for rest := sh.events; len(rest) > 0; rest = rest[len(sh.events):] {
		sh.events = rest[:min(len(rest), c.limits.TransactionCapacity)]
		claims := [1]claim{{share: sh}}
		var err error
		if sh.dropping.Load() {
			_, err = tryReserve(claims[:])
		} else {
			err = s.reserve(ctx, claims[:], true)
		}
		if sh.dropping.Store(err != nil); err != nil {
			s.optionalDrops.Add(int64(len(rest)))
			s.env.Warn("an optional channel is full, so its copies are dropped", slog.String("channel", c.env.Name))
			return
		}
		claims[0].put()
	}
}
