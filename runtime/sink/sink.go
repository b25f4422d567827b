// Package sink defines what takes events out of an agent.
//
// The agent owns the transaction. It calls Write while there are events, calls
// Flush when there are no more or a short window ends, and then commits. If
// either fails, it returns the events to the channel, and retries later or
// fails over. Retry, back-off and the common counters are the agent's work.
package sink

import (
	"context"
	"errors"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// Sink delivers events. One goroutine calls its methods. Their contexts end
// when the agent has been told to stop and can wait no longer.
type Sink interface {
	// Open prepares the sink. An error stops the agent from starting, so a
	// destination that is down is not one: connect in Write.
	Open(env Env) error

	// BatchSize returns the most events that one Write may be given.
	BatchSize() int

	// Write begins to deliver a batch. The batch and its events stay valid until
	// the next Flush returns or a Write fails.
	Write(ctx context.Context, b *Batch) error

	// Flush returns once the destination has all that was written. When Write
	// or Flush fails, the sink must forget every batch since the last Flush.
	Flush(ctx context.Context) error

	// Close finishes open files and connections. No transaction is open.
	Close(ctx context.Context) error
}

// With these a Flush says that the sink still has events in hand, which is no failure.
// It has called Settle for those that are delivered. The others come again, as the first
// batch of the next transaction, and the sink must not send them twice. At a stop, that
// transaction has a context that has ended.
var (
	// ErrBusy asks for only those events, at once.
	ErrBusy = errors.New("the sink is still delivering")
	// ErrWantsMore asks for them with later ones, or alone after a second.
	ErrWantsMore = errors.New("the sink waits for more events")
)

// Ticker is a sink with work that is due at a time, such as rolling a file.
type Ticker interface {
	// NextTick returns when Tick is due, or the zero time for never. The agent
	// asks between transactions, so it must be cheap.
	NextTick() time.Time

	// Tick is called between transactions. After an error the agent reports an
	// outage and waits a little before the next call.
	Tick(ctx context.Context, now time.Time) error
}

// Syncer is a sink whose Flush leaves events where a power cut could lose them,
// unless Env.Durable is set. A source that can read again forgets such events
// only after a Sync.
type Syncer interface {
	// Sync makes all that was delivered before the call survive a power cut, also
	// in files that have since been closed. The agent calls it at most about once
	// a second from a goroutine of its own, so it runs beside the other methods
	// and must not hold them up. It is called after Close too.
	//
	// An error means that delivered events may be gone. The agent then lets no
	// source forget them, so that the next start reads them again.
	Sync() error
}

// Env is a sink's view of its agent.
type Env struct {
	*component.Env

	// Durable is set if the channel survives a power cut. Flush must then leave
	// events as safe as they were: a local file is synced.
	Durable bool

	// Cipher is that of an encrypted channel, or nil. A sink that keeps events on this
	// host until it can deliver them must seal them with it.
	Cipher channel.Cipher

	// Commits is set if the channel stores a Committer's notes.
	Commits Commits

	// Grouped is set if other sinks of its group can take over when it fails. It should
	// then fail soon, even where waiting longer might spare a repeat.
	Grouped bool

	// StateDir returns a folder that belongs to this sink of this agent, and makes
	// it on the first call. The next start has the same files, though an edit of
	// the configuration may have moved them. A sink with nothing to keep should
	// leave no file there, since any file counts as state that must not be lost.
	StateDir func() (string, error)
}

// Fate is what becomes of an event when its transaction ends.
type Fate uint8

// The fates. See the methods of Batch.
const (
	Pending Fate = iota // It shares the fate of the transaction.
	Settled
	Rejected
	Held
)

// Batch is the events of one Write. A sink that knows more than "all" or
// "none" says so through the methods, at any time while the batch is valid.
type Batch struct {
	Events []event.Event
	// Origins cover the events in order, or are nil. See OriginUser.
	Origins []Origin

	outcomes []outcome // nil, or one per event
}

type outcome struct {
	fate   Fate
	reason error
}

// Settle says that event i is delivered, even if the transaction fails.
func (b *Batch) Settle(i int) { b.set(i, outcome{Settled, nil}) }

// DroppedCounter names the count of a sink's drops. A sink that may drop asks for it
// in Open, so that it shows from the start.
const DroppedCounter = "EventDroppedByRuleCount"

// Drop says that a rule of the sink leaves event i out on purpose. It is settled, but the
// agent counts it, and shows it with the reason to a tap.
func (b *Batch) Drop(i int, reason error) { b.set(i, outcome{Settled, reason}) }

// Reject says that event i can never be delivered. The agent sets it aside with
// the reason. An outage is not a reason.
func (b *Batch) Reject(i int, reason error) { b.set(i, outcome{Rejected, reason}) }

// Hold says that event i cannot be delivered now, though others can. It stays
// in the channel and comes again after a pause, while later events go on.
func (b *Batch) Hold(i int, reason error) { b.set(i, outcome{Held, reason}) }

func (b *Batch) set(i int, o outcome) {
	if b.outcomes == nil {
		b.outcomes = make([]outcome, len(b.Events))
	}
	b.outcomes[i] = o
}

// Uniform reports whether every event shares the fate of the transaction.
func (b *Batch) Uniform() bool { return b.outcomes == nil }

// Fate returns what the sink said of event i, and its reason. A settled event has one if it was dropped.
func (b *Batch) Fate(i int) (Fate, error) {
	if b.outcomes == nil {
		return Pending, nil
	}
	return b.outcomes[i].fate, b.outcomes[i].reason
}
