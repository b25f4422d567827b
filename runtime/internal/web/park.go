package web

import (
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/internal/tcp"
)

const (
	// parkAfter is how long an idle connection stays with package http.
	parkAfter = 200 * time.Millisecond
	// emptyBuffer is the size of a read by package http when it holds no input.
	emptyBuffer = 4 << 10
)

// lot is a listener that takes idle connections back from the server, where each
// costs 20 kB. The server thinks that it has closed one that timed out, and meets
// it as a new one when the next request begins.
type lot struct {
	net.Listener
	idleTime time.Duration // after which a connection really is closed; 0 or less is never
	ready    chan net.Conn
}

// newLot returns a listener that ends once the port and all its connections are
// closed, since a parked one may still bring a request during a stop.
func newLot(sockets *tcp.Listener, idleTime time.Duration) *lot {
	l := &lot{sockets, idleTime, make(chan net.Conn)}
	go func() {
		for {
			conn, err := sockets.Accept()
			if err != nil {
				break
			}
			l.ready <- &parkable{Conn: conn.(*tcp.Conn), lot: l}
		}
		sockets.Wait()
		close(l.ready)
	}()
	return l
}

func (l *lot) Accept() (net.Conn, error) {
	conn, open := <-l.ready
	if !open {
		return nil, net.ErrClosed
	}
	return conn, nil
}

// wait holds a connection until it has a byte to read.
func (l *lot) wait(conn *tcp.Conn) {
	_ = conn.SetReadDeadline(l.deadline())
	first := make([]byte, 1)
	if n, _ := conn.Read(first); n == 0 {
		_ = conn.Close()
		return
	}
	l.ready <- &parkable{Conn: conn, lot: l, first: first}
}

func (l *lot) deadline() time.Time {
	if l.idleTime <= 0 {
		return time.Time{}
	}
	return time.Now().Add(l.idleTime - parkAfter)
}

// parkable is a connection while the server has it.
type parkable struct {
	*tcp.Conn
	lot                    *lot
	first                  []byte
	answered, idle, parked atomic.Bool
}

// NetConn returns the connection beneath, as that of package tls does.
func (c *parkable) NetConn() net.Conn { return c.Conn }

// SetReadDeadline is how the server begins a wait between requests, and how it
// begins a request, so a second call ends the idle time.
func (c *parkable) SetReadDeadline(t time.Time) error {
	c.idle.Store(c.answered.Swap(false))
	return c.Conn.SetReadDeadline(t)
}

func (c *parkable) Read(p []byte) (int, error) {
	if len(c.first) > 0 && len(p) > 0 {
		p[0], c.first = c.first[0], nil
		return 1, nil
	}
	n, err := c.Conn.Read(p)
	if !c.idle.Load() || !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	if len(p) != emptyBuffer { // The server holds the first bytes of a request.
		_ = c.SetReadDeadline(time.Now().Add(headerTime))
		return c.Conn.Read(p)
	}
	c.parked.Store(true)
	go c.lot.wait(c.Conn)
	return 0, err
}

func (c *parkable) Close() error {
	if c.parked.Load() {
		return nil
	}
	return c.Conn.Close()
}
