package tcp

import (
	"context"
	"io"
	"net"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/intake/intaketest"
)

func TestLimitPanicAndStop(t *testing.T) {
	s, err := Listen(intaketest.Env(), "127.0.0.1", 0)
	if err != nil {
		t.Fatal(err)
	}
	s.limit = 1
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		s.Serve(ctx, func(conn net.Conn) {
			_, _ = conn.Write([]byte("+"))
			_ = conn.SetDeadline(time.Time{})
			if n, _ := conn.Read(make([]byte, 1)); n > 0 {
				panic("a handler's bug")
			}
		})
	}()
	greeted := func() (net.Conn, bool) {
		conn, err := net.Dial("tcp", s.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		n, _ := conn.Read(make([]byte, 1))
		return conn, n == 1
	}

	first, _ := greeted()
	if _, served := greeted(); served {
		t.Error("a connection over the limit was served")
	}
	_, _ = io.WriteString(first, "x")
	agenttest.Eventually(t, "the first connection to close", func() bool { return s.open.Load() == 0 })
	if _, served := greeted(); !served {
		t.Error("no connection is served after a panic")
	}
	stop()
	<-stopped
}
