package agent

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink"
)

// Sink is a sink of an agent. Only its runner touches it once it has started, except
// that a stop takes the events away from one that hangs.
type Sink struct {
	agent       *Agent
	storage     *storage
	impl        sink.Sink
	ticker      sink.Ticker    // or nil
	syncer      *syncer        // or nil
	committer   sink.Committer // nil unless the channel stores notes
	note        []byte
	usesOrigins bool
	env         *component.Env
	channel     *Channel
	grouped     bool
	hasPeers    bool // in its group
	panics      panicSearch
	// exhausted is set if the last transaction took all that the channel had.
	exhausted bool
	// busySince is when the open transaction began, as time since the start, or 0.
	busySince atomic.Int64

	// mu guards the next four. It is never held during a call of the component.
	mu      sync.Mutex
	tx      transaction
	held    heldEvents
	carried carriedEvents
	// abandoned is set once a stop has given the sink's events back to the channel.
	abandoned bool

	tickFailures int
	tickAfter    time.Time // No tick is due before this, since the last one failed.

	attempts, successes, failures                  *atomic.Int64
	completeBatches, partialBatches, emptyAttempts *atomic.Int64
}

// Sink adds a sink that takes from a channel.
func (a *Agent) Sink(name string, impl sink.Sink, from *Channel) *Sink {
	env := a.newEnv(component.Sink, name)
	s := &Sink{agent: a, impl: impl, env: env, channel: from}
	s.ticker, _ = impl.(sink.Ticker)
	s.attempts = env.Counter("EventDrainAttemptCount")
	s.successes = env.Counter("EventDrainSuccessCount")
	s.completeBatches = env.Counter("BatchCompleteCount")
	s.partialBatches = env.Counter("BatchUnderflowCount")
	s.emptyAttempts = env.Counter("BatchEmptyCount")
	s.failures = env.Counter("EventWriteFail")

	s.storage = a.newStorage(env)
	s.storage.declared = true
	s.storage.countSetAside()
	s.storage.useFolderOf(from)

	// Behind a durable channel, a sink syncs before each commit, and needs no syncer.
	if syncing, ok := impl.(sink.Syncer); ok && !from.limits.Durable {
		s.syncer = newSyncer(syncing, env, from.wakeSources)
		from.syncers = append(from.syncers, s.syncer)
	}
	if from.exact != nil {
		s.committer, _ = impl.(sink.Committer)
		_, s.usesOrigins = impl.(sink.OriginUser)
	}
	a.sinks = append(a.sinks, s)
	from.sinks = append(from.sinks, s)
	return s
}

// sinkEnv returns what a sink is given even by a check, whose channels are not open.
func (s *Sink) sinkEnv() sink.Env {
	_, cipher := s.storage.channelFolder()
	return sink.Env{
		Cipher:   cipher,
		Env:      s.env,
		Durable:  s.channel.limits.Durable,
		Grouped:  s.hasPeers,
		StateDir: func() (string, error) { return s.storage.dir(true) },
	}
}

func (s *Sink) open() error {
	env := s.sinkEnv()
	if s.committer != nil {
		env.Commits = commits{exact: s.channel.exact, sink: s.env.Name}
	}
	return s.impl.Open(env)
}

// abandon gives all of the sink's events back to the channel, and lets it take no more.
func (s *Sink) abandon() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandoned = true
	s.returnHeld()
	s.channel.rollback(s.takeCarried())
	for _, l := range s.tx.leases {
		l.Owner.Retain() // A sink that hangs may still read them.
	}
	s.channel.rollback(s.tx.leases)
	s.tx.leases = nil
}

// runDueWork does what is due between transactions, and returns when more will be.
func (s *Sink) runDueWork(ctx context.Context, now time.Time) (next time.Time) {
	heldUntil := s.returnHeldIfDue(now)
	if due := s.nextTick(); !due.IsZero() && !due.After(now) {
		s.tick(ctx, now)
	}
	return earlier(earlier(heldUntil, s.carriedUntil()), s.nextTick())
}

func (s *Sink) tick(ctx context.Context, now time.Time) {
	err := guard(s.env, func() error { return s.ticker.Tick(ctx, now) })
	if err != nil {
		s.tickFailures++
		s.tickAfter = time.Now().Add(component.RetryDelay(s.tickFailures))
		s.env.Failing(err)
		return
	}
	if s.tickFailures > 0 {
		s.tickFailures = 0
		s.env.Working()
	}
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
