package tcp

import (
	"time"

	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/internal/net/unread"
)

// fullRead is the bytes that end a rest early. The system makes the socket's buffer
// larger than that, so a rest never holds up a sender.
const fullRead = 128 << 10

// Gatherer lets a trickle of lines wait in a socket, for a sender that gets no answers.
// One with a write for each line would otherwise cost a wake-up for each.
type Gatherer struct {
	conn *Conn
	out  gather.Output
	pace gather.Pace

	lastEmptied time.Time
	readBefore  int64 // the connection's bytes by then
	waited      bool  // What is being read has waited in the socket.
}

// NewGatherer returns nil if nothing may wait: where the system cannot end a rest
// early, or a channel would keep through a crash what the socket would lose.
func NewGatherer(conn *Conn, out gather.Output) *Gatherer {
	if !canAwaitBytes || out.Clock().Delay <= 0 || out.Stores() {
		return nil
	}
	return &Gatherer{conn: conn, out: out, pace: gather.Pace{Clock: out.Clock()}}
}

// Rest comes between two reads, once the handler has put all that it can. It waits
// if the last read has emptied the socket, and was one of a trickle.
func (g *Gatherer) Rest() {
	c := g.conn
	c.mu.Lock()
	emptied, read := c.emptied, c.bytesRead
	c.mu.Unlock()
	if !emptied || read == g.readBefore {
		return
	}
	now := time.Now()
	arrival := now
	if g.waited {
		g.out.Hurry()
		arrival = now.Add(-silence(c.socket))
	}
	lone := !g.waited && now.Sub(g.lastEmptied) >= g.pace.Clock.Delay
	until := g.pace.Rest(now, arrival, read-g.readBefore >= fullRead/2)
	g.lastEmptied = now
	g.readBefore = read
	// Among thousands of slow senders, a rest after each line would double the wake-ups.
	g.waited = !lone && c.awaitBytes(until)
}

// awaitBytes waits until a time, a stop or fullRead bytes, and reports whether any have come.
func (c *Conn) awaitBytes(until time.Time) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.noticeStop() {
		return false
	}
	// A stop ends the wait as it would a read, by moving the deadline.
	_ = c.socket.SetReadDeadline(until)
	c.mu.Unlock()
	awaitQueued(c.socket, fullRead)
	c.mu.Lock()
	if c.allowance == nil {
		_ = c.socket.SetReadDeadline(c.deadline)
	}
	return unread.Queued(c.socket) > 0
}
