package agent

import (
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
)

// maxHeld bounds the bytes that a sink may hold back while it goes on, if they come
// from a disk or a broker. A memory channel counts them against its own limits.
const maxHeld = 64 << 20

// heldEvents are those that a sink cannot deliver now, though it can others. They
// stay leased for a while, so that the sink gets the events behind them.
type heldEvents struct {
	leases []channel.Lease
	bytes  int
	rounds int // of holding in a row, which make the pause longer
	until  time.Time
}

// hold needs the sink's mutex.
func (s *Sink) hold(leases []channel.Lease, reason error) {
	if len(leases) == 0 {
		return
	}
	h := &s.held
	if len(h.leases) == 0 {
		h.rounds++
		h.until = time.Now().Add(component.RetryDelay(h.rounds))
	}
	detach(leases)
	h.leases = append(h.leases, leases...)
	for _, l := range leases {
		h.bytes += l.Bytes
	}
	s.env.Failing(reason)

	// A channel with only held events takes a put that it would otherwise refuse.
	s.channel.held.Add(int64(countEvents(leases)))
	s.channel.wakeSources()
}

// holdsTooMuch reports whether the sink must wait for its held events before it takes more.
func (s *Sink) holdsTooMuch() bool { return s.channel.limits.Durable && s.held.bytes >= maxHeld }

// returnHeld puts held events back at the head of the channel. It needs the sink's mutex.
func (s *Sink) returnHeld() {
	h := &s.held
	s.channel.held.Add(-int64(countEvents(h.leases)))
	s.channel.rollback(h.leases)
	h.leases = nil
	h.bytes = 0
}

// returnHeldIfDue returns when the events that are still held will be tried again.
func (s *Sink) returnHeldIfDue(now time.Time) time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held.leases) > 0 && s.held.until.After(now) {
		return s.held.until
	}
	s.returnHeld()
	return time.Time{}
}

// detach gives events that stay behind their neighbours memory of their own. Each
// could otherwise keep a whole batch alive.
func detach(leases []channel.Lease) {
	for i, l := range leases {
		leases[i] = l.Detach()
	}
}
