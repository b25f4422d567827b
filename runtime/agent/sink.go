package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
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
	// maxHeld bounds the bytes that a sink may hold back while it goes on, if they come
	// from a disk or a broker. A memory channel counts them against its own limits.
	maxHeld = 64 << 20
)

// Sink is a sink of an agent. Only its runner touches it once it has started, except
// that a stop takes the events away from one that hangs.
type Sink struct {
	keeper   *keeper
	impl     sink.Sink
	ticker   sink.Ticker // or nil
	syncer   *syncer     // or nil
	env      *component.Env
	channel  *Channel
	grouped  bool
	hasPeers bool // in its group
	suspects suspects
	// exhausted is set if the last transaction took all that the channel had.
	exhausted bool
	// busySince is when the open transaction began, as time since the start, or 0.
	busySince atomic.Int64

	// mu guards the leases, those that are held, and abandoned. It is never held
	// during a call of the component.
	mu sync.Mutex
	// abandoned is set once a stop has given the sink's events back to the channel.
	abandoned bool

	// The open transaction. The batches' events, in order, are those of the leases.
	leases   []channel.Lease
	bytes    int // of those
	batches  []*sink.Batch
	written  int           // how many of batches are in use
	gathered []event.Event // copies of events, for batches that span leases

	held      []channel.Lease
	heldBytes int
	holds     int // rounds of holding in a row
	heldUntil time.Time

	tickFailures int
	tickAfter    time.Time

	attempts, successes, complete, underflow, empty *atomic.Int64
	failures                                        *atomic.Int64
}

// Sink adds a sink that takes from a channel.
func (a *Agent) Sink(name string, impl sink.Sink, from *Channel) *Sink {
	env := a.newEnv(component.Sink, name)
	s := &Sink{impl: impl, env: env, channel: from}
	s.ticker, _ = impl.(sink.Ticker)
	s.attempts, s.successes = env.Counter("EventDrainAttemptCount"), env.Counter("EventDrainSuccessCount")
	s.complete, s.underflow = env.Counter("BatchCompleteCount"), env.Counter("BatchUnderflowCount")
	s.empty, s.failures = env.Counter("BatchEmptyCount"), env.Counter("EventWriteFail")
	s.keeper = a.newKeeper(env)
	s.keeper.listed = true
	s.keeper.countRejects()
	s.keeper.consider(from)
	// Behind a durable channel, a sink syncs before each commit.
	if syncing, ok := impl.(sink.Syncer); ok && !from.limits.Durable {
		s.syncer = newSyncer(syncing, env, from.wakeSources)
		from.syncers = append(from.syncers, s.syncer)
	}
	a.sinks, from.sinks = append(a.sinks, s), append(from.sinks, s)
	return s
}

func (s *Sink) open() error {
	_, cipher := s.keeper.house()
	return s.impl.Open(sink.Env{
		Cipher:   cipher,
		Env:      s.env,
		Durable:  s.channel.limits.Durable,
		Grouped:  s.hasPeers,
		StateDir: func() (string, error) { return s.keeper.dir(true) },
	})
}

// transact delivers what the channel has, or one batch of it. It reports whether
// there was anything.
func (s *Sink) transact(ctx context.Context, oneBatch bool) (found bool, err error) {
	s.exhausted = false
	b := s.gather()
	if b == nil {
		s.empty.Add(1)
		return false, nil
	}
	began := time.Now()
	s.busySince.Store(max(int64(began.Sub(s.keeper.agent.started)), 1))
	defer s.busySince.Store(0)
	defer s.keeper.agent.governor.observe()
	oneBatch = oneBatch || s.suspects.left > 0
	err = guard(s.env, func() error {
		for deadline, events := began.Add(flushWindow), 0; b != nil; b = s.gather() {
			if err := s.impl.Write(ctx, b); err != nil {
				return err
			}
			if events += len(b.Events); oneBatch || events >= flushEvents || s.exhausted || time.Until(deadline) < 0 {
				break
			}
		}
		return s.impl.Flush(ctx)
	})

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.abandoned {
		return true, errStopping
	}
	err = s.blame(err)
	s.settle(err)
	return true, err
}

// take leases up to limit more events for the transaction, while it has bytes to spare.
func (s *Sink) take(limit int) (lease channel.Lease, ok bool) {
	spare := flushBytes - s.bytes
	if spare <= 0 {
		return channel.Lease{}, false
	}
	lease, ok = s.channel.queue.Take(limit)
	s.exhausted = !ok
	if !ok {
		return channel.Lease{}, false
	}
	if lease.Bytes > spare {
		if n := eventsToFill(lease.Events, spare); n < len(lease.Events) {
			var rest channel.Lease
			lease, rest = lease.Split(n)
			s.channel.rollback([]channel.Lease{rest})
			// The sizes are estimates, and the transaction is full whatever they say.
			s.bytes = flushBytes
		}
	}
	s.bytes += lease.Bytes
	s.leases = append(s.leases, lease)
	return lease, true
}

// eventsToFill returns how many of the first events it takes to reach a size.
func eventsToFill(events []event.Event, bytes int) (n int) {
	for ; n < len(events) && bytes > 0; n++ {
		bytes -= event.Size(events[n : n+1])
	}
	return n
}

// gather leases the next batch, or returns nil if there is none.
func (s *Sink) gather() *sink.Batch {
	size := max(s.impl.BatchSize(), 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.abandoned || s.heldBytes >= maxHeld && s.channel.limits.Durable {
		return nil
	}
	if s.suspects.left > 0 {
		size = 1
	}
	lease, ok := s.take(size)
	if !ok {
		return nil
	}
	events, start := lease.Events, len(s.gathered)
	for len(events) < size {
		lease, ok = s.take(size - len(events))
		if !ok {
			break
		}
		if len(s.gathered) == start {
			s.gathered = append(s.gathered, events...)
		}
		s.gathered = append(s.gathered, lease.Events...)
		events = s.gathered[start:]
	}

	s.attempts.Add(int64(len(events)))
	s.channel.takeAttempts.Add(int64(len(events)))
	if len(events) == size {
		s.complete.Add(1)
	} else {
		s.underflow.Add(1)
	}
	if s.written == len(s.batches) {
		s.batches = append(s.batches, new(sink.Batch))
	}
	b := s.batches[s.written]
	s.written++
	*b = sink.Batch{Events: events}
	return b
}

// settle ends the transaction, which failed if err is not nil.
func (s *Sink) settle(err error) {
	uniform := true
	for _, b := range s.batches[:s.written] {
		uniform = uniform && b.Uniform()
	}
	switch {
	case !uniform:
		s.settleEach(err)
	case err != nil:
		s.channel.rollback(s.leases)
	default:
		s.successes.Add(int64(count(s.leases)))
		s.commit(s.leases)
	}
	clear(s.leases)
	s.leases = s.leases[:0]
	s.gathered = s.gathered[:0]
	s.written = 0
	s.bytes = 0

	if err != nil {
		s.failures.Add(1)
		s.env.Failing(err)
		s.release() // Another sink may do better with those too.
	} else if len(s.held) == 0 {
		s.holds = 0
		s.env.Working()
	}
}

func (s *Sink) commit(leases []channel.Lease) {
	if s.syncer != nil {
		s.syncer.note(leases)
	}
	s.channel.commit(leases)
}

// detach gives events that stay behind their neighbours memory of their own. Each
// could otherwise keep a whole batch alive.
func detach(leases []channel.Lease) []channel.Lease {
	for i, l := range leases {
		leases[i] = l.Detach()
	}
	return leases
}

// settleEach ends a transaction whose events have different fates.
func (s *Sink) settleEach(err error) {
	var (
		fates    []sink.Fate
		rejected []aside.Entry
		holdErr  error
	)
	for _, b := range s.batches[:s.written] {
		for i, e := range b.Events {
			fate, reason := b.Fate(i)
			switch fate {
			case sink.Rejected:
				rejected = append(rejected, aside.Entry{Event: e, Reason: reason.Error()})
			case sink.Held:
				holdErr = reason
			}
			fates = append(fates, fate)
		}
	}

	var byFate [sink.Held + 1][]channel.Lease
	for _, lease := range s.leases {
		for len(lease.Events) > 0 {
			run := 1
			for run < len(lease.Events) && fates[run] == fates[0] {
				run++
			}
			part, rest := lease, channel.Lease{}
			if run < len(lease.Events) {
				part, rest = lease.Split(run)
			}
			byFate[fates[0]] = append(byFate[fates[0]], part)
			lease, fates = rest, fates[run:]
		}
	}

	delivered, held := byFate[sink.Settled], byFate[sink.Held]
	if err == nil {
		delivered = append(delivered, byFate[sink.Pending]...)
	} else {
		s.channel.rollback(detach(byFate[sink.Pending]))
	}
	s.successes.Add(int64(count(delivered)))
	if err := s.keeper.putAside(rejected); err != nil {
		held, holdErr = append(held, byFate[sink.Rejected]...), err
	} else {
		delivered = append(delivered, byFate[sink.Rejected]...)
	}
	s.commit(delivered)
	s.hold(held, holdErr)
}

// hold keeps events leased for a while, so that the sink gets those behind them.
func (s *Sink) hold(leases []channel.Lease, reason error) {
	if len(leases) == 0 {
		return
	}
	if len(s.held) == 0 {
		s.holds++
		s.heldUntil = time.Now().Add(component.RetryDelay(s.holds))
	}
	s.held = append(s.held, detach(leases)...)
	for _, l := range leases {
		s.heldBytes += l.Bytes
	}
	s.env.Failing(reason)
	// A channel with only held events takes a put that it would otherwise refuse.
	s.channel.held.Add(int64(count(leases)))
	s.channel.wakeSources()
}

// release returns held events to the head of the channel. The mutex is held.
func (s *Sink) release() {
	s.channel.held.Add(-int64(count(s.held)))
	s.channel.rollback(s.held)
	s.held = nil
	s.heldBytes = 0
}

// abandon gives all of the sink's events back to the channel, and lets it take no more.
func (s *Sink) abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandoned = true
	s.release()
	for _, l := range s.leases {
		l.Owner.Retain() // A sink that hangs may still read them.
	}
	s.channel.rollback(s.leases)
	s.leases = nil
}

// releaseIfDue returns when the events that are still held will be released.
func (s *Sink) releaseIfDue(now time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) > 0 && s.heldUntil.After(now) {
		return s.heldUntil
	}
	s.release()
	return time.Time{}
}

func (s *Sink) syncTrouble() (since time.Time, err error) {
	if s.syncer == nil {
		return time.Time{}, nil
	}
	return s.syncer.trouble()
}

// attend does what is due between transactions, and returns when more will be.
func (s *Sink) attend(ctx context.Context, now time.Time) (next time.Time) {
	next = s.releaseIfDue(now)
	if due := s.nextTick(); !due.IsZero() && !due.After(now) {
		if err := guard(s.env, func() error { return s.ticker.Tick(ctx, now) }); err != nil {
			s.tickFailures++
			s.tickAfter = time.Now().Add(component.RetryDelay(s.tickFailures))
			s.env.Failing(err)
		} else if s.tickFailures > 0 {
			s.tickFailures = 0
			s.env.Working()
		}
	}
	return earlier(next, s.nextTick())
}

func (s *Sink) nextTick() time.Time {
	if s.ticker == nil {
		return time.Time{}
	}
	due := s.ticker.NextTick()
	if !due.IsZero() && due.Before(s.tickAfter) {
		return s.tickAfter
	}
	return due
}

// earlier returns the earlier of two times, where zero means never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
