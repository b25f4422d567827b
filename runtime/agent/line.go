package agent

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
)

var errNotFirst = errors.New("earlier puts are waiting for room")

// line is the puts that wait for room in one channel, in the order of their tickets.
//
// Without it, small puts would use up room as it came, and a large one would never
// find enough. In strict order, though, a sender of single events would get one in
// for each large put. So others may pass the first in line, by at most as many
// events as it has itself, and only by so many that it still fits beside them.
//
// Tickets are numbered across the agent, so the earliest waiter is first in every
// line that it is in, and waiters for several channels cannot block each other.
type line struct {
	length atomic.Int32 // so that a put finds an empty line without the mutex

	mu     sync.Mutex
	places []place
}

// waiter is one put while it waits.
type waiter struct {
	ticket uint64
	wake   nudge
}

type place struct {
	*waiter
	// passable is how many more events may pass this one.
	passable int
}

func byTicket(p place, ticket uint64) int { return cmp.Compare(p.ticket, ticket) }

// admits reports whether a put of so many events may ask for room now. The waiter
// is nil for a put that has not waited.
func (l *line) admits(w *waiter, events int) bool {
	if l.length.Load() == 0 {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.places) == 0 || w != nil && w.ticket <= l.places[0].ticket {
		return true
	}
	first := &l.places[0]
	if events > first.passable {
		return false
	}
	first.passable -= events
	return true
}

// join gives a waiter its place, unless it has one, and lets so many events pass it.
func (l *line) join(w *waiter, passable int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, present := slices.BinarySearchFunc(l.places, w.ticket, byTicket)
	if !present {
		l.places = slices.Insert(l.places, i, place{w, passable})
		l.length.Add(1)
	}
}

// leave takes a waiter out of the line, if it is there.
func (l *line) leave(w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	i, present := slices.BinarySearchFunc(l.places, w.ticket, byTicket)
	if !present {
		return
	}
	l.length.Add(-1)
	if i > 0 {
		l.places = slices.Delete(l.places, i, i+1)
		return
	}
	l.places = l.places[1:]
	if len(l.places) > 0 {
		l.places[0].wake.send()
	}
}

// wakeFirst tells the first in line that there may be room. It wakes the next as it leaves.
func (l *line) wakeFirst() {
	if l.length.Load() == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.places) > 0 {
		l.places[0].wake.send()
	}
}
