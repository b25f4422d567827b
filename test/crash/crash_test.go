//go:build unix

// Package crash kills real agents while senders keep a ledger.
package crash

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

const config = `
a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = netcat
a1.sources.r1.bind = 127.0.0.1
a1.sources.r1.port = ${env:PORT}
a1.sources.r1.channels = c1
a1.channels.c1.type = file
a1.channels.c1.checkpointDir = checkpoint
a1.channels.c1.dataDirs = data1, data2
a1.channels.c1.maxFileSize = 100000
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = ${env:OUT:-out}
a1.sinks.k1.channel = c1
`

// down makes the sink fail, since no folder can be made under a file.
const down = "OUT=/dev/null/out"

// ledger is the lines that were sent, and whether each was acknowledged.
type ledger struct {
	mu    sync.Mutex
	lines map[string]bool
}

func (l *ledger) record(line string, acknowledged bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines[line] = acknowledged
}

// send sends bursts of lines until the connection breaks.
func (l *ledger) send(conn net.Conn, name string) {
	replies := bufio.NewScanner(conn)
	for n := 0; ; n++ {
		var burst []string
		for i := range 1 + n%40 {
			burst = append(burst, fmt.Sprintf("%s-%d-%d %s", name, n, i, strings.Repeat("x", n%200)))
			l.record(burst[i], false)
		}
		if _, err := fmt.Fprintln(conn, strings.Join(burst, "\n")); err != nil {
			return
		}
		for _, line := range burst {
			if !replies.Scan() {
				return
			}
			l.record(line, replies.Text() == "OK")
		}
	}
}

func TestFileChannel(t *testing.T) {
	agent := harness.Build(t, config)
	t.Run("random kills", func(t *testing.T) { testKills(t, agent) })
	t.Run("commands, locks and drain", func(t *testing.T) { testOperations(t, agent) })
}

func testKills(t *testing.T, agent string) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(4, 4))
	l := &ledger{lines: map[string]bool{}}
	for life := range 20 {
		port := harness.FreePort(t)
		o := harness.Options{Dir: dir, Env: []string{fmt.Sprint("PORT=", port)}}
		if random.IntN(3) == 0 {
			o.Env = append(o.Env, down)
		}
		p := harness.StartAgent(t, agent, o)
		var senders sync.WaitGroup
		for i := range 3 {
			conn := harness.Dial(t, port)
			senders.Go(func() { l.send(conn, fmt.Sprint(life, "-", i)) })
		}
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		p.Kill()
		senders.Wait()
		if strings.Contains(p.Log(), "ERROR damage") {
			t.Fatalf("life %d found damage", life)
		}
	}
	if status := harness.Start(t, agent, harness.Options{Dir: dir, Env: []string{"PORT=1"}, Args: []string{"--drain"}}).Wait(); status != 0 {
		t.Fatalf("--drain exited %d", status)
	}

	arrived, acknowledged := map[string]int{}, 0
	for _, line := range harness.ReadLines(t, dir+"/out") {
		if _, sent := l.lines[line]; !sent {
			t.Fatalf("nobody sent %q", line)
		}
		arrived[line]++
		if arrived[line] > 1 {
			t.Fatalf("%q was sent once, and is repeated", line)
		}
	}
	for line, ok := range l.lines {
		if ok && arrived[line] == 0 {
			t.Fatalf("%q was acknowledged and lost", line)
		} else if ok {
			acknowledged++
		}
	}
	if left, _ := filepath.Glob(dir + "/data*/*.log"); acknowledged == 0 || len(left) > 0 {
		t.Errorf("%d lines were acknowledged, and the files %v are left", acknowledged, left)
	}
}

func testOperations(t *testing.T, agent string) {
	dir, port := t.TempDir(), harness.FreePort(t)
	env := []string{fmt.Sprint("PORT=", port), down}
	p := harness.StartAgent(t, agent, harness.Options{Dir: dir, Env: env})
	conn := harness.Dial(t, port)
	for _, line := range []string{"one", "two", "three"} {
		fmt.Fprintln(conn, line)
		if reply, err := bufio.NewReader(conn).ReadString('\n'); reply != "OK\n" {
			t.Fatalf("reply %q, %v", reply, err)
		}
	}

	run := func(wantStatus int, want, program string, args ...string) {
		t.Helper()
		p := harness.Start(t, program, harness.Options{Dir: dir, Args: args})
		if status := p.Wait(); status != wantStatus || !strings.Contains(p.Log(), want) {
			t.Errorf("%v exited %d, and should say %q:\n%s", args, status, want, p.Log())
		}
	}
	flumec := filepath.Join(t.TempDir(), "flumec")
	if output, err := exec.Command("go", "build", "-o", flumec, "github.com/flumec/flumec/cmd/flumec").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	harness.WriteFile(t, dir+"/agent.properties", config)
	run(0, "channel c1: 3 events, ", flumec, "channel", "stats", "agent.properties")
	run(0, `"body":"three"}`, flumec, "channel", "dump", "agent.properties")
	run(0, "3 events are intact", agent, "channel", "verify")
	run(2, "one of stats", agent, "channel", "shake")

	second := harness.Start(t, agent, harness.Options{Dir: dir, Env: []string{"PORT=0"}})
	if second.Wait() != 1 || !strings.Contains(second.Log(), "in use by another agent") {
		t.Error("a second agent was not refused")
	}
	if p.Stop() != 0 || !strings.Contains(p.Log(), "kept for the next start channel=c1 events=3") {
		t.Error("the stop does not tell what is kept")
	}

	stuck := harness.StartAgent(t, agent, harness.Options{Dir: dir, Env: env, Args: []string{"--drain"}})
	if stuck.Stop() != 1 || !strings.Contains(stuck.Log(), "still holds 3 events") || strings.Contains(stuck.Log(), "listening") {
		t.Error("a drain that is cut short must fail, and must not listen")
	}

	segments, _ := filepath.Glob(dir + "/data*/*.log")
	data, err := os.ReadFile(segments[0])
	if err != nil {
		t.Fatal(err)
	}
	harness.WriteFile(t, segments[0], strings.Replace(string(data), "two", "owt", 1))
	run(1, "1 events are lost", flumec, "channel", "verify", "agent.properties")
	p = harness.StartAgent(t, agent, harness.Options{Dir: dir, Env: env[:1]})
	if got := strings.Join(harness.WaitLines(t, dir+"/out", 2), " "); got != "one three" {
		t.Errorf("delivered %q", got)
	}
	agenttest.Eventually(t, "a report", func() bool { return strings.Contains(p.Log(), "1 events are lost") })
}
