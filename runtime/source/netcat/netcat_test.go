package netcat_test

import (
	"io"
	"net"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/charset"
	"github.com/flumec/flumec/runtime/source/netcat"
)

// talk starts the flow, writes each piece, and returns all the replies.
func talk(t *testing.T, f *agenttest.Flow, c netcat.Config, pieces ...string) string {
	t.Helper()
	c.Bind = "127.0.0.1"
	f.Source = netcat.New(c)
	conn, err := net.Dial("tcp", regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(f.Start(t).Log()))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	for _, piece := range pieces {
		if _, err := io.WriteString(conn, piece); err != nil {
			t.Fatal(err)
		}
		time.Sleep(2 * time.Millisecond) // Let it be a read of its own.
	}
	if err := conn.(*net.TCPConn).CloseWrite(); err != nil {
		t.Fatal(err)
	}
	replies, err := io.ReadAll(conn)
	if err != nil {
		t.Fatal(err)
	}
	return string(replies)
}

func TestLines(t *testing.T) {
	const refusal = "FAILED: Event exceeds the maximum length (4 chars, including newline)\n"
	short, long := netcat.Config{MaxLineLength: 4, AckEveryEvent: true}, strings.Repeat("x", 300_000)
	for name, c := range map[string]struct {
		config         netcat.Config
		pieces, bodies []string
		replies        string
	}{
		"CR, empty and bad bytes": {short, []string{"a\r\n\n\xff\nend"}, []string{"a\r", "", "\xff"}, "OK\nOK\nOK\n"},
		"split characters":        {short, []string{"日志\xe6", "\x97", "\xa5\n"}, []string{"日志日"}, "OK\n"},
		"a pair counts as two":    {short, []string{"a😀\nab😀\n"}, []string{"a😀"}, "OK\n" + refusal},
		"too long":                {short, []string{"abc\nabcd\nnext\n"}, []string{"abc"}, "OK\n" + refusal},
		"too long, and unended":   {short, []string{"abcd"}, nil, refusal},
		"longer than a read":      {netcat.Config{MaxLineLength: 1 << 20}, []string{long, "\nb\n"}, []string{long, "b"}, ""},
		"long, in UTF-16": {
			netcat.Config{MaxLineLength: 1 << 20, Encoding: charset.UTF16BE()},
			[]string{strings.Repeat("\x00x", len(long)), "\x00", "\n"}, []string{long}, "",
		},
		"UTF-16": {
			netcat.Config{MaxLineLength: 4, AckEveryEvent: true, Encoding: charset.UTF16BE()},
			[]string{"\x4e", "\x0a\x00", "\n"}, []string{"上"}, "\x00O\x00K\x00\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var f agenttest.Flow
			replies := talk(t, &f, c.config, c.pieces...)
			f.Stop()
			if got := agenttest.Bodies(f.Events()); replies != c.replies || !slices.Equal(got, c.bodies) {
				t.Errorf("got %.50q, and the replies %q", got, replies)
			}
		})
	}
}

func TestAFullChannelRefusesLinesInOrder(t *testing.T) {
	f := agenttest.Flow{Channel: memory.New(memory.Config{Capacity: 2, TransactionCapacity: 2})}
	f.SetDown(true)
	replies := talk(t, &f, netcat.Config{MaxLineLength: 9, AckEveryEvent: true}, "a\nb\nc\n")
	if !regexp.MustCompile(`^OK\nOK\nFAILED: .*full.*\n$`).MatchString(replies) {
		t.Errorf("the replies are %q", replies)
	}
}

func TestWithNoAnswersAFullChannelLosesNothing(t *testing.T) {
	f := agenttest.Flow{Channel: memory.New(memory.Config{Capacity: 2, TransactionCapacity: 2})}
	talk(t, &f, netcat.Config{MaxLineLength: 9}, strings.Repeat("line\n", 200))
	if f.Stop(); f.Count() != 200 {
		t.Errorf("%d of 200 lines arrived", f.Count())
	}
}

func TestATakenPortStopsTheStart(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = taken.Close() }()
	f := agenttest.Flow{Source: netcat.New(netcat.Config{Bind: "127.0.0.1", Port: taken.Addr().(*net.TCPAddr).Port})}
	if err := f.TryStart(t); err == nil || !strings.Contains(err.Error(), "cannot listen on "+taken.Addr().String()) {
		t.Errorf("got %v", err)
	}
}
