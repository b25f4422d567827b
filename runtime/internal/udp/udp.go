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
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/tcp"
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
)

// Port is a socket and the channels behind it.
type Port struct {
	conn  *net.UDPConn
	env   *component.Env
	out   source.Output
	drops *atomic.Int64
}

// Listen claims a port.
func Listen(env *component.Env, out source.Output, host string, port int) (*Port, error) {
	address := net.JoinHostPort(host, strconv.Itoa(port))
	conn, err := net.ListenPacket("udp", address)
	if err != nil {
		return nil, tcp.ListenError(address, err)
	}
	p := &Port{conn.(*net.UDPConn), env, out, env.Counter("DatagramDropCount")}
	_ = p.conn.SetReadBuffer(socketBuffer) // Some systems refuse in place of granting less.
	env.Log.Info("listening", "address", conn.LocalAddr().String())
	return p, nil
}

// Close gives up the port.
func (p *Port) Close() error { return p.conn.Close() }

// Take adds the events of a datagram, which is in b's memory, to b.
type Take func(b *event.Batch, datagram []byte, from netip.AddrPort)

// Serve puts what arrives until ctx ends. While it waits for room in a channel,
// datagrams wait in the socket.
func (p *Port) Serve(ctx context.Context, take Take) error {
	// This may run once the last loop has begun, where a deadline of now would
	// make a full socket seem empty.
	linger := func() { _ = p.conn.SetReadDeadline(time.Now().Add(tcp.LingerIdle)) }
	defer context.AfterFunc(ctx, linger)()
	watching, stop := context.WithCancel(ctx)
	defer stop()
	defer p.countDrops()
	go func() {
		for component.Sleep(watching, watchTime) {
			p.countDrops()
		}
	}()

	buffer := make([]byte, maxDatagram)
	for {
		_ = p.conn.SetReadDeadline(time.Time{})
		if ctx.Err() != nil { // Only now, or the line above could undo the stop.
			break
		}
		if _, err := p.gather(ctx, buffer, take); err != nil {
			return err
		}
	}
	for until := time.Now().Add(tcp.LingerMax); time.Now().Before(until); {
		linger()
		if size, err := p.gather(ctx, buffer, take); size == 0 || err != nil {
			return err
		}
	}
	return nil
}

// gather puts one batch, and returns about how many bytes it had.
func (p *Port) gather(ctx context.Context, buffer []byte, take Take) (size int, err error) {
	b := p.out.NewBatch()
	for size < gatherBytes {
		n, from, readErr := p.conn.ReadFromUDPAddrPort(buffer)
		if readErr != nil {
			if !errors.Is(readErr, os.ErrDeadlineExceeded) {
				err = readErr
			}
			break
		}
		if size == 0 {
			_ = p.conn.SetReadDeadline(time.Now().Add(gatherTime))
		}
		size += n + 64
		take(b, b.Copy(buffer[:n]), from)
	}
	events := len(b.Events)
	receipt, putErr := p.out.Put(context.WithoutCancel(ctx), b)
	if putErr != nil {
		p.env.Log.Error("events are lost: no room for them before the stop deadline", "events", events-receipt.Events)
	}
	return size, errors.Join(err, putErr)
}

// countDrops reports the datagrams that the system dropped for want of room.
func (p *Port) countDrops() {
	if total := dropped(p.conn); total > p.drops.Load() {
		p.drops.Store(total)
		p.env.Warn("the system dropped datagrams that came faster than they were taken", slog.Int64("total", total))
	}
}
