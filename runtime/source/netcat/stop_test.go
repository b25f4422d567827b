package netcat_test

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/netcat"
)

func answering() *intaketest.Rig {
	return &intaketest.Rig{Source: netcat.New(netcat.Config{Bind: "127.0.0.1", MaxLineLength: 512, AckEveryEvent: true})}
}

func TestAStopRefusesNoLine(t *testing.T) {
	r := answering()
	stopping := make(chan struct{})
	r.OnOffer = func() error { // The stop comes while the first line waits for room.
		r.BeginStop()
		close(stopping)
		return source.ErrFull
	}
	conn := r.Open(t).Dial("tcp")
	_, _ = io.WriteString(conn, strings.Repeat("line\n", 1000))
	r.Start()
	<-stopping
	r.Stop()
	replies, _ := io.ReadAll(conn)
	if len(r.Bodies()) != 1000 || string(replies) != strings.Repeat("OK\n", 1000) {
		t.Errorf("%d lines of 1000 arrived, and the replies are %.50q", len(r.Bodies()), replies)
	}
}

func TestAStopReadsASenderThatNeverReads(t *testing.T) {
	for name, c := range map[string]struct {
		line   string
		closes bool
	}{
		"and its answers fill the socket": {line: "\n"},
		"and has closed":                  {line: "line\n", closes: true},
	} {
		t.Run(name, func(t *testing.T) {
			r := answering().Open(t)
			conn := r.Dial("tcp")
			_ = conn.(*net.TCPConn).SetReadBuffer(4096)
			_ = conn.SetWriteDeadline(time.Now().Add(200 * time.Millisecond))
			written, _ := io.WriteString(conn, strings.Repeat(c.line, (2<<20)/len(c.line)))
			if c.closes {
				_ = conn.Close()
			}
			r.Stop()
			if got, want := len(r.Bodies()), written/len(c.line); got != want {
				t.Errorf("%d lines of %d arrived", got, want)
			}
		})
	}
}
