//go:build integration && unix

package operating_test

import (
	"fmt"
	"io"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/flumec/flumec/internal/harness"
)

// run runs a command in dir, and returns its output. Leading words with = are variables.
func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "env", command...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

func buildFlumec(t *testing.T) string {
	t.Helper()
	flumec := filepath.Join(t.TempDir(), "flumec")
	run(t, harness.Root(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", flumec, "./cmd/flumec")
	return flumec
}

const counting = `a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = seq
a1.sources.r.totalEvents = 3
a1.sources.r.channels = c
a1.channels.c.type = memory
a1.sinks.k.type = file_roll
a1.sinks.k.channel = c
a1.sinks.k.sink.directory = `

func TestAgentFollowsZooKeeper(t *testing.T) {
	t.Parallel()
	dir, port := t.TempDir(), harness.FreePort(t)
	harness.StartZooKeeper(t, port)
	flumec := buildFlumec(t)
	address := fmt.Sprint("127.0.0.1:", port)
	conn, _, err := zk.Connect([]string{address}, time.Minute, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	for _, node := range []string{"/root", "/root/flume", "/root/flume/a1"} {
		if _, err := conn.Create(node, []byte(counting+"first"), 0, zk.WorldACL(zk.PermAll)); err != nil {
			t.Fatal(err)
		}
	}
	start := func(name string) *harness.Process {
		return harness.Start(t, flumec, harness.Options{
			Dir: dir, Env: []string{"XDG_CACHE_HOME=" + dir, "GOCACHE=" + run(t, dir, "go", "env", "GOCACHE")},
			// Only the watch can bring an edit in time.
			Args: []string{"agent", "-n", name, "-z", address + "/root", "-i", "3600", "--", "--state-dir", dir},
		})
	}
	set := func(text string) {
		if _, err := conn.Set("/root/flume/a1", []byte(text), -1); err != nil {
			t.Fatal(err)
		}
	}

	p := start("a1")
	harness.WaitLines(t, filepath.Join(dir, "first"), 3)
	set(counting)
	p.WaitLog("zookeeper:/root/flume/a1:")
	p.WaitLog("the old agent runs on")
	set(counting + "second")
	harness.WaitLines(t, filepath.Join(dir, "second"), 3)
	if status := p.Stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}

	if p = start("a2"); p.Wait() != 1 || !strings.Contains(p.Log(), "node /root/flume/a2 of ZooKeeper") {
		t.Error("a missing node is not reported")
	}
}
