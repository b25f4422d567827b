// Package tcp accepts connections for the sources that listen.
package tcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

// MaxConnections is how many connections one server keeps. It closes more at once.
const MaxConnections = 20_000

// After a stop, a connection is read until it has been silent for lingerIdle, or
// lingerMax has passed. That saves what a sender wrote just before the stop.
const (
	lingerIdle = 50 * time.Millisecond
	lingerMax  = time.Second
	// replyTime is how long after a stop a reply may still be written.
	replyTime = 3 * time.Second
)

// Server is a listening port.
type Server struct {
	net.Listener
	env  *component.Env
	open atomic.Int64
}

// Listen claims a port, and publishes the count of its connections.
func Listen(env *component.Env, host string, port int) (*Server, error) {
	address := net.JoinHostPort(host, strconv.Itoa(port))
	listener, err := net.Listen("tcp", address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return nil, fmt.Errorf("cannot listen on %s: %w", address, err)
	}
	s := &Server{Listener: listener, env: env}
	env.Gauge("OpenConnectionCount", s.open.Load)
	env.Log.Info("listening", "address", listener.Addr().String())
	return s, nil
}

// Close gives up the port, unless Serve already has.
func (s *Server) Close() error {
	if err := s.Listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Serve runs handle for each connection, and closes the connection after it.
// When ctx ends it closes the port, soon makes reads fail, and waits for the
// handlers.
func (s *Server) Serve(ctx context.Context, handle func(net.Conn)) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	for failures := 0; ; {
		conn, err := s.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil: // Out of descriptors, most likely.
			failures++
			s.env.Warn("cannot accept a connection", component.Err(err))
			component.Sleep(ctx, component.RetryDelay(failures))
		case s.open.Load() >= MaxConnections:
			s.env.Warn("refused a connection: too many are open", slog.Int("limit", MaxConnections))
			_ = conn.Close()
		default:
			failures = 0
			s.open.Add(1)
			handlers.Go(func() {
				defer s.open.Add(-1)
				c := &lingering{Conn: conn}
				defer func() { _ = conn.Close() }()
				defer context.AfterFunc(ctx, c.stop)()
				handle(c)
			})
		}
	}
}

// lingering is a connection whose reads end soon after a stop.
type lingering struct {
	net.Conn
	until atomic.Pointer[time.Time]
}

func (c *lingering) stop() {
	now := time.Now()
	c.until.Store(new(now.Add(lingerMax)))
	_ = c.SetReadDeadline(now.Add(lingerIdle))
	_ = c.SetWriteDeadline(now.Add(replyTime))
}

func (c *lingering) Read(p []byte) (int, error) {
	if until := c.until.Load(); until != nil {
		_ = c.SetReadDeadline(time.Now().Add(min(lingerIdle, time.Until(*until))))
	}
	return c.Conn.Read(p)
}
