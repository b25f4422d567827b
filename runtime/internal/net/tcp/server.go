// Package tcp accepts connections for the sources that listen, and at a stop
// reads what their senders have already written.
package tcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/descriptors"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/unread"
)

// MaxConnections is how many connections one source keeps. More wait in the backlog.
const MaxConnections = 20_000

// Where new connections cannot be kept out during a stop, the port closes after
// lateAcceptTime of waiting for them, or after more than any backlog holds.
const (
	lateAcceptTime = 250 * time.Millisecond
	maxLateAccepts = 1 << 16
)

// Server is a listening port.
type Server struct {
	listener  *net.TCPListener
	origin    ports.Origin
	inherited []*handover.Socket // connections of the last agent, which are accepted first
	env       *component.Env
	account   *descriptors.Account
	// The ports of a source share these.
	slots chan struct{} // has an element for each connection that is open or awaited
	open  *atomic.Int64

	closed     context.Context
	markClosed context.CancelFunc

	// What a stop has cut off.
	cutConnections, unreadBytes atomic.Int64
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
func ListenAll(env *component.Env, host string, numbers ...int) (servers []*Server, err error) {
	open := new(atomic.Int64)
	slots := make(chan struct{}, MaxConnections)
	for _, port := range numbers {
		address := net.JoinHostPort(host, strconv.Itoa(port))
		listener, origin, err := ports.ListenTCP(address)
		if err != nil {
			for _, s := range servers {
				_ = s.Close()
			}
			return nil, ListenError(address, err)
		}
		s := &Server{listener: listener, origin: origin, env: env, slots: slots, open: open}
		s.inherited = handover.ClaimConnections(listener.Addr().(*net.TCPAddr).AddrPort())
		s.account = descriptors.Process().Join(1)
		s.closed, s.markClosed = context.WithCancel(context.Background())
		servers = append(servers, s)
		env.Log.Info("listening", "address", listener.Addr().String())
	}
	env.Gauge("OpenConnectionCount", open.Load)
	env.Counter(unread.Counter)
	return servers, nil
}

// ListenError words the failure to claim an address.
func ListenError(address string, err error) error {
	if op, ok := errors.AsType[*net.OpError](err); ok {
		err = op.Err
	}
	return fmt.Errorf("cannot listen on %s: %w", address, err)
}

// Addr returns the port's address.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Close gives up the port, unless a stop already has, and the server's descriptors.
func (s *Server) Close() error {
	defer s.account.Leave()
	s.origin.Pass(s.listener, 0)
	return s.closePort()
}

func (s *Server) closePort() error {
	s.markClosed()
	if err := s.listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Serve runs handle for each connection, and closes the connection after it. When
// ctx ends it accepts the connections that wait, closes the port, and waits for the
// handlers, whose reads end as Conn describes. A handler's panic ends only its
// connection.
func (s *Server) Serve(ctx context.Context, protocol Protocol, handle func(*Conn)) {
	listener := s.Listener(ctx, protocol)
	defer listener.Wait()
	for {
		conn, err := listener.accept()
		if err != nil {
			return
		}
		go func() {
			defer func() {
				if p := recover(); p != nil {
					s.env.Warn("panic", slog.Any("error", p), slog.String("stack", string(debug.Stack())))
				}
				_ = conn.Close()
			}()
			handle(conn)
		}()
	}
}

// Listener is a Server for code that has its own loop. One goroutine may accept.
type Listener struct {
	server   *Server
	stop     context.Context
	protocol Protocol
	conns    sync.WaitGroup

	// Since the stop:
	draining bool
	leaving  bool // The port stays open for the next agent.
	owed     int  // If so, these connections of the backlog are from before the stop.
	accepted int
	waited   time.Duration
}

// Listener returns a listener whose connections are of type *Conn. When ctx ends
// it still gives those that wait in the backlog, and then closes the port.
func (s *Server) Listener(ctx context.Context, protocol Protocol) *Listener {
	return &Listener{server: s, stop: ctx, protocol: protocol}
}

// Addr implements net.Listener.
func (l *Listener) Addr() net.Addr { return l.server.Addr() }

// Close implements net.Listener.
func (l *Listener) Close() error { return l.server.closePort() }

// Accept implements net.Listener. It fails only once the port is closed.
func (l *Listener) Accept() (net.Conn, error) {
	conn, err := l.accept()
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// Wait follows the last Accept. It waits until every connection is closed, and
// reports what the stop has cut off.
func (l *Listener) Wait() {
	l.conns.Wait()
	s := l.server
	if n := s.cutConnections.Swap(0); n > 0 {
		s.env.Log.Warn("closed connections whose senders did not pause for the stop", "connections", n)
	}
	unread.Report(s.env, s.unreadBytes.Swap(0))
}

func (l *Listener) accept() (*Conn, error) {
	s := l.server
	if !s.claimRoom() {
		return nil, net.ErrClosed
	}
	if conn := l.nextInherited(); conn != nil {
		return conn, nil
	}
	for failures := 1; ; failures++ {
		socket, err := l.next()
		if err == nil {
			return l.admit(socket, passing{}), nil
		}
		if errors.Is(err, net.ErrClosed) {
			s.releaseRoom()
			return nil, net.ErrClosed
		}
		// The system as a whole is out of descriptors, most likely.
		s.env.Warn("cannot accept a connection", component.Err(err))
		pause := min(component.RetryDelay(failures), time.Second)
		time.Sleep(pause)
		if l.draining {
			l.waited += pause
		}
	}
}

func (l *Listener) admit(socket *net.TCPConn, from passing) *Conn {
	l.server.open.Add(1)
	l.conns.Add(1)
	return newConn(l, socket, from)
}

// next waits for a connection.
func (l *Listener) next() (*net.TCPConn, error) {
	port := l.server.listener
	if l.stop.Err() == nil {
		cancel := context.AfterFunc(l.stop, func() { _ = port.SetDeadline(time.Now()) })
		socket, err := port.AcceptTCP()
		cancel()
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return socket, err
		}
	}
	if !l.draining {
		l.leaving = l.server.origin.OutlivesStop()
	}
	if l.leaving {
		return l.nextBeforeLeaving()
	}
	return l.nextInBacklog()
}

// nextInBacklog returns a connection that was made before the stop, or closes the
// port if none is left.
func (l *Listener) nextInBacklog() (*net.TCPConn, error) {
	port := l.server.listener
	if !l.draining {
		l.draining = true
		ignoreNewcomers(port)
	}
	for l.accepted < maxLateAccepts && l.waited < lateAcceptTime {
		// With an empty backlog, the wait is for handshakes that are under way.
		empty := backlog(port) == 0
		began := time.Now()
		_ = port.SetDeadline(began.Add(ShortSilence))
		socket, err := port.AcceptTCP()
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			l.accepted++
			if empty {
				l.waited += min(time.Since(began), ShortSilence)
			}
			return socket, err
		}
		// A busy machine can let a deadline pass without a look at the socket.
		if backlog(port) == 0 {
			break
		}
	}
	if n := backlog(port); n > 0 {
		l.server.env.Log.Error("connections could not be accepted before the stop; what they brought is lost", "connections", n)
	}
	_ = l.Close()
	return nil, net.ErrClosed
}

// claimRoom waits until the source may have one more connection, and reports false
// if the port closes first. Connections wait in the backlog meanwhile: to accept one
// and close it would lose the lines of a sender that only writes.
func (s *Server) claimRoom() bool {
	if len(s.slots) == cap(s.slots) {
		s.env.Warn("new connections must wait: the source has as many as it keeps", slog.Int("limit", cap(s.slots)))
	}
	select {
	case s.slots <- struct{}{}:
	case <-s.closed.Done():
		return false
	}
	if s.account.Take() {
		return true
	}
	s.env.Warn("new connections must wait: raise the limit on open files (ulimit -n)", slog.Int64("open", s.open.Load()))
	if s.account.Wait(s.closed) != nil {
		<-s.slots
		return false
	}
	return true
}

func (s *Server) releaseRoom() {
	s.account.Release()
	<-s.slots
}
