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
	"github.com/flumec/flumec/runtime/internal/budget/gather"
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

	// Reserve claims room for all the events of a put, or returns why there is
	// none. Exactly one Put or Cancel follows a success.
	//
	// Sinks are holding back held of the channel's events, perhaps for good. A
	// channel that has no others takes the put unless those alone fill it. Otherwise
	// one of them would shut out for ever a put as large as the capacity.
	Reserve(put Lease, held int) (Room, error)

	// Cancel gives room back.
	Cancel(room Room)

	// Put appends the events that room was reserved for, and returns the
	// position just past them. It cannot fail: trouble with a disk or a broker
	// holds back Progress, and makes Reserve refuse. The channel takes a reference
	// of its own to the events' owner.
	Put(room Room, put Lease) (end uint64)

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

	// Gathering is set if the agent will call a Gatherer's Release.
	Gathering bool

	// Clock is for timing chores, so that they cost no wake-up of their own.
	Clock gather.Clock
}

// Limits is what the agent must know of a channel's settings.
type Limits struct {
	Capacity            int // events, or 0 if there is no bound
	TransactionCapacity int // the most events in one put
	// KeepAlive is how long a sender that gets an answer waits for room.
	KeepAlive time.Duration
	// Durable is set if events outlive the process, so a stop need not drain them.
	Durable bool
	// Exact is set if the channel can be used as an Exact.
	Exact bool
}

// Fits reports whether a number of events fits beside those that a channel has or
// has promised room to. See Channel.Reserve for held.
func (l Limits) Fits(events, claimed, held int) bool {
	onlyHeld := claimed > 0 && claimed <= held
	return claimed+events <= l.Capacity || onlyHeld && claimed < l.Capacity
}

// Room is a reservation.
type Room struct {
	Events int
	Bytes  int64
	Weight int64 // in the channel's own unit of size
}

// Gatherer is a channel that can put off the costly part of storing, so that many small
// puts share it. Those must outlive a killed process all the same.
type Gatherer interface {
	// Release has all earlier puts stored without further delay.
	Release()
}

// Volatile is a channel that may have events only in memory when it closes.
type Volatile interface {
	// Unstored follows Close, and hands over those events in order, for the agent to
	// save. Len no longer counts them.
	Unstored() []Lease
}

// Bookmarker is a channel whose own record of what is delivered is one position in
// each of some logs, though events past it may be delivered too.
type Bookmarker interface {
	// Bookmark follows Close, and returns what Resume needs to skip those events. It is
	// empty if there are none.
	Bookmark() []byte
	// Resume comes between Open and the first Take.
	Resume(bookmark []byte)
}
