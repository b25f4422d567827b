//go:build integration

package irc

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/sink/irc"
)

func startServer(t *testing.T, port int) *harness.Process {
	p := harness.Start(t, harness.Script("irc"), harness.Options{Args: []string{t.TempDir(), fmt.Sprint(port)}})
	_ = harness.Dial(t, port).Close()
	return p
}

const said = " PRIVMSG #logs :"

// listen joins #logs with the nickname bot. Hear returns what follows the next marker.
func listen(t *testing.T, port int) (hear func(marker string) string, conn net.Conn) {
	conn = harness.Dial(t, port)
	fmt.Fprint(conn, "PASS throwaway\r\nNICK bot\r\nUSER bot 0 * :bot\r\nJOIN #logs\r\n")
	lines := bufio.NewScanner(conn)
	after := func(marker string) string {
		for _ = conn.SetDeadline(time.Now().Add(agenttest.Patience)); lines.Scan(); {
			if _, text, found := strings.Cut(lines.Text(), marker); found {
				return text
			}
		}
		t.Fatalf("heard no %q: %v", marker, lines.Err())
		return ""
	}
	after(" 366 ")
	return after, conn
}

func expect(t *testing.T, hear func(string) string, want ...string) {
	t.Helper()
	for _, text := range want {
		if got := hear(said); got != text {
			t.Fatalf("heard %q, want %q", got, text)
		}
	}
}

func start(t *testing.T, port int, channel, password string) *agenttest.Flow {
	return (&agenttest.Flow{Sink: irc.New(irc.Config{Hostname: "127.0.0.1", Port: port, Nick: "bot", Channel: channel, Password: password})}).Start(t)
}

func TestTextStaysTextAndAnOutageHeals(t *testing.T) {
	port := harness.FreePort(t)
	server := startServer(t, port)
	hear, operator := listen(t, port)
	f := start(t, port, "logs", "throwaway")
	long := strings.Repeat("世界", 3000)
	f.Put(agenttest.Lines("a\r\nQUIT :b", "", " \t", strings.Repeat("x", 70_000), "\x01VERSION\x01", long, "end")...)
	expect(t, hear, "a", "QUIT :b", "VERSION")
	for rest := long; rest != ""; {
		text, ok := hear(said), false
		if rest, ok = strings.CutPrefix(rest, text); !ok || !utf8.ValidString(text) {
			t.Fatalf("heard %q", text)
		}
	}
	expect(t, hear, "end")
	f.Drained()
	if aside, blank := f.Metric("k1", "EventSetAsideCount"), f.Metric("k1", "EventDroppedByRuleCount"); aside != 1 || blank != 2 {
		t.Errorf("%d set aside and %d blank, want 1 and 2", aside, blank)
	}

	fmt.Fprint(operator, "MODE #logs +m\r\n")
	hear("MODE #logs +m")
	f.Put(agenttest.Lines("held")...)
	f.WaitLog("Cannot send")
	fmt.Fprint(operator, "MODE #logs -m+n\r\n")
	expect(t, hear, "held")
	f.Drained()
	fmt.Fprint(operator, "KICK #logs bot_\r\n")
	hear("KICK #logs")
	f.Put(agenttest.Lines("back")...)
	expect(t, hear, "back")
	f.Drained()

	failures := f.Metric("k1", "EventWriteFail")
	server.Kill()
	f.Put(agenttest.Lines("kept")...)
	agenttest.Eventually(t, "a failure", func() bool { return f.Metric("k1", "EventWriteFail") > failures })
	startServer(t, port)
	f.Drained()
	if delivered := f.Metric("k1", "EventDrainSuccessCount"); delivered != 9 {
		t.Errorf("%d delivered, want 9", delivered)
	}
}

func TestARefusalKeepsTheEvent(t *testing.T) {
	port := harness.FreePort(t)
	startServer(t, port)
	for cause, f := range map[string]*agenttest.Flow{"Bad password": start(t, port, "logs", "wrong"), "Cannot send": start(t, port, "muted", "throwaway")} {
		f.Put(agenttest.Lines("kept")...)
		f.WaitLog(cause)
		if n := f.Metric("c1", "ChannelSize"); n != 1 {
			t.Errorf("%s: the channel has %d events", cause, n)
		}
		f.Abort()
	}
}

func TestBesideFlume(t *testing.T) {
	const events = 5000
	port := harness.FreePort(t)
	startServer(t, port)
	hear, _ := listen(t, port)
	for _, nick := range []string{"ours", "flume"} {
		in := harness.FreePort(t)
		config := fmt.Sprintf(`a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = netcat
a1.sources.r.bind = 127.0.0.1
a1.sources.r.port = %d
a1.sources.r.ack-every-event = false
a1.sources.r.channels = c
a1.channels.c.type = memory
a1.channels.c.capacity = 10000
a1.sinks.k.type = irc
a1.sinks.k.channel = c
a1.sinks.k.hostname = 127.0.0.1
a1.sinks.k.port = %d
a1.sinks.k.nick = %s
a1.sinks.k.user = u
a1.sinks.k.name = n
a1.sinks.k.password = throwaway
a1.sinks.k.chan = logs
a1.sinks.k.splitlines = true
a1.sinks.k.splitchars = ;+
`, in, port, nick)
		var p *harness.Process
		if nick == "flume" {
			p = harness.StartFlume(t, config, harness.Options{})
		} else {
			binary := harness.Build(t, config)
			if harness.Start(t, binary, harness.Options{Args: []string{"--check"}}).Wait() != 0 {
				t.Error("--check failed")
			}
			p = harness.StartAgent(t, binary, harness.Options{})
		}
		conn := harness.Dial(t, in)
		round := func() {
			fmt.Fprint(conn, strings.Repeat("é one;;two\n", events))
			for range events {
				expect(t, hear, "é one", "two")
			}
		}
		round()
		warm := harness.CPUTime(t, p)
		round()
		t.Logf("%s: %v of CPU for %d events, once warm", nick, harness.CPUTime(t, p)-warm, events)
		p.Kill()
	}
}
