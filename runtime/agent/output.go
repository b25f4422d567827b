package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/aside"
	"github.com/flumec/flumec/runtime/source"
)

// maxPutSize bounds a transaction of Put where the channels would allow more.
const maxPutSize = 10000

// output is a Source as its component sees it. It is a source.Tracker.
type output struct{ *Source }

func (o output) NewBatch() *event.Batch { return o.batches.Get() }

func (o output) Put(ctx context.Context, b *event.Batch) (source.Receipt, error) {
	defer b.Release()
	if len(b.Events) == 0 {
		return source.Receipt{Mark: o.lastMark()}, nil
	}
	defer func() {
		o.agent.governor.observe()
		sinksHaveWork := o.releasePuts(false)
		if sinksHaveWork {
			o.agent.governor.yield()
		}
	}()
	o.received.Add(int64(len(b.Events)))
	o.batchesReceived.Add(1)
	o.storage.taps.passed.showSome(b.Events, "")

	size := o.transactionSize(len(b.Events))
	cutter := o.claimerOf(b)
	if len(o.stages.all) > 0 && cutter.source == nil {
		size = len(b.Events) // A stage costs less with more events, and its output is cut.
	}
	from := input{loan: loan{batch: b}}
	var receipt source.Receipt
	for receipt.Events < len(b.Events) {
		var n int
		n, from.claimed = cutter.next(min(size, len(b.Events)-receipt.Events))
		end := receipt.Events + n
		mark, err := o.putPart(ctx, &from, b.Events[receipt.Events:end], false)
		if err != nil {
			return receipt, err
		}
		receipt = source.Receipt{Events: end, Mark: mark}
	}
	o.batchesAccepted.Add(1)
	return receipt, nil
}

// putPart puts some of a batch's events.
func (s *Source) putPart(ctx context.Context, from *input, events []event.Event, senderWaits bool) (source.Mark, error) {
	if len(from.heldBy) > 0 {
		s.env.Counter("EventRecognisedCount").Add(int64(len(events)))
	}
	if s.isHeldByAll(from.claimed) {
		return s.transact(ctx, from, nil, senderWaits)
	}
	if len(s.stages.all) == 0 {
		return s.transact(ctx, from, events, senderWaits)
	}
	return s.stages.put(ctx, from, events, senderWaits)
}

// transactionSize returns how many events of a batch go into each transaction.
func (s *Source) transactionSize(events int) int {
	if events > s.putSize {
		return s.backlogPutSize
	}
	return s.putSize
}

func (o output) Offer(ctx context.Context, b *event.Batch) (source.Mark, error) {
	defer b.Release()
	if len(b.Events) == 0 {
		return o.lastMark(), nil
	}
	defer o.agent.governor.observe()
	defer o.releasePuts(true)
	o.received.Add(int64(len(b.Events)))
	o.batchesReceived.Add(1)
	o.storage.taps.passed.showSome(b.Events, "")
	mark, err := o.offer(ctx, b)
	if err != nil {
		o.refusals.Add(1)
		return 0, err
	}
	o.batchesAccepted.Add(1)
	return mark, nil
}

// offer is one transaction, unless a channel has had only a part of the batch. Its sender then
// knows how to send again, and so does no harm if a later part is refused.
func (s *Source) offer(ctx context.Context, b *event.Batch) (mark source.Mark, err error) {
	cutter := s.claimerOf(b)
	if cutter.source != nil {
		unlock, err := s.lockStreams(ctx, cutter.runs)
		if err != nil {
			return 0, err
		}
		defer unlock()
	}
	from := input{loan: loan{batch: b}}
	for rest := b.Events; len(rest) > 0 && err == nil; {
		var n int
		n, from.claimed = cutter.next(len(rest))
		mark, err = s.putPart(ctx, &from, rest[:n], true)
		rest = rest[n:]
	}
	return mark, err
}

// input is the batch that a transaction's events come from, and what stages have decided.
type input struct {
	loan
	claimed
	routes   []*Route // of the transaction's events, or nil
	rejected []aside.Entry
}

// transact puts events in all of their required channels or in none, and then
// in the optional ones. If a sender waits for an answer, the wait for room is no longer than keep-alive.
func (s *Source) transact(ctx context.Context, from *input, events []event.Event, senderWaits bool) (source.Mark, error) {
	if s.agent.closed.Load() {
		return 0, errStopping
	}
	// With up to four channels, a put allocates nothing.
	var space [4]share
	shares, rejected := s.divide(space[:0], from, events)
	shares = from.apply(shares)
	rejected = append(rejected, from.rejected...)
	if len(from.heldBy) > 0 {
		rejected = nil // They were set aside before the first put.
	}
	defer func() {
		for _, sh := range shares {
			sh.Owner.Release()
		}
	}()

	var requiredSpace [len(space)]reservation
	required := requiredSpace[:0]
	for _, sh := range shares {
		if sh.optional {
			continue
		}
		if c := sh.channel; len(sh.Events) > c.limits.TransactionCapacity {
			return 0, fmt.Errorf("%w: %d events, and channel %s takes %d",
				source.ErrTooLarge, len(sh.Events), c.env.Name, c.limits.TransactionCapacity)
		}
		sh.channel.putAttempts.Add(int64(len(sh.Events)))
		required = append(required, reservation{share: sh})
	}
	if err := s.prepare(ctx, required, rejected, senderWaits); err != nil {
		return 0, err
	}

	mark := s.putRequired(required, from.heldBy)
	s.accepted.Add(int64(len(events)))
	if len(rejected) > 0 {
		// Reading this put again would set those events aside twice.
		s.markReached(mark)
	}
	if len(required) == 0 {
		// The put is safe already, and no channel will say so.
		s.progress.send()
	}

	for _, sh := range shares {
		if sh.optional {
			s.putOptional(ctx, sh, mark, senderWaits)
		}
	}
	return mark, nil
}

// putRequired gives the next mark to reservations that have room. The mutex keeps the marks
// in the order of the channels' positions.
func (s *Source) putRequired(reservations []reservation, heldBy []*Channel) source.Mark {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.mark++
	for i := range reservations {
		c := &reservations[i]
		end := s.put(c, s.mark)
		c.pending.add(s.mark, end, c.channel)
	}
	for _, c := range heldBy {
		// The first put of these events may still be on its way to the disk.
		s.target(c, false).pending.add(s.mark, c.lastEnd.Load(), c)
	}
	return s.mark
}

// prepare reserves room, and stores the events that an interceptor rejected. Those
// come last, or a batch that is refused and sent again would leave them twice. A
// source that can wait does so until they can be stored.
func (s *Source) prepare(ctx context.Context, reservations []reservation, rejected []aside.Entry, senderWaits bool) error {
	for failures := 0; ; failures++ {
		if err := s.reserve(ctx, reservations, senderWaits); err != nil {
			return err
		}
		err := s.storage.setAside(rejected)
		if err == nil {
			if failures > 0 {
				s.env.Working()
			}
			return nil
		}
		isLastChance := !senderWaits && ctx.Err() == nil && s.agent.hardStop.Err() != nil
		if isLastChance {
			// The events cannot come again, and there is no time left to wait.
			s.storage.setAsideOrLose(rejected)
			return nil
		}

		for i := range reservations {
			reservations[i].cancel()
		}
		if senderWaits {
			s.env.Warn("refused a batch", component.Err(err))
			return err
		}
		s.env.Failing(err)
		if !s.pause(ctx, failures+1) {
			return errStopping
		}
	}
}

// pause waits before a retry, but not past the stop deadline. It reports false if ctx ends.
func (s *Source) pause(ctx context.Context, failures int) bool {
	sleep, wake := context.WithCancel(ctx)
	defer wake()
	stopWatching := context.AfterFunc(s.agent.hardStop, wake)
	defer stopWatching()
	component.Sleep(sleep, component.RetryDelay(failures))
	return ctx.Err() == nil
}

// put hands over a share that has room or overflows, and returns its end in the channel.
func (s *Source) put(c *reservation, mark source.Mark) (end uint64) {
	ch := c.channel
	c.Origin = channel.Origin{Source: s.number, Mark: uint64(mark)}
	ch.puts.Add(int64(len(c.Events)))
	if c.overflows {
		isUnique := s.rereader == nil || c.optional
		ch.overflow.add(c.Events, isUnique)
		return neverSafe
	}
	end = ch.queue.Put(c.room, c.Lease)
	ch.gate.count(c.Lease)
	if ch.limits.Durable {
		s.markReached(mark)
		raiseTo(&ch.lastEnd, end)
	}
	return end
}

// putOptional gives a full channel its keep-alive once. After that it drops the
// channel's copies without waiting, until there is room again.
func (s *Source) putOptional(ctx context.Context, sh share, mark source.Mark, senderWaits bool) {
	c := sh.channel
	c.putAttempts.Add(int64(len(sh.Events)))
	for rest := sh.Lease; len(rest.Events) > 0; {
		reservations := [1]reservation{{share: share{sh.target, rest}}}
		part := &reservations[0]
		left := len(rest.Events)
		if left > c.limits.TransactionCapacity {
			part.Lease, rest = rest.Split(c.limits.TransactionCapacity)
			rest.Owner.Release() // The share's own reference serves both parts.
		} else {
			rest = channel.Lease{}
		}

		err := s.reserveOptional(ctx, reservations[:], senderWaits)
		sh.dropping.Store(err != nil)
		if err != nil {
			s.optionalDrops.Add(int64(left))
			s.storage.taps.dropped.showSome(sh.Events[len(sh.Events)-left:], "the optional channel "+c.env.Name+" is full")
			s.env.Warn("an optional channel is full, so its copies are dropped", slog.String("channel", c.env.Name))
			return
		}
		s.put(part, mark)
	}
}

// reserveOptional reserves room for one share in an optional channel.
func (s *Source) reserveOptional(ctx context.Context, reservations []reservation, senderWaits bool) error {
	if reservations[0].dropping.Load() {
		return reservations[0].try(nil)
	}
	// The required channels have the events, so the put can no longer be called off.
	ctx = context.WithoutCancel(ctx)
	err := s.reserve(ctx, reservations, true)
	if errors.Is(err, errStopping) && !senderWaits {
		// It is the stop that has cut the wait short, and that costs no event.
		return s.reserve(ctx, reservations, false)
	}
	return err
}
