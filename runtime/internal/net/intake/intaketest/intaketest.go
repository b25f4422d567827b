// Package intaketest drives the sources that listen, for their tests.
package intaketest

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

var listening = regexp.MustCompile(`listening.* address=\S*:(\d+)`)

// Addresses returns the loopback addresses that a flow's source listens on.
func Addresses(f *agenttest.Flow) (addresses []string) {
	for _, m := range listening.FindAllStringSubmatch(f.Log(), -1) {
		addresses = append(addresses, "127.0.0.1:"+m[1])
	}
	return addresses
}

// Dial connects to the first of those. The network is tcp or udp.
func Dial(t testing.TB, network string, f *agenttest.Flow) net.Conn {
	t.Helper()
	return dial(t, network, Addresses(f)[0])
}

func dial(t testing.TB, network, address string) net.Conn {
	t.Helper()
	conn, err := net.Dial(network, address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(agenttest.Patience))
	return conn
}

// Exchange sends bytes on a new connection, and returns what comes back before
// the source hangs up. With end set, the sender ends its own side first.
func Exchange(t testing.TB, f *agenttest.Flow, request string, end bool) string {
	t.Helper()
	conn := Dial(t, "tcp", f)
	_, _ = io.WriteString(conn, request) // The source may hang up at once.
	if end {
		_ = conn.(*net.TCPConn).CloseWrite()
	}
	reply, err := io.ReadAll(conn)
	if os.IsTimeout(err) {
		t.Fatal("the source did not hang up")
	}
	return string(reply)
}

// SmallChannel returns a channel that holds n events, and hardly waits for room.
func SmallChannel(n int) channel.Channel {
	return memory.New(memory.Config{Capacity: n, TransactionCapacity: n, KeepAlive: time.Millisecond})
}

// Env returns the environment of a source whose log goes nowhere.
func Env() *component.Env {
	return component.NewEnv(component.Source, "r1", slog.New(slog.DiscardHandler), nil)
}

// Output takes every batch, and only counts the events. It serves one goroutine.
type Output struct {
	source.Output
	Events int

	pool event.Pool
}

// NewBatch implements source.Output.
func (o *Output) NewBatch() *event.Batch { return o.pool.Get() }

// Put implements source.Output.
func (o *Output) Put(_ context.Context, b *event.Batch) (source.Receipt, error) {
	defer b.Release()
	o.Events += len(b.Events)
	return source.Receipt{Events: len(b.Events)}, nil
}

// Offer implements source.Output.
func (o *Output) Offer(ctx context.Context, b *event.Batch) (source.Mark, error) {
	_, err := o.Put(ctx, b)
	return 0, err
}

// WaitStored implements source.Output.
func (o *Output) WaitStored(context.Context, source.Mark) error { return nil }

// Conn is a connection whose input is fixed.
type Conn struct {
	net.Conn
	Input  io.Reader
	Output bytes.Buffer
}

// NewConn returns a connection that gives input, and then ends.
func NewConn(input []byte) *Conn { return &Conn{Input: bytes.NewReader(input)} }

func (c *Conn) Read(p []byte) (int, error)  { return c.Input.Read(p) }
func (c *Conn) Write(p []byte) (int, error) { return c.Output.Write(p) }

// RemoteAddr implements net.Conn.
func (c *Conn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

// SetDeadline implements net.Conn.
func (c *Conn) SetDeadline(time.Time) error { return nil }

// Socket is an intake.Socket whose source never stops.
type Socket struct{}

// Stopping implements intake.Socket.
func (Socket) Stopping() bool { return false }

// Answering implements intake.Socket.
func (Socket) Answering() {}

// CountUnread implements intake.Socket.
func (Socket) CountUnread(int) {}
