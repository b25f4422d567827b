package netcat

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/tcp"
	"github.com/flumec/flumec/runtime/source"
)

// A connection's buffer starts small, and grows while reads fill it.
const (
	firstRead = 1 << 10
	busyRead  = 64 << 10
)

type netcat struct {
	config   Config
	env      *component.Env
	out      source.Output
	server   *tcp.Server
	failures *atomic.Int64
}

// New returns a netcat source.
func New(c Config) source.Source { return &netcat{config: c} }

func (n *netcat) Open(env *component.Env, out source.Output) (err error) {
	n.env, n.out, n.failures = env, out, env.Counter("EventReadFail")
	n.server, err = tcp.Listen(env, n.config.Bind, n.config.Port)
	return err
}

func (n *netcat) Run(ctx context.Context) error {
	n.server.Serve(ctx, func(conn net.Conn) {
		(&session{netcat: n, conn: conn}).serve(context.WithoutCancel(ctx))
	})
	return nil
}

func (n *netcat) Close() error { return n.server.Close() }

// session is one connection.
type session struct {
	*netcat
	conn     net.Conn
	encoding charset.Charset
	decoded  []byte

	batch      *event.Batch // lines not yet put, when there are no answers
	unanswered int          // lines that the channels took
	mark       source.Mark  // of the last of those
	replies    []byte
}

func (s *session) serve(ctx context.Context) {
	buffer, started := make([]byte, 0, firstRead), false
	for {
		n, err := s.conn.Read(buffer[len(buffer):cap(buffer)])
		buffer = buffer[:len(buffer)+n]
		filled, rest := len(buffer) == cap(buffer), buffer
		if !started {
			var skip int
			s.encoding, skip = s.config.Encoding.ForStream(rest)
			rest = rest[skip:]
		}
		rest, tooLong := s.takeLines(ctx, rest)
		started = started || len(rest) < len(buffer)
		if !s.settle(ctx) {
			return
		}
		if tooLong {
			s.refuseLongLine()
			return
		}
		if err != nil {
			if len(rest) > 0 {
				s.failures.Add(1)
				s.env.Warn("a connection ended within a line, which is no event", s.peer(), slog.Int("bytes", len(rest)))
			}
			return
		}
		if buffer = buffer[:copy(buffer, rest)]; filled && (cap(buffer) < busyRead || len(buffer) == cap(buffer)) {
			buffer = slices.Grow(buffer, 2*cap(buffer)-len(buffer))
		}
	}
}

// takeLines makes events of the whole lines in text, and returns what follows.
func (s *session) takeLines(ctx context.Context, text []byte) (rest []byte, tooLong bool) {
	for {
		end, size := s.encoding.IndexNewline(text)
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
	}
	if s.batch == nil {
		s.batch = s.out.NewBatch()
	}
	s.batch.Add(nil, s.batch.Copy(line))
	if !s.config.AckEveryEvent {
		return
	}
	mark, err := s.out.Offer(ctx, s.batch)
	s.batch = nil
	if err == nil {
		s.mark = mark
		s.unanswered++
	} else if s.settle(ctx) {
		s.reply("FAILED: "+err.Error(), 1)
	}
}

// settle puts or answers the lines so far, and reports whether to go on. One
// wait for the disk and one write cover all the lines of a read.
func (s *session) settle(ctx context.Context) bool {
	if b := s.batch; b != nil {
		s.batch = nil
		lines := len(b.Events)
		receipt, err := s.out.Put(ctx, b)
		if err != nil {
			s.env.Log.Error("lines are lost: no room for them before the stop deadline", "lines", lines-receipt.Events)
		}
		return err == nil
	}
	lines := s.unanswered
	if s.unanswered = 0; lines == 0 {
		return true
	}
	if err := s.out.WaitStored(ctx, s.mark); err != nil {
		s.reply("FAILED: "+err.Error(), lines)
	} else {
		s.reply("OK", lines)
	}
	return true
}

// reply ignores errors: a sender that has gone may still have lines to be read.
func (s *session) reply(text string, times int) {
	s.replies = s.replies[:0]
	for range times {
		s.replies = append(append(s.replies, text...), '\n')
	}
	if s.encoding.IsUTF8() {
		_, _ = s.conn.Write(s.replies)
	} else {
		_, _ = s.conn.Write(s.encoding.AppendEncode(nil, s.replies))
	}
}

func (s *session) refuseLongLine() {
	s.failures.Add(1)
	s.env.Warn("closed a connection whose line exceeds max-line-length", s.peer(), slog.Int("limit", s.config.MaxLineLength))
	s.reply(fmt.Sprintf("FAILED: Event exceeds the maximum length (%d chars, including newline)", s.config.MaxLineLength), 1)
	// Closing with input unread resets the connection, which can destroy the reply.
	_ = s.conn.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	_, _ = io.CopyN(io.Discard, s.conn, 1<<20)
}

func (s *session) peer() slog.Attr { return slog.String("peer", s.conn.RemoteAddr().String()) }
