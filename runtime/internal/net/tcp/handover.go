package tcp

import (
	"errors"
	"net"
	"os"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/unread"
)

// ErrPassOn asks a handler to call PassOn, since the agent is making way for another.
var ErrPassOn = errors.New("the connection goes to the next agent")

// passing is a connection's part in a hand-over.
type passing struct {
	unread []byte // what the last agent read of a message, and Read is yet to give
	state  uint64 // from the last agent

	protocol handover.Protocol // empty unless the connection may be passed on
	// after is the bytes that are read first: all that had come by the stop.
	after int64
	done  bool
}

// AllowPassing says that the handler knows ErrPassOn. That takes a protocol whose whole
// state is a number and the start of a message, so never TLS. It returns the state that
// the last agent passed on, or 0.
func (c *Conn) AllowPassing(protocol handover.Protocol) (state uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.passing.protocol = protocol
	return c.passing.state
}

// PassOn leaves the connection to the next agent, whose first Read gives rest. The handler
// then returns. If PassOn reports false, it reads on, as in any stop.
func (c *Conn) PassOn(rest []byte, state uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.passing.protocol = ""
	c.passing.done = handover.Pass(c.socket, handover.Socket{Kind: handover.Connection, Unread: rest, State: state})
	return c.passing.done
}

// isPassDue is asked during a stop, with the lock.
func (c *Conn) isPassDue() bool {
	isResumed := c.passing.protocol != "" && c.listener.server.origin.IsResumed(c.passing.protocol)
	return isResumed && (c.bytesRead >= c.passing.after || unread.Queued(c.socket) == 0)
}

// nextInherited returns a connection of the last agent, or nil once there is none.
func (l *Listener) nextInherited() *Conn {
	s := l.server
	for len(s.inherited) > 0 {
		next := s.inherited[0]
		s.inherited = s.inherited[1:]
		socket, err := ports.Resume(next)
		if err != nil {
			s.env.Warn("cannot take over a connection", component.Err(err))
			continue
		}
		return l.admit(socket, passing{unread: next.Unread, state: next.State})
	}
	return nil
}

// nextBeforeLeaving is nextInBacklog for a port that stays open. Connections that are made
// after the stop wait there for the next agent.
func (l *Listener) nextBeforeLeaving() (*net.TCPConn, error) {
	port := l.server.listener
	if !l.draining {
		l.draining = true
		l.owed = backlog(port)
	}
	for l.owed > 0 && l.waited < lateAcceptTime && backlog(port) > 0 {
		_ = port.SetDeadline(time.Now().Add(ShortSilence))
		socket, err := port.AcceptTCP()
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			l.owed--
			return socket, err
		}
	}
	if !l.server.origin.Pass(port, 0) {
		// Nobody else will accept those that have come since.
		l.leaving = false
		l.waited = 0
		ignoreNewcomers(port)
		return l.nextInBacklog()
	}
	_ = l.Close()
	return nil, net.ErrClosed
}
