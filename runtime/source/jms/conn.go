package jms

import (
	"bufio"
	"net"
	"sync/atomic"
	"time"
)

const (
	readBuffer = 256 << 10
	// A read of fewer bytes than trickleBytes shows that the broker has no backlog.
	trickleBytes = 16 << 10
)

// bufferedConn is a socket that makes few system calls. Only the library reads and
// writes it, with one goroutine for each.
type bufferedConn struct {
	net.Conn

	in        *bufio.Reader
	trickling bool // The last read of the socket found little.

	// While holdWrites is set, what is written waits in held for the next write without it.
	holdWrites atomic.Bool
	held       []byte
}

func newBufferedConn(socket net.Conn) *bufferedConn {
	return &bufferedConn{Conn: socket, in: bufio.NewReaderSize(socket, readBuffer)}
}

func (c *bufferedConn) Read(p []byte) (int, error) {
	if c.in.Buffered() > 0 {
		return c.in.Read(p)
	}
	if c.trickling {
		time.Sleep(linger)
	}
	n, err := c.in.Read(p)
	c.trickling = n+c.in.Buffered() < trickleBytes
	return n, err
}

func (c *bufferedConn) Write(p []byte) (int, error) {
	c.held = append(c.held, p...)
	if c.holdWrites.Load() {
		return len(p), nil
	}
	_, err := c.Conn.Write(c.held)
	c.held = c.held[:0]
	if err != nil {
		return 0, err
	}
	return len(p), nil
}
