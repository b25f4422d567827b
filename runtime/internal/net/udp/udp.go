// Package udp receives datagrams for the sources that listen for them.
package udp

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/budget/cores"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/internal/net/unread"
	"github.com/flumec/flumec/runtime/source"
)

const (
	maxDatagram = 64 << 10
	// socketBuffer is what is asked of the system, which may grant less.
	socketBuffer = 8 << 20
	// Datagrams that come within gatherTime of the first share a transaction, up
	// to gatherBytes.
	gatherTime  = 2 * time.Millisecond
	gatherBytes = 256 << 10
	watchTime   = 5 * time.Second
	// maxQueue is more than a socket holds. Linux doubles what is asked for.
	maxQueue = 2*socketBuffer + maxDatagram
)

// Port is a socket and the channels behind it.
type Port struct {
	conn  *net.UDPConn
	env   *component.Env
	out   source.Output
	drops *atomic.Int64
	// The state of origin is the drops that earlier agents have counted on this socket.
	origin ports.Origin
}

// Listen claims a port.
func Listen(env *component.Env, out source.Output, host string, port int) (*Port, error) {
	address := net.JoinHostPort(host, strconv.Itoa(port))
	conn, origin, err := ports.ListenUDP(address)
	if err != nil {
		return nil, tcp.ListenError(address, err)
	}
	cores.AllNeeded.Store(true)
	p := &Port{conn, env, out, env.Counter("DatagramDropCount"), origin}
	_ = p.conn.SetReadBuffer(socketBuffer) // Some systems refuse in place of granting less.
	env.Log.Info("listening", "address", conn.LocalAddr().String())
	return p, nil
}

// Close gives up the port, unless Serve already has.
func (p *Port) Close() error {
	p.pass()
	return p.closeSocket()
}

func (p *Port) pass() (staysOpen bool) {
	return p.origin.Pass(p.conn, p.origin.State+uint64(p.drops.Load()))
}

func (p *Port) closeSocket() error {
	if err := p.conn.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Take adds the events of a datagram, which is in b's memory, to b.
type Take func(b *event.Batch, datagram []byte, from netip.AddrPort)

// Serve puts what arrives until ctx ends. Then it puts all that the socket holds,
// and closes it. While it waits for room in a channel, datagrams wait in the socket.
func (p *Port) Serve(ctx context.Context, take Take) error {
	r := reader{Port: p, take: take, buffer: make([]byte, maxDatagram)}
	if err := r.readUntilStop(ctx); err != nil {
		return err
	}

	// While the channel is slow, it is better to go on receiving than to drop. Once
	// the socket is sealed, even a sender that never stops cannot refill it.
	ctx = context.WithoutCancel(ctx)
	var err error
	if p.origin.OutlivesStop() {
		// What comes later waits for the next agent, which also counts what is dropped from now on.
		err = r.readQueue(ctx, time.Now())
		p.countDrops()
		if p.pass() {
			return errors.Join(err, p.closeSocket())
		}
	}
	err = errors.Join(err, r.readQueue(ctx, time.Now().Add(tcp.ShortSilence)))
	seal(p.conn)
	err = errors.Join(err, r.readQueue(ctx, time.Now()))

	total := p.ownDrops()
	err = errors.Join(err, p.closeSocket())
	if total > p.drops.Load() {
		untold := total - p.drops.Swap(total)
		p.env.Log.Error("the system dropped datagrams just before the stop, or during it", "datagrams", untold)
	}
	return err
}

// reader is one call of Serve.
type reader struct {
	*Port
	take   Take
	buffer []byte
}

func (r *reader) readUntilStop(ctx context.Context) error {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	watching, cancel := context.WithCancel(ctx)
	defer cancel()
	watcher.Go(func() {
		for component.Sleep(watching, watchTime) {
			r.countDrops()
		}
		_ = r.conn.SetReadDeadline(time.Now()) // This ends the wait for a datagram.
	})

	putting := context.WithoutCancel(ctx)
	for {
		_ = r.conn.SetReadDeadline(time.Time{})
		if ctx.Err() != nil { // Only now, or the line above could undo the stop.
			return nil
		}
		b, _, err := r.gather()
		r.put(putting, b)
		if err != nil {
			return err
		}
	}
}

// readQueue puts datagrams until it finds the socket empty at or after the given
// time, or has read more than the socket held.
func (r *reader) readQueue(ctx context.Context, until time.Time) error {
	for total := 0; total < maxQueue; {
		_ = r.conn.SetReadDeadline(time.Now().Add(gatherTime))
		b, size, err := r.gather()
		total += size
		// Judge before the put, during which more may come.
		empty := size < gatherBytes && unread.Queued(r.conn) == 0
		done := empty && !time.Now().Before(until)
		r.put(ctx, b)
		if done || err != nil {
			return err
		}
	}
	return nil
}

// gather reads one batch, and returns about how many bytes it had.
func (r *reader) gather() (b *event.Batch, size int, err error) {
	b = r.out.NewBatch()
	for size < gatherBytes {
		n, from, err := r.conn.ReadFromUDPAddrPort(r.buffer)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
		if err != nil {
			return b, size, err
		}
		if size == 0 {
			_ = r.conn.SetReadDeadline(time.Now().Add(gatherTime))
		}
		size += n + 64
		r.take(b, b.Copy(r.buffer[:n]), from)
	}
	return b, size, nil
}

func (r *reader) put(ctx context.Context, b *event.Batch) {
	_, _ = r.out.Put(ctx, b) // The agent counts what it cannot keep.
}

func (p *Port) ownDrops() int64 { return dropped(p.conn) - int64(p.origin.State) }

// countDrops reports the datagrams that the system dropped for want of room.
func (p *Port) countDrops() {
	if total := p.ownDrops(); total > p.drops.Load() {
		p.drops.Store(total)
		p.env.Warn("the system dropped datagrams that came faster than they were taken", slog.Int64("total", total))
	}
}
