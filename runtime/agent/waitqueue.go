package agent

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

var errEarlierWaiters = errors.New("earlier puts are waiting for room")

// waitQueue is the puts that wait for room in one channel, in the order of their tickets.
//
// Without it, small puts would use up room as it came, and a large one would never
// find enough. In strict order, though, a sender of single events would get one in
// for each large put. So others may pass the first in line, by at most as many
// events as it has itself, and only by so many that it still fits beside them.
//
// Tickets are numbered across the agent, so the earliest waiter is first in every
// queue that it is in, and waiters for several channels cannot block each other.
type waitQueue struct {
	length atomic.Int32 // so that a put finds an empty queue without the mutex

	mu    sync.Mutex
	slots []slot
}

// waiter is one put while it waits.
type waiter struct {
	ticket uint64
	wake   wakeup
}

type slot struct {
	*waiter
	// passable is how many more events may pass this one.
	passable int
}

func byTicket(p slot, ticket uint64) int { return cmp.Compare(p.ticket, ticket) }

// admits reports whether a put of so many events may ask for room now. The waiter
// is nil for a put that has not waited.
func (q *waitQueue) admits(w *waiter, events int) bool {
	if q.length.Load() == 0 {
		return true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	isFirst := len(q.slots) == 0 || w != nil && w.ticket <= q.slots[0].ticket
	if isFirst {
		return true
	}
	first := &q.slots[0]
	if events > first.passable {
		return false
	}
	first.passable -= events
	return true
}

// join gives a waiter its place, unless it has one, and lets so many events pass it.
func (q *waitQueue) join(w *waiter, passable int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i, present := slices.BinarySearchFunc(q.slots, w.ticket, byTicket)
	if !present {
		q.slots = slices.Insert(q.slots, i, slot{waiter: w, passable: passable})
		q.length.Add(1)
	}
}

// leave takes a waiter out of the queue, if it is there.
func (q *waitQueue) leave(w *waiter) {
	q.mu.Lock()
	defer q.mu.Unlock()
	i, present := slices.BinarySearchFunc(q.slots, w.ticket, byTicket)
	if !present {
		return
	}
	q.length.Add(-1)
	if i > 0 {
		q.slots = slices.Delete(q.slots, i, i+1)
		return
	}
	q.slots = q.slots[1:]
	if len(q.slots) > 0 {
		q.slots[0].wake.send()
	}
}

// wakeFirst tells the first in line that there may be room. It wakes the next as it leaves.
func (q *waitQueue) wakeFirst() {
	if q.length.Load() == 0 {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.slots) > 0 {
		q.slots[0].wake.send()
	}
}
