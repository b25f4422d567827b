// Package source defines what brings events into an agent.
package source

import (
	"context"
	"errors"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// Source is an event-driven source. See Polled for one that must ask.
type Source interface {
	// Open claims what the source needs of this host, such as a port or a state
	// file, and reads no event. An error stops the agent from starting, so a
	// remote system that is down is not one.
	Open(env *component.Env, out Output) error

	// Run puts events until ctx ends, and returns once nothing more will be put.
	// If it fails before that, the agent reports the error and calls it again
	// after a pause. Returning nil early means that the source is finished.
	Run(ctx context.Context) error

	// Close follows the last Run, or an Open that no Run followed. By then the
	// channels have drained as far as they will, so this is when a source saves
	// the position that Output.Safe allows.
	Close() error
}

// Mark is a point in the sequence of a source's puts. Marks rise from 1.
type Mark uint64

// Receipt says how much of a batch the channels took.
type Receipt struct {
	Events int  // how many, from the start of the batch; filtered ones count
	Mark   Mark // covers those events, and all that was put before them
}

// Errors from Offer.
var (
	ErrFull     = errors.New("channel is full")
	ErrTooLarge = errors.New("batch exceeds the channel's transactionCapacity")
)

// Output leads through a source's interceptors and selector to its channels.
// It is safe for concurrent use. Put and Offer take over the caller's
// reference to the batch, whatever they return.
type Output interface {
	// NewBatch returns an empty batch to fill.
	NewBatch() *event.Batch

	// Put is for a source that can wait. It puts a batch of any size, in as many
	// transactions as the channels need, and waits its turn for room. It fails if it
	// would have to wait after ctx has ended. A source that cannot read the events
	// again should therefore pass context.WithoutCancel(ctx). Once the agent's stop
	// deadline has passed, such events are saved for the next start without a wait,
	// and the agent reports any that it cannot keep. The receipt is valid with an
	// error too.
	Put(ctx context.Context, b *event.Batch) (Receipt, error)

	// Offer is for a source that answers a sender. It puts the whole batch or
	// nothing, and waits for room no longer than the channel's keep-alive. Tell
	// the sender that the events arrived only after WaitStored.
	Offer(ctx context.Context, b *event.Batch) (Mark, error)

	// WaitStored waits until every required channel has committed all up to the
	// mark: at once for a memory channel, after a sync for a file channel. If it
	// fails, the events may be delivered all the same.
	WaitStored(ctx context.Context, m Mark) error

	// Safe returns the mark up to which no crash can lose an event: every
	// required channel has synced it or had it delivered. A source that can read
	// again saves its position only this far.
	Safe() Mark

	// Progress receives a value when it is worth asking Safe again. It has one reader.
	Progress() <-chan struct{}
}
