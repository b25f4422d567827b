package syslog_test

import (
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/net/intake/intaketest"
	"github.com/flumec/flumec/runtime/source/syslog/multiport"
	"github.com/flumec/flumec/runtime/source/syslog/syslogtcp"
	"github.com/flumec/flumec/runtime/source/syslog/syslogudp"
)

func TestAFullChannelPausesTheSender(t *testing.T) {
	source := multiport.New(multiport.Config{Host: "127.0.0.1", Ports: []string{"0", "0"}, EventSize: 1 << 20})
	f := (&agenttest.Flow{Source: source, Channel: intaketest.SmallChannel(50)}).Start(t)
	body := func(i int) string {
		if i%5000 == 1 {
			return strings.Repeat("x", 400_000) // longer than a read
		}
		return strconv.Itoa(i)
	}
	var text strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&text, "<13>Mar  5 10:00:00 web%d %s\n", i/10, body(i))
	}
	intaketest.Exchange(t, f, text.String(), true)
	for i, e := range f.Take(20_000) {
		if string(e.Body) != body(i) || string(e.Value("host")) != fmt.Sprint("web", i/10) {
			t.Fatalf("event %d is %.200s", i, e)
		}
	}
}

func TestACutIsReported(t *testing.T) {
	f := (&agenttest.Flow{Source: syslogtcp.New(syslogtcp.Config{Host: "127.0.0.1", EventSize: 12})}).Start(t)
	fmt.Fprint(intaketest.Dial(t, "tcp", f), "<13>- h 0123456\n<13>- h end")
	f.Take(2)
	f.WaitLog("reached eventSize")
	if f.Stop(); string(f.Take(1)[0].Body) != "end" || f.Metric("r1", "EventIncompleteCount") != 2 {
		t.Errorf("%d events are counted as incomplete, want 2", f.Metric("r1", "EventIncompleteCount"))
	}
}

func TestADatagramIsOneMessage(t *testing.T) {
	f := (&agenttest.Flow{Source: syslogudp.New(syslogudp.Config{Host: "127.0.0.1"})}).Start(t)
	trace := strings.Repeat("x", 9000) + "\n\tat Main.java"
	conn := intaketest.Dial(t, "udp", f)
	for _, end := range []string{"", "\n", "\x00", "\n\x00", "\n\n"} {
		fmt.Fprint(conn, "<13>- h "+trace+end)
	}
	if got := agenttest.Bodies(f.Take(5)); !slices.Equal(got, []string{trace, trace, trace, trace, trace + "\n"}) {
		t.Errorf("the bodies are %.40q", got)
	}
}

func TestAMessageArrivesWholeWhileItsConnectionStaysOpen(t *testing.T) {
	f := (&agenttest.Flow{Source: syslogtcp.New(syslogtcp.Config{Host: "127.0.0.1", EventSize: 16 << 20})}).Start(t)
	const head = "<13>- h "
	counted := func(body string) string { return fmt.Sprint(len(head+body), " ", head, body) }
	trace := strings.Repeat("a line\n", 400) + "end"
	long := strings.Repeat("x", 3<<20)
	fillsARead := long[:1024-len(head)-1]
	for _, c := range []struct{ frame, body string }{
		{counted("a"), "a"},
		{counted(trace), trace},
		{counted(long), long},
		{head + "a\x00", "a"},
		{head + trace + "\x00", trace},
		{head + long + "\x00", long},
		{head + long + "\n", long},
		{head + fillsARead + "\n", fillsARead},
	} {
		fmt.Fprint(intaketest.Dial(t, "tcp", f), c.frame)
		if got := string(f.Take(1)[0].Body); got != c.body {
			t.Fatalf("%.20q: the body has %d bytes, want %d", c.frame, len(got), len(c.body))
		}
	}
}

func TestATakenPortStopsTheAgent(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	f := &agenttest.Flow{Source: multiport.New(multiport.Config{Host: "127.0.0.1", Ports: []string{"0", port}})}
	if err := f.TryStart(t); err == nil || !strings.Contains(err.Error(), "cannot listen on 127.0.0.1:"+port) {
		t.Errorf("the error is %v", err)
	}
}
