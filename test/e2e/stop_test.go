//go:build unix

package e2e_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

// blockable is an agent whose sink is down for as long as a file called "out" is in the way.
const blockable = `
a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = netcat
a1.sources.r.bind = 127.0.0.1
a1.sources.r.port = ${env:PORT}
a1.sources.r.channels = c
a1.channels.c.type = memory
a1.sinks.k.type = file_roll
a1.sinks.k.sink.directory = out/logs
a1.sinks.k.channel = c
`

// send has netcat acknowledge the ids below n.
func send(t *testing.T, conn net.Conn, n int) {
	t.Helper()
	for id := range n {
		fmt.Fprintln(conn, id)
	}
	answers := make([]byte, n*len("OK\n"))
	if _, err := io.ReadFull(conn, answers); err != nil || string(answers) != strings.Repeat("OK\n", n) {
		t.Fatalf("the answers are %q: %v", answers, err)
	}
}

func TestSignalsDuringAnOutage(t *testing.T) {
	t.Parallel()
	binary := harness.Build(t, blockable)
	const events = 50
	// begin starts an agent that holds the events, and returns how to start another.
	begin := func(t *testing.T, args ...string) (*harness.Process, harness.Options) {
		t.Parallel()
		port := harness.FreePort(t)
		o := harness.Options{Dir: t.TempDir(), Env: []string{"PORT=" + strconv.Itoa(port)}, Args: append(args, "--stop-timeout=100ms")}
		harness.WriteFile(t, filepath.Join(o.Dir, "out"), "")
		p := harness.StartAgent(t, binary, o)
		send(t, harness.Dial(t, port), events)
		return p, o
	}
	unblock := func(t *testing.T, o harness.Options) {
		if err := os.Remove(filepath.Join(o.Dir, "out")); err != nil {
			t.Fatal(err)
		}
	}
	audit := func(t *testing.T, o harness.Options) {
		if lost, repeated := harness.Audit(harness.ReadLines(t, filepath.Join(o.Dir, "out")), events); lost+repeated > 0 {
			t.Errorf("%d are lost and %d repeated", lost, repeated)
		}
	}

	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGUSR2} {
		t.Run(signal.String()+" saves for a drain", func(t *testing.T) {
			p, o := begin(t)
			p.Signal(syscall.SIGQUIT)
			p.WaitLog("goroutine 1 [")
			p.Signal(signal)
			if status := p.Wait(); status != 0 {
				t.Fatalf("exit status %d", status)
			}
			unblock(t, o)
			o.Args = []string{"--drain"}
			o.Env = append(o.Env, "HOME="+o.Dir)
			if status := harness.Start(t, binary, o).Wait(); status != 0 {
				t.Fatalf("the drain's exit status is %d", status)
			}
			audit(t, o)
		})
	}
	t.Run("a stop that cannot save fails", func(t *testing.T) {
		p, _ := begin(t, "--state-dir=/dev/null/state")
		if status := p.Stop(); status != 1 || !strings.Contains(p.Log(), "50 events are lost") {
			t.Errorf("exit status %d", status)
		}
	})
	t.Run("a hand-over that cannot save waits", func(t *testing.T) {
		p, o := begin(t, "--state-dir=/dev/null/state")
		p.Signal(syscall.SIGUSR2)
		p.WaitLog("the hand-over waits")
		unblock(t, o)
		if status := p.Wait(); status != 0 {
			t.Errorf("exit status %d", status)
		}
		audit(t, o)
	})
	t.Run("a stalled log holds up neither the flow nor a stop", func(t *testing.T) {
		t.Parallel()
		unread, log, err := os.Pipe()
		if err != nil {
			t.Fatal(err)
		}
		defer unread.Close() //nolint:errcheck // It is never read.
		_ = log.SetWriteDeadline(time.Now().Add(50 * time.Millisecond))
		_, _ = log.Write(make([]byte, 1<<20)) // It ends with the pipe full.

		port, dir := harness.FreePort(t), t.TempDir()
		agent := exec.CommandContext(t.Context(), binary)
		agent.Dir = dir
		agent.Env = []string{"HOME=" + dir, "PORT=" + strconv.Itoa(port)}
		agent.Stderr = log
		if err := agent.Start(); err != nil {
			t.Fatal(err)
		}
		defer time.AfterFunc(agenttest.Patience, func() { _ = agent.Process.Kill() }).Stop()
		send(t, harness.Dial(t, port), events)
		harness.WaitLines(t, filepath.Join(dir, "out"), events)
		_ = agent.Process.Signal(syscall.SIGTERM) // Wait tells what came of it.
		if err := agent.Wait(); err != nil {
			t.Error(err)
		}
	})
}

func TestVersion1OfTheStateFolderOpensAndThenFollowsAnEdit(t *testing.T) {
	t.Parallel()
	fixture, dir := filepath.Join(harness.Root(), "test", "fixtures", "state", "v1"), t.TempDir()
	config, err := os.ReadFile(fixture + ".properties")
	if err == nil {
		err = os.CopyFS(filepath.Join(dir, ".flumec"), os.DirFS(fixture))
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{string(config), strings.Replace(string(config), "spoolDir = in", "spoolDir = inbox", 1)} {
		binary := harness.Build(t, text)
		for _, when := range []string{"before", "after"} {
			listing := harness.Start(t, binary, harness.Options{Dir: dir, Env: []string{"HOME=" + dir}, Args: []string{"channel", "rejected"}})
			if listing.Wait() != 0 || strings.Count(listing.Log(), `"body":"no time"`) != 1 || strings.Contains(listing.Log(), "left over") {
				t.Fatalf("%s a run, the event is not listed", when)
			}
			harness.StartAgent(t, binary, harness.Options{Dir: dir}).Stop()
		}
	}
}
