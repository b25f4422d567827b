// Package tcp accepts connections for the sources that listen.
package tcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

// MaxConnections is how many connections one source keeps. It closes more at once.
const MaxConnections = 20_000

// After a stop, a source's socket is read until it has been silent for LingerIdle, or
// LingerMax has passed. That saves what a sender wrote just before the stop.
const (
	LingerIdle = 50 * time.Millisecond
	LingerMax  = time.Second
	// replyTime is how long after a stop a reply may still be written.
	replyTime = 3 * time.Second
)

// Server is a listening port.
type Server struct {
	net.Listener
	env   *component.Env
	open  *atomic.Int64
	limit int64
}

// Listen claims a port, and publishes the count of its connections.
func Listen(env *component.Env, host string, port int) (*Server, error) {
	servers, err := ListenAll(env, host, port)
	if err != nil {
		return nil, err
	}
	return servers[0], nil
}

// ListenAll claims every port or none. They share one count of connections.
func ListenAll(env *component.Env, host string, ports ...int) (servers []*Server, err error) {
	open := new(atomic.Int64)
	for _, port := range ports {
		address := net.JoinHostPort(host, strconv.Itoa(port))
		listener, err := net.Listen("tcp", address)
		if err != nil {
			for _, s := range servers {
				_ = s.Close()
			}
			return nil, ListenError(address, err)
		}
		servers = append(servers, &Server{listener, env, open, MaxConnections})
		env.Log.Info("listening", "address", listener.Addr().String())
	}
	env.Gauge("OpenConnectionCount", open.Load)
	return servers, nil
}

// ListenError words the failure to claim an address.
func ListenError(address string, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Errorf("cannot listen on %s: %w", address, err)
}

// Close gives up the port, unless Serve already has.
func (s *Server) Close() error {
	if err := s.Listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Accept returns the next connection, which counts as open until it is closed.
// It fails only once the port is closed.
func (s *Server) Accept() (net.Conn, error) {
	for failures := 0; ; {
		conn, err := s.Listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return nil, err
		case err != nil: // Out of descriptors, most likely.
			failures++
			s.env.Warn("cannot accept a connection", component.Err(err))
			time.Sleep(min(component.RetryDelay(failures), time.Second))
		case s.open.Load() >= s.limit:
			s.env.Warn("refused a connection: too many are open", slog.Int64("limit", s.limit))
			_ = conn.Close()
		default:
			s.open.Add(1)
			return &counted{TCPConn: conn.(*net.TCPConn), open: s.open}, nil
		}
	}
}

type counted struct {
	*net.TCPConn
	open   *atomic.Int64
	closed atomic.Bool
}

func (c *counted) Close() error {
	if !c.closed.Swap(true) {
		c.open.Add(-1)
	}
	return c.TCPConn.Close()
}

// Serve runs handle for each connection, and closes the connection after it.
// When ctx ends it closes the port, soon makes reads fail, and waits for the
// handlers. A handler's panic ends only its connection.
func (s *Server) Serve(ctx context.Context, handle func(net.Conn)) {
	var handlers sync.WaitGroup
	defer handlers.Wait()
	defer context.AfterFunc(ctx, func() { _ = s.Close() })()
	for {
		conn, err := s.Accept()
		if err != nil {
			return
		}
		handlers.Go(func() {
			defer func() {
				_ = conn.Close()
				if p := recover(); p != nil {
					s.env.Warn("panic", slog.Any("error", p), slog.String("stack", string(debug.Stack())))
				}
			}()
			c := &lingering{Conn: conn}
			defer context.AfterFunc(ctx, c.stop)()
			handle(c)
		})
	}
}

// lingering is a connection whose reads and writes end soon after a stop,
// whatever deadlines its handler sets.
type lingering struct {
	net.Conn
	until atomic.Pointer[time.Time]
}

func (c *lingering) stop() {
	now := time.Now()
	c.until.Store(new(now.Add(LingerMax)))
	_ = c.SetReadDeadline(now.Add(LingerIdle))
	_ = c.SetWriteDeadline(now.Add(replyTime))
}

func (c *lingering) Read(p []byte) (int, error) {
	if until := c.until.Load(); until != nil {
		_ = c.SetReadDeadline(time.Now().Add(min(LingerIdle, time.Until(*until))))
	}
	return c.Conn.Read(p)
}

func (c *lingering) Write(p []byte) (int, error) {
	if until := c.until.Load(); until != nil {
		// A reply that had to wait for the channel still gets its chance.
		_ = c.SetWriteDeadline(time.Now().Add(max(LingerIdle, time.Until(until.Add(replyTime-LingerMax)))))
	}
	return c.Conn.Write(p)
}
