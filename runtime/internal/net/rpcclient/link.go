// Package rpcclient sends events to avro and thrift sources.
//
// One request is in flight at a time. Flume may run the requests of a connection
// side by side, and may take one after refusing an earlier one, so more in flight
// would put events out of order.
package rpcclient

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/flumec/flumec/runtime/feature/rpc"
)

// ErrRefused reports that the source answered, and did not take the events.
var ErrRefused = errors.New("the source refused the events: its channel is full, or its transactionCapacity is below the batch size")

// Caller speaks a protocol on one connection.
type Caller interface {
	// Call returns nil once the source has the events.
	Call(Request) error
}

// Handshaker is the part of secure.Client that a connection needs.
type Handshaker interface {
	Handshake(ctx context.Context, inner net.Conn, host string) (net.Conn, error)
}

// Transport says how to connect. Each layer may be nil.
type Transport struct {
	NewCaller     func(conn io.ReadWriter) Caller
	TLS           Handshaker
	Compression   rpc.Compression
	Authenticator rpc.Authenticator

	ConnectTimeout, RequestTimeout time.Duration
	// ResetInterval is the age at which a connection is replaced, if above 0.
	ResetInterval time.Duration
	// Count, if set, is told what becomes of connections.
	Count func(Change)
}

// Change is what becomes of a connection.
type Change uint8

// The changes.
const (
	Created Change = iota
	Closed
	Failed
)

// link is one host, and the connection to it if there is one.
type link struct {
	*Transport
	address string
	// swapped puts TLS inside the compression, where Flume 1.10 and 1.11 have it.
	swapped bool

	socket, conn net.Conn
	caller       Caller
	since        time.Time
}

// call makes one call. Any failure ends the connection.
func (l *link) call(ctx context.Context, request Request) error {
	if l.conn != nil && l.ResetInterval > 0 && time.Since(l.since) >= l.ResetInterval {
		l.close()
	}
	if err := l.open(ctx); err != nil {
		return err
	}
	err := within(ctx, l.socket, l.RequestTimeout, func() error { return l.caller.Call(request) })
	if err != nil {
		l.close()
		return fmt.Errorf("sending to %s: %w", l.address, err)
	}
	return nil
}

// open connects, unless there is a connection.
func (l *link) open(ctx context.Context) error {
	if l.conn != nil {
		return nil
	}
	if err := l.connect(ctx); err != nil {
		l.count(Failed)
		return fmt.Errorf("cannot connect to %s: %w", l.address, err)
	}
	l.count(Created)
	return nil
}

// within does work on a socket, until the timeout or the end of ctx.
func within(ctx context.Context, socket net.Conn, timeout time.Duration, work func() error) error {
	_ = socket.SetDeadline(time.Now().Add(timeout))
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	switch err := work(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return fmt.Errorf("no answer within %v: %w", timeout, os.ErrDeadlineExceeded)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the other end hung up: it stopped, or differs in protocol, TLS or compression (%w)", err)
	default:
		return err
	}
}

func (l *link) connect(ctx context.Context) error {
	reached, err := l.dial(ctx)
	if err != nil && reached && l.TLS != nil && l.Compression != nil {
		// Nothing says which order the source has, and the wrong one fails at once.
		l.swapped = !l.swapped
		if _, again := l.dial(ctx); again != nil {
			l.swapped = !l.swapped
			return fmt.Errorf("%w; and with the layers swapped: %w", err, again)
		}
		return nil
	}
	return err
}

func (l *link) dial(ctx context.Context) (reached bool, err error) {
	socket, err := (&net.Dialer{Timeout: l.ConnectTimeout}).DialContext(ctx, "tcp", l.address)
	if err != nil {
		if op, ok := errors.AsType[*net.OpError](err); ok {
			err = op.Err
		}
		return false, err
	}
	conn := socket
	err = within(ctx, socket, l.ConnectTimeout, func() (err error) {
		if l.swapped {
			conn = l.Compression.Sender(conn)
		}
		if l.TLS != nil {
			host, _, _ := net.SplitHostPort(l.address)
			if conn, err = l.TLS.Handshake(ctx, conn, host); err != nil {
				return err
			}
		}
		if l.Compression != nil && !l.swapped {
			conn = l.Compression.Sender(conn)
		}
		if l.Authenticator != nil {
			return l.Authenticator.Authenticate(conn)
		}
		return nil
	})
	if err != nil {
		_ = socket.Close()
		return true, err
	}
	l.socket, l.conn, l.caller, l.since = socket, conn, l.NewCaller(conn), time.Now()
	return true, nil
}

func (l *link) close() {
	if l.conn != nil {
		_ = l.conn.Close() // Nothing is in flight that anyone waits for.
		l.socket, l.conn, l.caller = nil, nil, nil
		l.count(Closed)
	}
}

func (l *link) count(c Change) {
	if l.Count != nil {
		l.Count(c)
	}
}

// Reusable returns a request's buffer, or nil if it is too large to be worth keeping.
func Reusable(buffer []byte) []byte {
	if cap(buffer) > 2*splitSize {
		return nil
	}
	return buffer
}
