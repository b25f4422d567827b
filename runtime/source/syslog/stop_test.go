package syslog_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
	"github.com/flumec/flumec/runtime/internal/net/unread"
	"github.com/flumec/flumec/runtime/source/syslog/syslogtcp"
	"github.com/flumec/flumec/runtime/source/syslog/syslogudp"
)

const (
	body = "a line of a length that divides no buffer"
	line = "<13>- h " + body + "\n"
	// longWait is longer than a stop waits for any sender of small lines.
	longWait = 1200 * time.Millisecond
)

func wholeLines(t *testing.T, r *intaketest.Rig) int {
	t.Helper()
	bodies := r.Bodies()
	for i, got := range bodies {
		if got != body {
			t.Fatalf("event %d of %d is %q", i, len(bodies), got)
		}
	}
	return len(bodies)
}

func TestAStopReadsEveryLineHoweverSlowTheChannel(t *testing.T) {
	t.Parallel()
	source := syslogtcp.New(syslogtcp.Config{Host: "127.0.0.1", EventSize: 2500})
	r := (&intaketest.Rig{Source: source, FirstWait: longWait}).Open(t)
	for range 3 {
		_, _ = io.WriteString(r.Dial("tcp"), strings.Repeat(line, 1000))
	}
	r.Stop()
	if n := wholeLines(t, r); n != 3000 {
		t.Errorf("%d lines of 3000 arrived", n)
	}
}

// serverTLS is a secure.Server with a ready configuration.
type serverTLS struct{ config *tls.Config }

func (serverTLS) Load(component.Properties) error            { return nil }
func (s serverTLS) Conn(inner net.Conn) net.Conn             { return tls.Server(inner, s.config) }
func (s serverTLS) Listener(inner net.Listener) net.Listener { return tls.NewListener(inner, s.config) }

func TestAStopReadsEveryLineOverTLS(t *testing.T) {
	t.Parallel()
	lender := httptest.NewTLSServer(nil) // of its certificate
	defer lender.Close()
	client := lender.Client().Transport.(*http.Transport).TLSClientConfig.Clone()
	client.ServerName = "127.0.0.1"

	source := syslogtcp.New(syslogtcp.Config{Host: "127.0.0.1", EventSize: 2500, TLS: serverTLS{lender.TLS}})
	r := (&intaketest.Rig{Source: source, FirstWait: longWait}).Open(t)
	r.Start()
	if _, err := io.WriteString(tls.Client(r.Dial("tcp"), client), strings.Repeat(line, 10_000)); err != nil {
		t.Fatal(err)
	}
	r.Stop()
	if n := wholeLines(t, r); n != 10_000 {
		t.Errorf("%d lines of 10000 arrived", n)
	}
}

func TestAStopMakesNoEventOfALineThatItCuts(t *testing.T) {
	t.Parallel()
	r := (&intaketest.Rig{Source: syslogtcp.New(syslogtcp.Config{Host: "127.0.0.1", EventSize: 2500})}).Open(t)
	conn := r.Dial("tcp")
	_, _ = io.WriteString(conn, line[:20])
	go func() { // Each write ends within a line.
		for ; ; time.Sleep(time.Millisecond) {
			if _, err := io.WriteString(conn, line[20:]+line[:20]); err != nil {
				return
			}
		}
	}()
	r.Stop()
	wholeLines(t, r)
	if n := r.Env.Counter(unread.Counter).Load(); n < 20 || !strings.Contains(r.Log.String(), fmt.Sprint("bytes=", n)) {
		t.Errorf("%d bytes are counted as unread", n)
	}
}

func TestAStopKeepsOrCountsEveryDatagram(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux counts drops")
	}
	t.Parallel()
	r := (&intaketest.Rig{Source: syslogudp.New(syslogudp.Config{Host: "127.0.0.1"}), FirstWait: longWait}).Open(t)
	conn := r.Dial("udp")
	const sent = 30_000 // more than the socket holds
	for range sent {
		_, _ = io.WriteString(conn, line)
	}
	r.Stop()
	kept, dropped := wholeLines(t, r), r.Env.Counter("DatagramDropCount").Load()
	if kept+int(dropped) != sent {
		t.Errorf("of %d datagrams, %d are kept and %d counted", sent, kept, dropped)
	}
}

func TestEndlessDatagramsDoNotHoldAStop(t *testing.T) {
	r := (&intaketest.Rig{Source: syslogudp.New(syslogudp.Config{Host: "127.0.0.1"})}).Open(t)
	conn := r.Dial("udp")
	datagram := []byte(line)
	_, _ = conn.Write(datagram)
	go func() {
		for {
			if _, err := conn.Write(datagram); err != nil {
				return
			}
		}
	}()
	r.Stop()
	if wholeLines(t, r) == 0 {
		t.Error("no line arrived")
	}
}
