package web

import (
	"context"
	"errors"
	"net"
	"os"
	"sync/atomic"
	"time"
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
	ctx      context.Context // ends with the listener
}

func newLot(inner net.Listener, idleTime time.Duration) *lot {
	ctx, cancel := context.WithCancel(context.Background())
	l := &lot{inner, idleTime, make(chan net.Conn), ctx}
	go func() {
		defer cancel()
		for conn, err := inner.Accept(); err == nil; conn, err = inner.Accept() {
			l.offer(&parkable{duplex: conn.(duplex), lot: l})
		}
	}()
	return l
}

func (l *lot) offer(c *parkable) {
	select {
	case l.ready <- c:
	case <-l.ctx.Done():
		_ = c.duplex.Close()
	}
}

func (l *lot) Accept() (net.Conn, error) {
	select {
	case conn := <-l.ready:
		return conn, nil
	case <-l.ctx.Done():
		return nil, net.ErrClosed
	}
}

// wait holds a connection until it has a byte to read.
func (l *lot) wait(conn duplex) {
	_ = conn.SetReadDeadline(l.deadline())
	stop := context.AfterFunc(l.ctx, func() { _ = conn.Close() })
	first := make([]byte, 1)
	if n, _ := conn.Read(first); stop() && n == 1 {
		l.offer(&parkable{duplex: conn, lot: l, first: first})
	} else {
		_ = conn.Close()
	}
}

func (l *lot) deadline() time.Time {
	if l.idleTime <= 0 {
		return time.Time{}
	}
	return time.Now().Add(l.idleTime - parkAfter)
}

// duplex lets the server end its own side first, so that a refusal is not lost.
type duplex interface {
	net.Conn
	CloseWrite() error
}

// parkable is a connection while the server has it.
type parkable struct {
	duplex
	lot                    *lot
	first                  []byte
	answered, idle, parked atomic.Bool
}

// SetReadDeadline is how the server begins a wait between requests, and how it
// begins a request, so a second call ends the idle time.
func (c *parkable) SetReadDeadline(t time.Time) error {
	c.idle.Store(c.answered.Swap(false))
	return c.duplex.SetReadDeadline(t)
}

func (c *parkable) Read(p []byte) (int, error) {
	if len(c.first) > 0 && len(p) > 0 {
		p[0], c.first = c.first[0], nil
		return 1, nil
	}
	n, err := c.duplex.Read(p)
	if !c.idle.Load() || !errors.Is(err, os.ErrDeadlineExceeded) {
		return n, err
	}
	if len(p) != emptyBuffer { // The server holds the first bytes of a request.
		_ = c.SetReadDeadline(time.Now().Add(headerTime))
		return c.duplex.Read(p)
	}
	c.parked.Store(true)
	go c.lot.wait(c.duplex)
	return 0, err
}

func (c *parkable) Close() error {
	if c.parked.Load() {
		return nil
	}
	return c.duplex.Close()
}
