// Package listen joins the syslog parsers to sockets and channels.
package listen

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/secure"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/peer"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/syslog"
	"github.com/flumec/flumec/runtime/source/syslog/internal/parse"
)

// A quiet connection waits with a small buffer of its own. One that fills it is
// busy, and reads straight into a batch until it has been silent for busyWait.
// Only maxBusy connections do that at once, which bounds the memory.
const (
	busyRead = 256 << 10
	busyWait = 20 * time.Millisecond
	maxBusy  = 32
	// longLine is the start of a line that is too large to copy into each busy read.
	longLine = 64 << 10
	// headroom is for the timestamps, which are written after the text.
	headroom = 24 << 10
)

// A busy connection whose read finds less than thinRead has outrun its sender.
// Even if it may not gather, it rests for gatherTime, or it would pay for a wake-up
// and a transaction at each of the sender's writes.
const (
	thinRead   = 32 << 10
	gatherTime = time.Millisecond
)

// Receiver is what the connections or the datagrams of one source share.
type Receiver struct {
	env    *component.Env
	out    source.Output
	fields syslog.Fields
	tls    secure.Server

	names         peer.Names
	small         event.Pool // for quiet connections, which would waste the large batches
	memory        *intake.LineMemory
	busy          chan struct{}
	invalid, cuts *atomic.Int64
}

// New returns a source's receiver. TLS may be nil.
func New(env *component.Env, out source.Output, fields syslog.Fields, tls secure.Server) (*Receiver, error) {
	if tls != nil {
		if err := tls.Load(env.Properties); err != nil {
			return nil, err
		}
	}
	return &Receiver{
		env: env, out: out, fields: fields, tls: tls, busy: make(chan struct{}, maxBusy), memory: intake.NewLineMemory(),
		invalid: env.Counter("EventReadFail"), cuts: env.Counter("EventIncompleteCount"),
	}, nil
}

// Headers returns those that name a sender.
func (r *Receiver) Headers(sender netip.Addr) (headers []event.Header) {
	if name := r.fields.ClientIPHeader; name != "" {
		headers = event.Set(headers, name, []byte(peer.IP(sender)))
	}
	if name := r.fields.ClientHostnameHeader; name != "" {
		headers = event.Set(headers, name, []byte(r.names.Of(sender)))
	}
	return headers
}

// Report counts and logs the faults that a parser has met since the last call.
func (r *Receiver) Report(p *parse.Parser, sender netip.Addr) {
	if p.Invalid > 0 {
		r.invalid.Add(int64(p.Invalid))
		r.env.Warn("a line is not syslog, and goes on whole, marked Invalid", slog.String("peer", sender.String()))
	}
	if p.Cut > 0 {
		r.cuts.Add(int64(p.Cut))
		r.env.Warn("a line reached eventSize or lacks its end, and goes on in pieces",
			slog.String("peer", sender.String()), slog.Int("eventSize", p.MaxLine))
	}
	p.Invalid, p.Cut = 0, 0
}

// Resumes returns the protocol of the last agent's connections that Serve can go on with.
func Resumes(tls secure.Server) handover.Protocol {
	if tls != nil {
		return handover.NoProtocol
	}
	return handover.Syslog
}

// Serve puts the messages of a connection until it ends. A full channel pauses
// the sender. Each event also gets the given headers.
func (r *Receiver) Serve(ctx context.Context, conn *tcp.Conn, rules *parse.Rules, headers ...event.Header) {
	s := stream{Receiver: r, socket: conn, conn: conn, sender: peer.Of(conn), pending: r.memory.NewBuffer()}
	defer s.pending.Release()
	s.parser = parse.Parser{Rules: rules, Extra: slices.Concat(headers, r.Headers(s.sender))}
	if r.tls != nil {
		s.conn = r.tls.Conn(conn)
		defer func() { _ = s.conn.Close() }()
	} else {
		s.parser.Resume(conn.AllowPassing(handover.Syslog))
	}
	ctx = context.WithoutCancel(ctx)
	gatherer := tcp.NewGatherer(conn, gather.Of(r.out))
	for s.step(ctx) {
		switch {
		case r.tls != nil: // It gives one record to a read, however many are waiting.
		case s.isHeldBack:
		case gatherer != nil:
			gatherer.Rest()
		case s.isThin && !conn.Stopping():
			time.Sleep(gatherTime)
		}
	}
}

type stream struct {
	*Receiver
	socket     *tcp.Conn
	conn       net.Conn // the socket, or TLS over it
	sender     netip.Addr
	parser     parse.Parser
	pending    *intake.LineBuffer // the start of a message
	started    bool               // whether anything has been read
	isHeldBack bool               // whether pending has not been parsed
	isBusy     bool
	isThin     bool // whether the last read was a busy one, and found little
}

// step reads once and puts the lines. It reports whether to go on.
func (s *stream) step(ctx context.Context) bool {
	read := s.readQuietly
	s.isThin = false
	if s.isBusy && len(s.pending.Bytes) < longLine && !s.memory.IsFull() {
		select {
		case s.busy <- struct{}{}:
			defer func() { <-s.busy }()
			read = s.readBusily
		default:
		}
	}
	b, text, err := read()
	// A stop cuts a sender off anywhere, and half of its line would pass for an event.
	cutOff := errors.Is(err, tcp.ErrCutOff)
	isPassDue := errors.Is(err, tcp.ErrPassOn)
	if isPassDue {
		err = nil
	}
	ending := parse.More
	if errors.Is(err, intake.ErrStalled) {
		ending = parse.Broken
		err = nil
	}
	if err != nil && !cutOff {
		if ending = parse.Broken; !intake.HungUp(err) {
			s.env.Warn("closed a connection", slog.String("peer", s.sender.String()), component.Err(err))
		}
	}
	if b == nil {
		s.socket.SetPartial(true)
		return true
	}
	rest := s.parser.Lines(b, text, ending)
	s.pending.Keep(rest)
	s.Report(&s.parser, s.sender)
	s.socket.SetPartial(len(rest) > 0)
	if cutOff {
		s.socket.CountUnread(len(rest))
	}

	_, _ = s.out.Put(ctx, b) // The agent counts what it cannot keep.
	s.pending.Shrink(0)
	if isPassDue {
		return !s.socket.PassOn(s.pending.Bytes, s.parser.State())
	}
	return err == nil
}

// readQuietly returns no batch while a message is still unfinished.
func (s *stream) readQuietly() (*event.Batch, []byte, error) {
	// A first read that fills the buffer is held back for a moment, since the end of
	// the first message tells what its line feeds mean.
	var deadline time.Time
	if s.isHeldBack {
		deadline = time.Now().Add(busyWait)
	}
	fresh, err := s.pending.Read(s.conn, deadline)
	if s.isHeldBack && errors.Is(err, os.ErrDeadlineExceeded) {
		err = nil
	}
	s.isBusy = s.pending.IsFull()
	mayEnd := s.isHeldBack || s.parser.MayEnd(s.pending.Bytes, fresh)
	s.isHeldBack = s.isBusy && !s.started
	s.started = true
	if err == nil && (s.isHeldBack || !mayEnd) {
		return nil, nil, nil
	}
	b := s.small.Get()
	return b, b.Copy(s.pending.Bytes), err
}

func (s *stream) readBusily() (*event.Batch, []byte, error) {
	b := s.out.NewBatch()
	space := b.Spare(busyRead)[:busyRead-headroom]
	held := copy(space, s.pending.Bytes)
	_ = s.conn.SetReadDeadline(time.Now().Add(busyWait))
	n, err := s.conn.Read(space[held:])
	if errors.Is(err, os.ErrDeadlineExceeded) {
		s.isBusy, err = false, nil
	}
	s.isHeldBack = false
	s.isThin = s.isBusy && n < thinRead
	return b, b.Use(held + n), err
}
