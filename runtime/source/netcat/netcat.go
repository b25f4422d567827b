package netcat

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/intake"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/internal/scan/newline"
	"github.com/flumec/flumec/runtime/source"
)

// A connection's buffer grows to busyRead while reads fill it, and shrinks after one
// that finds less than quietRead.
const (
	quietRead = 1 << 10
	busyRead  = 64 << 10
)

type netcat struct {
	config   Config
	env      *component.Env
	out      source.Output
	server   *tcp.Server
	memory   *intake.LineMemory
	failures *atomic.Int64
}

// New returns a netcat source.
func New(c Config) source.Source { return &netcat{config: c, memory: intake.NewLineMemory()} }

// Wants implements handover.Claimant.
func (n *netcat) Wants() []handover.Want {
	resumes := handover.NoProtocol
	if n.config.Encoding.IsUTF8() {
		resumes = handover.Netcat
	}
	return ports.WantTCP(n.config.Bind, n.config.Port, resumes)
}

func (n *netcat) Open(env *component.Env, out source.Output) (err error) {
	n.env, n.out, n.failures = env, out, env.Counter("EventReadFail")
	n.server, err = tcp.Listen(env, n.config.Bind, n.config.Port)
	return err
}

func (n *netcat) Run(ctx context.Context) error {
	protocol := tcp.OneWay
	if n.config.AckEveryEvent {
		protocol = tcp.Streaming
	}
	n.server.Serve(ctx, protocol, func(conn *tcp.Conn) {
		s := &session{netcat: n, conn: conn, encoding: n.config.Encoding}
		s.serve(context.WithoutCancel(ctx))
	})
	return nil
}

func (n *netcat) Close() error { return n.server.Close() }

// session is one connection.
type session struct {
	*netcat
	conn     *tcp.Conn
	encoding charset.Charset
	decoded  []byte

	batch      *event.Batch // lines not yet put
	unanswered int          // lines that the channels took
	mark       source.Mark  // of the last of those
	replies    replies
}

func (s *session) serve(ctx context.Context) {
	buffer := s.memory.NewBuffer()
	defer buffer.Release()
	started := false
	if s.encoding.IsUTF8() { // Another encoding may have a byte order that only the start shows.
		s.conn.AllowPassing(handover.Netcat)
	}
	for {
		fresh, err := buffer.Read(s.conn, time.Time{})
		if err == nil && s.continuesLongLine(buffer.Bytes, fresh) {
			continue
		}
		filled := buffer.IsFull()
		rest := buffer.Bytes
		if !started {
			var skip int
			s.encoding, skip = s.config.Encoding.ForStream(rest)
			rest = rest[skip:]
		}
		rest, tooLong := s.takeLines(ctx, rest)
		started = started || len(rest) < len(buffer.Bytes)
		s.settle(ctx)
		switch {
		case tooLong:
			s.refuseLongLine()
			return
		case errors.Is(err, intake.ErrStalled):
			s.env.Warn("closed a connection", s.peer(), component.Err(err))
			s.refuse(err.Error())
			return
		case errors.Is(err, tcp.ErrPassOn):
			s.replies.write(s.conn, s.encoding)
			if s.conn.PassOn(rest, 0) {
				return
			}
		case err != nil:
			s.finish(rest, err)
			return
		}
		s.conn.SetPartial(len(rest) > 0)

		// A sender that has slowed down needs no large buffer.
		spare := busyRead
		if !filled && len(fresh) < quietRead {
			spare = 2 * quietRead
		}
		buffer.Keep(rest)
		buffer.Shrink(spare)
		if filled && 2*cap(buffer.Bytes) <= busyRead {
			buffer.Widen()
		}
	}
}

// continuesLongLine reports whether text, which ends in fresh, is surely one
// unfinished line within the limit. It spares a long line a search at every read.
func (s *session) continuesLongLine(text, fresh []byte) bool {
	searched := len(text) - len(fresh)
	if searched < busyRead || len(text) >= s.config.MaxLineLength {
		return false
	}
	// A newline has up to four bytes, and is aligned.
	end, _ := s.encoding.IndexNewline(text[searched-searched%4:])
	return end < 0
}

// finish follows the last read, which left rest without its newline.
func (s *session) finish(rest []byte, err error) {
	if errors.Is(err, tcp.ErrCutOff) {
		s.conn.CountUnread(len(rest))
	} else if len(rest) > 0 {
		s.failures.Add(1)
		s.env.Warn("a connection ended within a line, which is no event", s.peer(), slog.Int("bytes", len(rest)))
	}
	s.replies.write(s.conn, s.encoding)
}

// takeLines makes events of the whole lines in text, and returns what follows.
func (s *session) takeLines(ctx context.Context, text []byte) (rest []byte, tooLong bool) {
	var newlines newline.Finder
	newlines.Reset(text, s.encoding)
	for {
		end, size := newlines.Index(text, len(text))
		if end < 0 {
			return text, s.exceeds(text)
		}
		if s.exceeds(text[:end]) {
			return text, true
		}
		s.take(ctx, text[:end])
		text = text[end+size:]
	}
}

// exceeds reports whether line leaves no room for its newline. A character that
// is still incomplete does not count.
func (s *session) exceeds(line []byte) bool {
	limit := s.config.MaxLineLength
	if len(line) < limit {
		return false
	}
	_, units := s.encoding.Prefix(line, min(limit, len(line)-1)+1) // The last may be a pair.
	return units >= limit
}

func (s *session) take(ctx context.Context, line []byte) {
	if !s.encoding.IsUTF8() {
		s.decoded, _ = s.encoding.AppendDecode(s.decoded[:0], line, charset.Replace) // Only Fail fails.
		line = s.decoded
		if cap(s.decoded) > busyRead {
			s.decoded = nil // A long line's memory is not kept for the connection's life.
		}
	}
	// During a stop no line is refused, since many senders never read their answers.
	if s.config.AckEveryEvent && !s.conn.Stopping() {
		err := s.offer(ctx, line)
		if err == nil {
			return
		}
		if !s.conn.Stopping() {
			s.confirm(ctx)
			s.replies.add("FAILED: "+err.Error(), 1)
			s.answer()
			return
		}
	}
	if s.batch == nil {
		s.batch = s.out.NewBatch()
	}
	s.batch.Add(nil, s.batch.Copy(line))
}

func (s *session) offer(ctx context.Context, line []byte) error {
	b := s.out.NewBatch()
	b.Add(nil, b.Copy(line))
	mark, err := s.out.Offer(ctx, b)
	if err == nil {
		s.mark = mark
		s.unanswered++
	}
	return err
}

// settle puts and answers the lines so far. One wait for the disk and one write
// cover all the lines of a read.
func (s *session) settle(ctx context.Context) {
	if s.batch != nil {
		s.putBatch(ctx)
	}
	s.confirm(ctx)
	s.answer()
}

func (s *session) putBatch(ctx context.Context) {
	lines := len(s.batch.Events)
	receipt, err := s.out.Put(ctx, s.batch) // The agent counts what it cannot keep.
	s.batch = nil
	if !s.config.AckEveryEvent {
		return
	}
	s.mark = max(s.mark, receipt.Mark)
	s.unanswered += receipt.Events
	if err != nil {
		s.confirm(ctx)
		s.replies.add("FAILED: "+err.Error(), lines-receipt.Events)
	}
}

// confirm waits until the lines that the channels took are stored, and owes the
// sender their answers.
func (s *session) confirm(ctx context.Context) {
	if s.unanswered == 0 {
		return
	}
	text := "OK"
	if err := s.out.WaitStored(ctx, s.mark); err != nil {
		text = "FAILED: " + err.Error()
	}
	s.replies.add(text, s.unanswered)
	s.unanswered = 0
}

// answer writes what is owed, except during a stop, when that waits until the
// reading has ended. A sender that does not read would block the write. One that has
// closed would reset the connection, and its system would drop the lines it holds.
func (s *session) answer() {
	if s.conn.Stopping() {
		return
	}
	s.replies.write(s.conn, s.encoding)
}

func (s *session) refuseLongLine() {
	s.env.Warn("closed a connection whose line exceeds max-line-length", s.peer(), slog.Int("limit", s.config.MaxLineLength))
	s.refuse(fmt.Sprintf("Event exceeds the maximum length (%d chars, including newline)", s.config.MaxLineLength))
}

// refuse gives the last answer of a connection.
func (s *session) refuse(why string) {
	s.failures.Add(1)
	s.replies.add("FAILED: "+why, 1)
	s.replies.write(s.conn, s.encoding)
	// Closing with input unread resets the connection, which can destroy the reply.
	_ = s.conn.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	_, _ = io.CopyN(io.Discard, s.conn, 1<<20)
}

func (s *session) peer() slog.Attr { return slog.String("peer", s.conn.RemoteAddr().String()) }
