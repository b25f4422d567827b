package agent

import (
	"context"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/aside"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	// A transaction takes more batches for this long, so that one sync or round
	// trip covers many.
	flushWindow = 20 * time.Millisecond
	// It takes no more once it has this many events or bytes, which bounds its memory.
	flushEvents = 16_000
	flushBytes  = 8 << 20
)

// transaction is what a sink has taken since its last flush. The events of the
// batches, in order, are those of the leases; a batch may span several leases.
type transaction struct {
	leases  []channel.Lease
	bytes   int // of the leases
	batches []*sink.Batch
	// joined has the events of the batches that span leases, since a batch is one slice.
	joined []event.Event
}

// addBatch uses the batches of earlier transactions again, so that it seldom allocates.
func (t *transaction) addBatch(events []event.Event) *sink.Batch {
	n := len(t.batches)
	if n < cap(t.batches) {
		t.batches = t.batches[:n+1]
	} else {
		t.batches = append(t.batches, nil)
	}
	if t.batches[n] == nil {
		t.batches[n] = new(sink.Batch)
	}
	*t.batches[n] = sink.Batch{Events: events}
	return t.batches[n]
}

// isUniform reports whether every event shares the fate of the transaction.
func (t *transaction) isUniform() bool {
	for _, b := range t.batches {
		if !b.Uniform() {
			return false
		}
	}
	return true
}

func (t *transaction) reset() {
	clear(t.leases)
	t.leases = t.leases[:0]
	t.bytes = 0
	t.batches = t.batches[:0]
	t.joined = t.joined[:0]
}

// transact delivers what the channel has, or one batch of it. It reports whether
// there was anything.
func (s *Sink) transact(ctx context.Context, oneBatch bool) (found bool, err error) {
	s.exhausted = false
	first, enough := s.resumeCarried()
	carried := 0
	if first == nil {
		first = s.nextBatch()
	} else {
		// A sink that wants more must get some now, whatever its group does.
		oneBatch = enough
		carried = len(first.Events)
	}
	if first == nil {
		s.emptyAttempts.Add(1)
		return false, nil
	}
	began := time.Now()
	s.busySince.Store(max(int64(began.Sub(s.agent.started)), 1))
	defer s.busySince.Store(0)
	defer s.agent.governor.observe()

	oneBatch = oneBatch || s.panics.isSearching()
	err = guard(s.env, func() error { return s.writeAndFlush(ctx, first, carried, oneBatch, began.Add(flushWindow)) })

	s.takeNote()

	s.mu.Lock()
	if s.abandoned {
		s.mu.Unlock()
		// The events are back in the channel, whatever the sink has done with them.
		return true, errStopping
	}
	err = s.isolatePanic(err)
	s.endTransaction(err)
	s.mu.Unlock()

	s.tellCommitted()
	if isUnfinished(err) {
		return true, nil
	}
	return true, err
}

func (s *Sink) writeAndFlush(ctx context.Context, b *sink.Batch, carried int, oneBatch bool, deadline time.Time) error {
	// Carried events do not count, or a sink that has many in hand would never get more.
	written := -carried
	for b != nil {
		if err := s.impl.Write(ctx, b); err != nil {
			return err
		}
		written += len(b.Events)
		isEnough := oneBatch || s.exhausted || written >= flushEvents || time.Until(deadline) < 0
		if isEnough {
			break
		}
		b = s.nextBatch()
	}
	return s.impl.Flush(ctx)
}

// nextBatch leases another batch for the transaction, or returns nil if there is none.
func (s *Sink) nextBatch() *sink.Batch {
	size := max(s.impl.BatchSize(), 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.abandoned || s.holdsTooMuch() {
		return nil
	}
	if s.panics.isSearching() {
		size = 1
	}
	firstLease := len(s.tx.leases)
	events := s.take(size)
	if len(events) == 0 {
		return nil
	}

	// One lease serves as it is. Only a batch of several needs a copy of their slices.
	tx := &s.tx
	start := len(tx.joined)
	for len(events) < size {
		more := s.take(size - len(events))
		if len(more) == 0 {
			break
		}
		if len(tx.joined) == start {
			tx.joined = append(tx.joined, events...)
		}
		tx.joined = append(tx.joined, more...)
		events = tx.joined[start:]
	}

	s.attempts.Add(int64(len(events)))
	s.channel.takeAttempts.Add(int64(len(events)))
	if len(events) == size {
		s.completeBatches.Add(1)
	} else {
		s.partialBatches.Add(1)
	}
	s.storage.taps.passed.showSome(events, "")
	b := tx.addBatch(events)
	if s.usesOrigins {
		b.Origins = s.channel.appendOrigins(nil, tx.leases[firstLease:])
	}
	return b
}

// take leases up to limit more events, while the transaction has bytes to spare.
func (s *Sink) take(limit int) []event.Event {
	tx := &s.tx
	spare := flushBytes - tx.bytes
	if spare <= 0 {
		return nil
	}
	lease, found := s.channel.queue.Take(limit)
	s.exhausted = !found
	if !found {
		return nil
	}
	if lease.Bytes > spare {
		if n := eventsToFill(lease.Events, spare); n < len(lease.Events) {
			var rest channel.Lease
			lease, rest = lease.Split(n)
			s.channel.rollback([]channel.Lease{rest})
			// The sizes are estimates, and the transaction is full whatever they say.
			tx.bytes = flushBytes
		}
	}
	tx.bytes += lease.Bytes
	tx.leases = append(tx.leases, lease)
	return lease.Events
}

// eventsToFill returns how many of the first events it takes to reach a size.
func eventsToFill(events []event.Event, bytes int) int {
	n := 0
	for n < len(events) && bytes > 0 {
		bytes -= event.Size(events[n : n+1])
		n++
	}
	return n
}

// endTransaction commits or rolls back every lease. It failed if err is not nil.
func (s *Sink) endTransaction(err error) {
	tx := &s.tx
	switch {
	case !tx.isUniform() || isUnfinished(err):
		s.endByFate(err)
	case err != nil:
		s.channel.rollback(tx.leases)
		s.commit(nil) // The note may have changed all the same.
	default:
		s.successes.Add(int64(countEvents(tx.leases)))
		s.commit(tx.leases)
	}
	tx.reset()

	if isUnfinished(err) {
		return
	}
	if err != nil {
		s.failures.Add(1)
		s.env.Failing(err)
		s.returnHeld() // Another sink may do better with those too.
	} else if len(s.held.leases) == 0 {
		s.held.rounds = 0
		s.env.Working()
	}
}

func (s *Sink) commit(leases []channel.Lease) {
	// The syncer hears first, or a source could see the events as safe before their sync.
	if s.syncer != nil {
		s.syncer.note(leases)
	}
	s.channel.commit(leases, s)
}

// sortedEvents is a transaction's events, by what the sink has said of each.
type sortedEvents struct {
	leases     [sink.Held + 1][]channel.Lease // by fate
	rejected   []aside.Entry
	dropped    []droppedEvent
	holdReason error
}

type droppedEvent struct {
	event  event.Event
	reason error
}

// sortByFate splits the leases wherever the fate changes.
func (t *transaction) sortByFate() (sorted sortedEvents) {
	var fates []sink.Fate
	for _, b := range t.batches {
		for i, e := range b.Events {
			fate, reason := b.Fate(i)
			switch fate {
			case sink.Settled:
				if reason != nil {
					sorted.dropped = append(sorted.dropped, droppedEvent{e, reason})
				}
			case sink.Rejected:
				sorted.rejected = append(sorted.rejected, aside.Entry{Event: e, Reason: reason.Error()})
			case sink.Held:
				sorted.holdReason = reason
			}
			fates = append(fates, fate)
		}
	}

	for _, lease := range t.leases {
		for len(lease.Events) > 0 {
			fate := fates[0]
			run := 1
			for run < len(lease.Events) && fates[run] == fate {
				run++
			}
			part, rest := lease, channel.Lease{}
			if run < len(lease.Events) {
				part, rest = lease.Split(run)
			}
			sorted.leases[fate] = append(sorted.leases[fate], part)
			lease = rest
			fates = fates[run:]
		}
	}
	return sorted
}

// endByFate ends a transaction whose events have different fates.
func (s *Sink) endByFate(err error) {
	sorted := s.tx.sortByFate()

	done := sorted.leases[sink.Settled]
	switch pending := sorted.leases[sink.Pending]; {
	case err == nil:
		done = append(done, pending...)
	case isUnfinished(err):
		s.carry(pending, err)
	default:
		detach(pending)
		s.channel.rollback(pending)
	}
	s.successes.Add(int64(countEvents(done)))
	s.reportDrops(sorted.dropped)

	// Rejected events leave the channel only once they are stored. Until then they are held.
	held, holdReason := sorted.leases[sink.Held], sorted.holdReason
	asideErr := s.storage.setAside(sorted.rejected)
	if asideErr == nil {
		done = append(done, sorted.leases[sink.Rejected]...)
	} else {
		held = append(held, sorted.leases[sink.Rejected]...)
		holdReason = asideErr
	}
	s.commit(done)
	s.hold(held, holdReason)
}

// reportDrops is the one place where the drops of every sink are counted and shown.
func (s *Sink) reportDrops(dropped []droppedEvent) {
	if len(dropped) == 0 {
		return
	}
	s.env.Counter(sink.DroppedCounter).Add(int64(len(dropped)))
	tap := &s.storage.taps.dropped
	for i := 0; i < len(dropped) && tap.isWatched(); i++ {
		tap.show(dropped[i].event, "dropped: "+dropped[i].reason.Error())
	}
}
