package tcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/internal/net/unread"
)

// Protocol says how senders behave, which decides when a stop has read them out.
type Protocol int

const (
	// RequestReply senders wait for each answer, and repeat what got none. Their
	// handler calls Conn.Answering.
	RequestReply Protocol = iota
	// Streaming senders may be answered, but need neither wait for that nor read it.
	Streaming
	// OneWay senders are never answered. So a stop can give them notice by ending our
	// half of the connection, upon which rsyslog and its like connect again.
	OneWay
)

// ErrCutOff ends the reading of a sender that a stop cannot wait for any longer.
var ErrCutOff = fmt.Errorf("the agent is stopping: %w", io.ErrUnexpectedEOF)

// Conn is a connection that a stop reads to its end. From the stop on, Read gives
// io.EOF once the sender is silent, and ErrCutOff if it goes on past its allowance.
// Time in which the handler keeps the sender waiting does not count. Write fails
// soon if the sender does not read.
type Conn struct {
	net.Conn
	socket     *net.TCPConn // the same
	direct     direct       // reads and writes it
	listener   *Listener
	cancelStop func() bool
	closing    sync.Once

	mu        sync.Mutex // never held while the socket is waited for
	deadline  time.Time  // the handler's, for reading
	lastRead  time.Time  // when bytes last came
	bytesRead int64
	emptied   bool // That read left the socket empty.
	flow      int  // bytes since the sender last paused
	partial   bool // The sender is within a message.
	passing   passing

	// Since the stop:
	allowance *allowance // nil before it
	ended     error      // what Read gives from now on
	answers   int
	writing   time.Duration
	lastWord  bool // Something was written after the reading ended.
}

func newConn(l *Listener, socket *net.TCPConn, from passing) *Conn {
	c := &Conn{Conn: socket, socket: socket, direct: direct{socket: socket}, listener: l, passing: from}
	c.cancelStop = context.AfterFunc(l.stop, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.noticeStop()
	})
	return c
}

// Stopping reports whether the source has been told to stop.
func (c *Conn) Stopping() bool { return c.listener.stop.Err() != nil }

// noticeStop reports whether the source is stopping. The first time that it is, a
// Read that waits is woken, and a Write that waits gets its limit.
func (c *Conn) noticeStop() bool {
	if c.allowance == nil && c.Stopping() {
		queued := unread.Queued(c.socket)
		c.allowance = newAllowance(queued)
		c.passing.after = c.bytesRead + int64(queued)
		now := time.Now()
		_ = c.socket.SetReadDeadline(now)
		_ = c.socket.SetWriteDeadline(now.Add(replyTime))
	}
	return c.allowance != nil
}

func (c *Conn) Read(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.passing.unread) > 0 {
		n := copy(p, c.passing.unread)
		c.passing.unread = c.passing.unread[n:]
		return n, nil
	}
	if !c.noticeStop() {
		n, err := c.readSocket(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) || !c.noticeStop() {
			return n, err
		}
	}
	return c.readRest(p)
}

// readSocket lets go of the lock while it waits.
func (c *Conn) readSocket(p []byte) (int, error) {
	c.mu.Unlock()
	began := time.Now()
	n, err := c.direct.Read(p)
	now := time.Now()
	c.mu.Lock()
	if n == 0 {
		return 0, err
	}
	if c.allowance != nil {
		c.allowance.count(n)
	} else if now.Sub(began) > ShortSilence {
		c.flow = 0
	}
	c.flow = min(c.flow+n, fullFlow)
	c.lastRead = now
	c.bytesRead += int64(n)
	c.emptied = n < len(p)
	if c.listener.protocol == RequestReply {
		c.partial = true
	}
	return n, err
}

// readRest is Read during a stop.
func (c *Conn) readRest(p []byte) (int, error) {
	a := c.allowance
	for c.ended == nil {
		if c.isPassDue() {
			return 0, ErrPassOn
		}
		began := time.Now()
		if !c.deadline.IsZero() && !began.Before(c.deadline) {
			return 0, os.ErrDeadlineExceeded
		}
		queued := unread.Queued(c.socket)
		if c.emptied && queued < openWindow {
			// The sender was free to send while the handler was busy. Without this
			// charge, a trickle that always has a line ready would never end.
			a.charge(min(began.Sub(c.lastRead), ShortSilence))
			c.emptied = false
		}
		if a.noticeIsDue() {
			c.giveNotice(queued)
		}
		if a.isOver(queued) {
			c.ended = ErrCutOff
			break
		}

		silent := c.silentAt(began)
		outOfCredit := began.Add(max(a.credit, ShortSilence))
		_ = c.socket.SetReadDeadline(earliest(c.deadline, earliest(silent, outOfCredit)))
		n, err := c.readSocket(p)
		if queued == 0 {
			// A wait that overran its deadline was the machine's doing.
			a.charge(min(time.Since(began), silent.Sub(began)))
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		// A busy machine can let a deadline pass without a look at the socket.
		if c.ended == nil && !time.Now().Before(silent) && unread.Queued(c.socket) == 0 {
			c.fallSilent()
		}
	}
	return 0, c.ended
}

// silentAt returns when a sender who sends nothing from now on has no more to send.
func (c *Conn) silentAt(now time.Time) time.Time {
	soon := now.Add(min(ShortSilence+roundTrip(c.socket), longSilence))
	late := c.lastRead.Add(longSilence)
	inFullFlow := c.flow >= fullFlow && c.listener.protocol != RequestReply
	if (c.partial || inFullFlow) && late.After(soon) {
		return late
	}
	return soon
}

// fallSilent ends the reading, unless the sender is yet to be given notice.
func (c *Conn) fallSilent() {
	if c.listener.protocol == OneWay && !c.allowance.second {
		c.giveNotice(0)
		return
	}
	c.ended = io.EOF
}

// giveNotice comes no sooner because a proxy may answer it by dropping what it holds.
func (c *Conn) giveNotice(queued int) {
	c.allowance.beginSecondRound(queued)
	if c.listener.protocol == OneWay {
		_ = c.socket.CloseWrite() // The sender may be gone.
	}
}

// earliest compares deadlines, of which the first may be zero for none.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || b.Before(a) {
		return b
	}
	return a
}

func (c *Conn) Write(p []byte) (int, error) {
	c.mu.Lock()
	if !c.noticeStop() {
		c.mu.Unlock()
		return c.direct.Write(p)
	}
	defer c.mu.Unlock()
	if c.listener.protocol == OneWay && c.allowance.second {
		// Only TLS writes here, and its failure would end the reading too.
		return len(p), nil
	}
	c.lastWord = c.ended != nil
	began := time.Now()
	_ = c.socket.SetWriteDeadline(began.Add(min(replyTime, maxReplyTime-c.writing)))
	c.mu.Unlock()
	n, err := c.socket.Write(p)
	c.mu.Lock()
	c.writing += time.Since(began)
	return n, err
}

// Answering must precede the answer to each request. During a stop, a sender who
// has sent nothing further is waiting for that answer, so the reading ends here.
func (c *Conn) Answering() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listener.protocol != RequestReply {
		return
	}
	c.partial = false
	if !c.noticeStop() || c.ended != nil {
		return
	}
	c.answers++
	switch {
	case unread.Queued(c.socket) == 0:
		c.ended = io.EOF
	case c.answers >= maxLateAnswers:
		c.ended = ErrCutOff
	}
}

// SetPartial says whether the handler holds the start of a message, for whose rest
// a stop waits longer.
func (c *Conn) SetPartial(partial bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.partial = partial
}

// CountUnread counts bytes that the handler has read, and cannot use because the
// stop has cut off their message.
func (c *Conn) CountUnread(bytes int) { c.listener.server.unreadBytes.Add(int64(bytes)) }

// SetReadDeadline implements net.Conn. A stop may end the reading sooner.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deadline = t
	if c.allowance != nil {
		// This wakes a Read that waits, which then sets the deadline that it needs.
		t = time.Now()
	}
	return c.socket.SetReadDeadline(t)
}

// SetWriteDeadline implements net.Conn. During a stop it has no effect.
func (c *Conn) SetWriteDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.allowance != nil {
		return nil
	}
	return c.socket.SetWriteDeadline(t)
}

// SetDeadline implements net.Conn.
func (c *Conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

// CloseWrite ends our half of the connection.
func (c *Conn) CloseWrite() error { return c.socket.CloseWrite() }

// Close implements net.Conn. During a stop it counts what is left in the socket.
func (c *Conn) Close() (err error) {
	c.closing.Do(func() {
		c.cancelStop()
		if c.Stopping() {
			c.countLeftovers()
		}
		err = c.socket.Close()
		c.listener.server.open.Add(-1)
		c.listener.server.releaseRoom()
		c.listener.conns.Done()
	})
	return err
}

func (c *Conn) countLeftovers() {
	c.mu.Lock()
	cut := errors.Is(c.ended, ErrCutOff)
	answered := c.lastWord
	isPassedOn := c.passing.done
	c.mu.Unlock()
	if isPassedOn {
		return
	}
	if answered && !cut {
		return // What follows the last answer is a request that will see the close.
	}
	if answered {
		// To close with input unread resets the connection, so let the answer arrive.
		time.Sleep(min(ShortSilence+roundTrip(c.socket), longSilence))
	}
	if cut {
		c.listener.server.cutConnections.Add(1)
	}
	c.CountUnread(unread.Queued(c.socket))
}
