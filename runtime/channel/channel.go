// Package channel defines the queue between sources and sinks.
//
// A channel never waits. It says that it is full or empty, and the agent, which
// does the waiting for every kind of channel, asks again when that may have
// changed.
package channel

import (
	"errors"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// ErrFull says that a channel has reached its capacity.
var ErrFull = errors.New("capacity reached")

// Channel is a queue of events. It is safe for concurrent use.
type Channel interface {
	// Open recovers what the channel holds. An error stops the agent from starting.
	Open(env Env) error

	// Limits returns what the configuration says of the channel. It may be
	// called before Open.
	Limits() Limits

	// Reserve claims room for all of events, or returns why there is none.
	// Exactly one Put or Cancel follows a success.
	Reserve(events []event.Event) (Room, error)

	// Cancel gives room back.
	Cancel(room Room)

	// Put appends the events that room was reserved for, and returns the
	// position just past them. It cannot fail: trouble with a disk or a broker
	// holds back Progress, and makes Reserve refuse. The events live in owner,
	// which the channel retains for as long as it needs them.
	Put(room Room, events []event.Event, owner *event.Batch) (end uint64)

	// Progress returns the positions up to which puts are committed, and up to
	// which no crash can lose them. It may be called after Close.
	Progress() (stored, safe uint64)

	// Take leases up to limit of the oldest events, or reports that there are none.
	// It may return fewer than there are.
	Take(limit int) (Lease, bool)

	// Commit forgets events that were delivered.
	Commit(leases []Lease)

	// Rollback returns events to the head of the queue, in their old order.
	Rollback(leases []Lease)

	// Len returns how many events the channel holds, leased ones included. It
	// may be called after Close.
	Len() int

	// Close stores what it can. The sources and sinks have stopped.
	Close() error
}

// Env is a channel's view of its agent.
type Env struct {
	*component.Env

	// Wake tells the agent that room, events or progress have come about other
	// than through a call of its own. It may be called from any goroutine, and
	// with the channel's locks held.
	Wake func()

	// Consumed is set if the agent has a sink for this channel.
	Consumed bool
}

// Limits is what the agent must know of a channel's settings.
type Limits struct {
	Capacity            int // events, or 0 if there is no bound
	TransactionCapacity int // the most events in one put
	// KeepAlive is how long a sender that gets an answer waits for room.
	KeepAlive time.Duration
	// Durable is set if events outlive the process, so a stop need not drain them.
	Durable bool
}

// Room is a reservation.
type Room struct {
	Events int
	Weight int64 // in the channel's own unit of size
}

// Lease is a run of consecutive events that a sink is delivering.
type Lease struct {
	Events []event.Event
	Seq    uint64       // the position of the first
	Owner  *event.Batch // where they live; a lease holds one reference
}

// End returns the position just past the lease.
func (l Lease) End() uint64 { return l.Seq + uint64(len(l.Events)) }

// Split cuts a lease in two after n events.
func (l Lease) Split(n int) (head, tail Lease) {
	l.Owner.Retain()
	return Lease{l.Events[:n], l.Seq, l.Owner}, Lease{l.Events[n:], l.Seq + uint64(n), l.Owner}
}
