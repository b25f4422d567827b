package post

import (
	"hash/maphash"
	"time"

	"github.com/flumec/flumec/runtime/event"
)

const (
	maxSuspects = 1 << 16
	// Suspects come back within seconds, unless another sink has taken them. After
	// suspectsLast, an event that looks like one of them is another event.
	suspectsLast = time.Minute
)

var seed = maphash.MakeSeed()

// fingerprint tells an event from others when it comes again.
func fingerprint(e *event.Event) uint64 {
	sum := maphash.Bytes(seed, e.Body)
	for _, h := range e.Headers {
		sum += maphash.String(seed, h.Name) * (maphash.Bytes(seed, h.Value) | 1)
	}
	return sum
}

// suspects remembers the events that were refused alone, and how many requests had been
// accepted by then. It keeps those that are set aside, since equal events may still be waiting.
// The zero value is ready.
type suspects struct {
	accepted map[uint64]int // by fingerprint
	expiry   time.Time
}

func (s *suspects) note(e *event.Event, accepted int) {
	if s.accepted == nil || len(s.accepted) == maxSuspects {
		s.accepted = map[uint64]int{}
	}
	s.accepted[fingerprint(e)] = accepted
	s.expiry = time.Now().Add(suspectsLast)
}

// refusedAt returns the count that was noted for an event, or notRefused.
func (s *suspects) refusedAt(e *event.Event) int {
	s.expire()
	if accepted, ok := s.accepted[fingerprint(e)]; ok {
		return accepted
	}
	return notRefused
}

func (s *suspects) forget(events []event.Event) {
	s.expire()
	for i := 0; i < len(events) && len(s.accepted) > 0; i++ {
		delete(s.accepted, fingerprint(&events[i]))
	}
}

func (s *suspects) expire() {
	if s.accepted != nil && time.Now().After(s.expiry) {
		s.accepted = nil
	}
}
