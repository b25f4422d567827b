// Package intake is what the sources that answer a sender have in common: the
// limits on a request, the memory that it is read into, and storing its events.
package intake

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// RequestTime is how long a sender may take over one request and its reply.
const RequestTime = 5 * time.Minute

// Intake is one source's way in. It is safe for concurrent use.
type Intake struct {
	env  *component.Env
	out  source.Output
	held atomic.Int64 // bytes of memory that requests hold

	failures, appends, appended *atomic.Int64
}

// New returns the intake of a source.
func New(env *component.Env, out source.Output) *Intake {
	return &Intake{
		env: env, out: out, failures: env.Counter("EventReadFail"),
		appends: env.Counter("AppendReceivedCount"), appended: env.Counter("AppendAcceptedCount"),
	}
}

// Store puts all of a batch or none, and returns once the sender may be told
// that it arrived. It takes over the reference. Single says that the call was
// one that carries a single event, which Flume counts apart.
func (in *Intake) Store(ctx context.Context, b *event.Batch, single bool) error {
	if single {
		in.appends.Add(1)
		b.Provenance.Singly = true
	}
	mark, err := in.out.Offer(ctx, b)
	if err == nil {
		err = in.out.WaitStored(ctx, mark)
	}
	switch {
	case errors.Is(err, source.ErrTooLarge):
		in.env.Warn("refused a batch: lower the sender's batch size, or raise transactionCapacity", component.Err(err))
	case err == nil && single:
		in.appended.Add(1)
	}
	return err
}

// Refused counts and logs a request that could not be read.
func (in *Intake) Refused(peer string, err error) {
	in.failures.Add(1)
	in.env.Warn("refused a request", slog.String("peer", peer), component.Err(err))
}

// Call reads one request from r into m, acts on it, and returns the reply, if
// there is one. An error ends the connection, after the reply.
type Call func(r *bufio.Reader, m *Message) (reply []byte, err error)

// Socket is the connection beneath any TLS or compression. See tcp.Conn.
type Socket interface {
	Stopping() bool
	Answering()
	CountUnread(bytes int)
}

// Converse serves the requests of a connection in turn, until it ends. Between
// requests it holds a kilobyte, and waits for as long as the sender likes.
func (in *Intake) Converse(conn net.Conn, socket Socket, call Call) {
	r, m := bufio.NewReaderSize(conn, 1<<10), in.NewMessage()
	defer m.Release()
	for {
		_ = conn.SetDeadline(time.Time{})
		if _, err := r.Peek(1); err != nil {
			if !HungUp(err) {
				in.Refused(conn.RemoteAddr().String(), err)
			}
			return
		}
		_ = conn.SetDeadline(time.Now().Add(RequestTime))
		reply, err := call(r, m)
		if err != nil && HungUp(err) && socket.Stopping() {
			socket.CountUnread(len(m.data) + r.Buffered())
		}
		m.Release()
		if len(reply) > 0 {
			socket.Answering()
			if _, err := conn.Write(reply); err != nil {
				return // The sender has no answer, and will send again.
			}
		}
		if err != nil {
			if HungUp(err) {
				err = fmt.Errorf("the connection ended within a request: %w", err)
			}
			in.Refused(conn.RemoteAddr().String(), err)
			return
		}
	}
}

// HungUp reports whether a read failed only because its connection has ended.
func HungUp(err error) bool {
	_, system := errors.AsType[*os.SyscallError](err)
	return system || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, os.ErrDeadlineExceeded)
}
