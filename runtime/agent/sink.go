package agent

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/aside"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	// A transaction takes more batches for this long, so that one sync or round
	// trip covers many.
	flushWindow = 20 * time.Millisecond
	// It takes no more once it has this many events, which bounds its memory.
	flushEvents = 16_000
	// maxHeld bounds the events that a sink may hold back while it goes on.
	maxHeld = 100_000
)

// Sink is a sink of an agent. Only its runner touches it once it has started.
type Sink struct {
	keeper   *keeper
	impl     sink.Sink
	ticker   sink.Ticker // or nil
	env      *component.Env
	channel  *Channel
	grouped  bool
	hasPeers bool // in its group
	suspects suspects
	// busySince is when the open transaction began, as time since the start, or 0.
	busySince atomic.Int64

	// The open transaction. The batches' events, in order, are those of the leases.
	leases   []channel.Lease
	batches  []*sink.Batch
	written  int           // how many of batches are in use
	gathered []event.Event // copies of events, for batches that span leases

	held       []channel.Lease
	heldEvents int
	holds      int // rounds of holding in a row
	heldUntil  time.Time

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
	s.keeper.consider(from)
	a.sinks, from.sinks = append(a.sinks, s), append(from.sinks, s)
	return s
}

func (s *Sink) open() error {
	return s.impl.Open(sink.Env{
		Env:      s.env,
		Durable:  s.channel.limits.Durable,
		StateDir: func() (string, error) { return s.keeper.dir(true) },
	})
}

// transact delivers what the channel has, or one batch of it. It reports whether
// there was anything.
func (s *Sink) transact(ctx context.Context, oneBatch bool) (found bool, err error) {
	b := s.gather()
	if b == nil {
		s.empty.Add(1)
		return false, nil
	}
	began := time.Now()
	s.busySince.Store(max(int64(began.Sub(s.keeper.agent.started)), 1))
	defer s.busySince.Store(0)
	oneBatch = oneBatch || s.suspects.left > 0
	err = guard(s.env, func() error {
		for deadline, events := began.Add(flushWindow), 0; b != nil; b = s.gather() {
			if err := s.impl.Write(ctx, b); err != nil {
				return err
			}
			if events += len(b.Events); oneBatch || events >= flushEvents || time.Until(deadline) < 0 {
				break
			}
		}
		return s.impl.Flush(ctx)
	})
	err = s.blame(err)
	s.settle(err)
	return true, err
}

// gather leases the next batch, or returns nil if there is none.
func (s *Sink) gather() *sink.Batch {
	if s.heldEvents >= maxHeld {
		return nil
	}
	size, queue := max(s.impl.BatchSize(), 1), s.channel.queue
	if s.suspects.left > 0 {
		size = 1
	}
	lease, ok := queue.Take(size)
	if !ok {
		return nil
	}
	s.leases = append(s.leases, lease)
	events, start := lease.Events, len(s.gathered)
	for len(events) < size {
		if lease, ok = queue.Take(size - len(events)); !ok {
			break
		}
		if len(s.gathered) == start {
			s.gathered = append(s.gathered, events...)
		}
		s.leases, s.gathered = append(s.leases, lease), append(s.gathered, lease.Events...)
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
		s.channel.commit(s.leases)
	}
	clear(s.leases)
	s.leases, s.gathered, s.written = s.leases[:0], s.gathered[:0], 0

	if err != nil {
		s.failures.Add(1)
		s.env.Failing(err)
		s.release() // Another sink may do better with those too.
	} else if len(s.held) == 0 {
		s.holds = 0
		s.env.Working()
	}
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
		s.channel.rollback(byFate[sink.Pending])
	}
	s.successes.Add(int64(count(delivered)))
	if err := s.keeper.putAside(rejected); err != nil {
		held, holdErr = append(held, byFate[sink.Rejected]...), err
	} else {
		delivered = append(delivered, byFate[sink.Rejected]...)
	}
	s.channel.commit(delivered)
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
	s.held = append(s.held, leases...)
	s.heldEvents += count(leases)
	s.env.Failing(reason)
}

// release returns held events to the head of the channel.
func (s *Sink) release() {
	s.channel.rollback(s.held)
	s.held, s.heldEvents = nil, 0
}

// attend does what is due between transactions, and returns when more will be.
func (s *Sink) attend(ctx context.Context, now time.Time) (next time.Time) {
	if len(s.held) > 0 {
		if next = s.heldUntil; !next.After(now) {
			s.release()
			next = time.Time{}
		}
	}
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
