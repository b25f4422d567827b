package tcp

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/descriptors"
	"github.com/flumec/flumec/runtime/internal/net/unread"
)

type rig struct {
	*Server
	t    *testing.T
	log  agenttest.Log
	ctx  context.Context
	stop context.CancelFunc
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	r.ctx, r.stop = context.WithCancel(t.Context())
	var err error
	r.Server, err = Listen(component.NewEnv(component.Source, "r1", r.log.Logger(), nil), "127.0.0.1", 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// serve returns a function that stops the server, and waits for that.
func (r *rig) serve(protocol Protocol, handle func(*Conn)) (finish func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.Serve(r.ctx, protocol, handle)
	}()
	return func() {
		r.stop()
		select {
		case <-done:
		case <-time.After(agenttest.Patience):
			r.t.Fatal("the server does not stop")
		}
	}
}

func (r *rig) dial() net.Conn {
	conn, err := net.Dial("tcp", r.Addr().String())
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (r *rig) limitDescriptors(n int) {
	r.account.Leave()
	r.account = descriptors.New(n).Join(0)
}

// counting returns a handler that reads all, and adds its size to total.
func counting(total *atomic.Int64) func(*Conn) {
	return func(conn *Conn) {
		n, _ := io.Copy(io.Discard, conn)
		total.Add(n)
	}
}

func TestConnectionsOverALimitWaitTheirTurn(t *testing.T) {
	for name, limit := range map[string]func(*rig){
		"of the source":  func(r *rig) { r.slots = make(chan struct{}, 2) },
		"of descriptors": func(r *rig) { r.limitDescriptors(2) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			limit(r)
			var total atomic.Int64
			defer r.serve(OneWay, counting(&total))()
			first := r.dial()
			r.dial()
			late := r.dial()
			_, _ = io.WriteString(late, "late")
			_ = late.Close()
			agenttest.Eventually(t, "a warning", func() bool { return strings.Contains(r.log.String(), "new connections must wait") })
			if total.Load() != 0 {
				t.Error("a connection over the limit was served")
			}
			_ = first.Close()
			agenttest.Eventually(t, "the late sender's bytes", func() bool { return total.Load() == 4 })
		})
	}
}

func TestAPanicEndsOnlyItsConnection(t *testing.T) {
	r := newRig(t)
	r.slots = make(chan struct{}, 1)
	defer r.serve(Streaming, func(conn *Conn) {
		_, _ = io.WriteString(conn, "+")
		panic("a handler's bug")
	})()
	for range 2 {
		if greeting, _ := io.ReadAll(r.dial()); string(greeting) != "+" {
			t.Fatalf("the greeting is %q", greeting)
		}
	}
}

func TestAStopReadsTheWholeBacklogWithFewDescriptors(t *testing.T) {
	r := newRig(t)
	r.limitDescriptors(5)
	const senders = 40
	for i := range senders {
		conn := r.dial()
		_, _ = io.WriteString(conn, "x")
		if i%2 == 0 {
			_ = conn.Close()
		}
	}
	r.stop()
	var total atomic.Int64
	r.serve(OneWay, counting(&total))()
	if total.Load() != senders || strings.Contains(r.log.String(), "ERROR") {
		t.Errorf("%d senders of %d were read; the log is\n%s", total.Load(), senders, r.log.String())
	}
}

func TestAStopReadsWhatWaitsBehindAClosedWindow(t *testing.T) {
	r := newRig(t)
	conn := r.dial()
	_ = conn.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
	written, _ := conn.Write(make([]byte, sendBuffer))
	r.stop()
	var total atomic.Int64
	r.serve(OneWay, func(conn *Conn) {
		n, _ := conn.Read(make([]byte, 1))
		total.Add(int64(n))
		time.Sleep(2 * maxCredit) // The channel is full.
		counting(&total)(conn)
	})()
	if total.Load() != int64(written) {
		t.Errorf("%d bytes of %d were read", total.Load(), written)
	}
}

func TestASenderThatHeedsTheNoticeLosesNothing(t *testing.T) {
	r := newRig(t)
	conn := r.dial()
	var noticed atomic.Bool
	go func() {
		_, _ = conn.Read(make([]byte, 1))
		noticed.Store(true)
	}()
	chunk := make([]byte, fullFlow)
	first, _ := conn.Write(chunk)
	written := make(chan int, 1)
	go func() {
		sum := first
		for !noticed.Load() {
			n, _ := conn.Write(chunk)
			sum += n
			time.Sleep(time.Millisecond)
		}
		_ = conn.Close()
		written <- sum
	}()
	r.stop()
	var total atomic.Int64
	r.serve(OneWay, counting(&total))()
	if want := <-written; total.Load() != int64(want) || strings.Contains(r.log.String(), "did not pause") {
		t.Errorf("%d bytes of %d were read; the log is\n%s", total.Load(), want, r.log.String())
	}
}

func TestASenderThatNeverPausesIsCutOff(t *testing.T) {
	for name, c := range map[string]struct {
		chunk int
		pause time.Duration
	}{
		"a flood":   {1 << 20, 0},
		"a trickle": {1, time.Millisecond},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			conn := r.dial()
			_, _ = conn.Write(make([]byte, fullFlow))
			go func() {
				for chunk := make([]byte, c.chunk); ; time.Sleep(c.pause) {
					if _, err := conn.Write(chunk); err != nil {
						return
					}
				}
			}()
			r.stop()
			var ended error
			r.serve(OneWay, func(conn *Conn) {
				// The handler is slower than the sender, so Read hardly ever waits.
				for buffer := make([]byte, 1<<20); ended == nil; time.Sleep(5 * time.Millisecond) {
					_, ended = conn.Read(buffer)
				}
				if runtime.GOOS == "linux" {
					agenttest.Eventually(t, "more input", func() bool { return unread.Queued(conn.socket) > 0 })
				}
			})()
			if !errors.Is(ended, ErrCutOff) {
				t.Errorf("the reading ended with %v", ended)
			}
			counted := r.env.Counter(unread.Counter).Load() > 0 && strings.Count(r.log.String(), "ERROR") == 1
			if runtime.GOOS == "linux" && !counted {
				t.Errorf("the rest is not counted; the log is\n%s", r.log.String())
			}
		})
	}
}

func TestASenderThatWaitsForAnswersGetsItsLastOne(t *testing.T) {
	r := newRig(t)
	conn := r.dial()
	_, _ = io.WriteString(conn, "?")
	answers := make(chan int, 1)
	go func() {
		for count := 0; ; count++ {
			if _, err := conn.Read(make([]byte, 1)); err != nil {
				answers <- count
				return
			}
			_, _ = io.WriteString(conn, "?")
		}
	}()
	r.stop()
	requests := 0
	r.serve(RequestReply, func(conn *Conn) {
		for in := bufio.NewReader(conn); ; requests++ {
			if _, err := in.ReadByte(); err != nil {
				return
			}
			time.Sleep(2 * replyTime) // The channel is full.
			conn.Answering()
			_, _ = io.WriteString(conn, "!")
		}
	})()
	if got := <-answers; requests != 1 || got != 1 || strings.Contains(r.log.String(), "ERROR") {
		t.Errorf("%d requests got %d answers; the log is\n%s", requests, got, r.log.String())
	}
}
