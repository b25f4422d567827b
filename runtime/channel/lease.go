package channel

import "github.com/flumec/flumec/runtime/event"

// leaseOverhead is about the bytes that a lease and a batch of its own take
// beside their events. It matters where events come one at a time.
const leaseOverhead = 256

// roughSplit is the size up to which Split does not measure the events.
const roughSplit = 1 << 20

// Lease is a run of consecutive events, on its way into a channel or out of it.
type Lease struct {
	Events []event.Event
	Seq    uint64       // the position of the first, once they are in a channel
	Owner  *event.Batch // where they live; a lease holds one reference
	// Bytes is about the memory that the events need. The parts of a lease that is
	// split add up to the whole.
	Bytes int
	// Origin is zero for events that were read back from a disk or a broker.
	Origin Origin
	// Claims are those of a put to an Exact channel, which is never split.
	Claims []Claim
}

// Origin names the put that brought some events.
type Origin struct {
	Source int    // the number of the source in its agent, from 1
	Mark   uint64 // that source's mark
}

// NewLease returns a lease of events. It takes over a reference to their owner.
func NewLease(events []event.Event, owner *event.Batch) Lease {
	return Lease{Events: events, Owner: owner, Bytes: event.Size(events) + leaseOverhead}
}

// End returns the position just past the lease.
func (l Lease) End() uint64 { return l.Seq + uint64(len(l.Events)) }

// Split cuts a lease in two after n events.
func (l Lease) Split(n int) (head, tail Lease) {
	l.Owner.Retain()
	head, tail = l, l
	head.Events = l.Events[:n]
	tail.Events = l.Events[n:]
	tail.Seq += uint64(n)

	if l.Bytes <= roughSplit {
		head.Bytes = int(int64(l.Bytes) * int64(n) / int64(len(l.Events)))
	} else {
		head.Bytes = min(event.Size(head.Events), l.Bytes)
	}
	tail.Bytes -= head.Bytes
	return head, tail
}

// Detach moves the events to a batch of their own, so that they keep no other
// memory alive. It uses up l.
func (l Lease) Detach() Lease {
	clone := event.Clone(l.Events)
	l.Owner.Release()
	l.Events = clone.Events
	l.Owner = clone
	return l
}

// Sparse reports whether the events use little of the bytes that they keep alive.
func (l Lease) Sparse(keptAlive int) bool { return keptAlive > 4*l.Bytes }
