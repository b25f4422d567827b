//go:build unix

package e2e_test

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

// startFlumec runs a command in dir, which is also its home and holds its cache of agents.
func startFlumec(t *testing.T, dir string, command ...string) *harness.Process {
	t.Helper()
	names := []string{"GOCACHE", "GOMODCACHE", "GOENV"}
	values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"HOME=" + dir, "XDG_CACHE_HOME=" + dir}
	for i, value := range strings.Split(string(values), "\n")[:len(names)] {
		env = append(env, names[i]+"="+value)
	}
	return harness.Start(t, command[0], harness.Options{Dir: dir, Env: env, Args: command[1:]})
}

func waitCount(t *testing.T, p *harness.Process, text string, n int) {
	t.Helper()
	agenttest.Eventually(t, fmt.Sprintf("%q %d times", text, n), func() bool { return strings.Count(p.Log(), text) >= n })
}

const reloaded = `
a1.sources = log net
a1.channels = c d
a1.sinks = k l
a1.sources.log.type = TAILDIR
a1.sources.log.filegroups = g
a1.sources.log.filegroups.g = ./ids
a1.sources.log.positionFile = positions.json
a1.sources.log.maxBackoffSleep = 20
a1.sources.log.channels = c
a1.sources.net.type = netcat
a1.sources.net.bind = 127.0.0.1
a1.sources.net.port = ${sys:port}
a1.sources.net.channels = d
a1.channels.c.type = memory
a1.channels.d.type = memory
a1.sinks.k.type = file_roll
a1.sinks.k.channel = c
a1.sinks.l.type = file_roll
a1.sinks.l.sink.directory = held
a1.sinks.l.channel = d
a1.sinks.k.sink.directory = `

func TestReloadLosesAndRepeatsNothing(t *testing.T) {
	t.Parallel()
	dir, port := t.TempDir(), harness.FreePort(t)
	at := func(name string) string { return filepath.Join(dir, name) }
	edit := func(text string) { harness.WriteFile(t, at("a.properties"), text) }
	ledger := harness.StartLedger(t, at("ids"), 10_000)
	edit(reloaded + "out/1")
	p := startFlumec(t, dir, filepath.Join(binDir, "flumec"), "run", "--watch", "a.properties", fmt.Sprint("-Dport=", port))
	harness.WaitLines(t, at("out/1"), 1)

	edit(reloaded + "out/1\na1.sinks.k.channel = none")
	waitCount(t, p, "the old agent runs on", 1)
	p.WaitLog(`error: sink "k" reads from channel "none"`)

	edit("# A comment.\n" + reloaded + "out/1")
	p.WaitLog("the edit changes nothing")

	// With a file in the place of its folder, a sink cannot deliver the line in memory.
	if err := os.RemoveAll(at("held")); err != nil {
		t.Fatal(err)
	}
	harness.WriteFile(t, at("held"), "")
	conn := harness.Dial(t, port)
	fmt.Fprintln(conn, "only in memory")
	if answer, err := bufio.NewReader(conn).ReadString('\n'); answer != "OK\n" {
		t.Fatalf("netcat answered %q, %v", answer, err)
	}
	edit(reloaded + "out/2")
	p.WaitLog("waiting for its events to be delivered")
	if n := strings.Count(p.Log(), "INFO started"); n != 1 {
		t.Fatalf("%d agents have started, and the first still holds an event", n)
	}
	if err := os.Remove(at("held")); err != nil {
		t.Fatal(err)
	}
	harness.WaitLines(t, at("out/2"), 1)
	if held := harness.ReadLines(t, at("held")); !slices.Equal(held, []string{"only in memory"}) {
		t.Errorf("the line in memory became %q", held)
	}

	edit(reloaded + "${env:FLUMEC_UNSET}")
	p.WaitLog("the new agent cannot take over")
	waitCount(t, p, "the old agent runs on", 2)

	if err := os.Remove(at("a.properties")); err != nil {
		t.Fatal(err)
	}
	waitCount(t, p, "the old agent runs on", 3)

	n := ledger.Stop()
	harness.WaitLines(t, at("out"), n)
	if status := p.Stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	if lost, repeated := harness.Audit(harness.ReadLines(t, at("out")), n); lost+repeated > 0 {
		t.Errorf("of %d ids, %d were lost and %d repeated", n, lost, repeated)
	}
}

func TestAgentStandsInForFlumeNG(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	harness.WriteFile(t, filepath.Join(dir, "conf", "flume-env.sh"), `export PLACE=out; JAVA_OPTS="-Xmx1g -Da=script -Db=script"`)
	var down atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "ann" || password != "-Xhunter" || down.Load() {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `a1.sources = r
			a1.channels = c
			a1.sinks = k
			a1.sources.r.type = seq
			a1.sources.r.totalEvents = 3
			a1.sources.r.channels = c
			a1.channels.c.type = memory
			a1.sinks.k.type = file_roll
			a1.sinks.k.sink.directory = ${env:PLACE}/${sys:a}-${sys:b}
			a1.sinks.k.channel = c`)
	}))
	defer server.Close()
	command := []string{
		filepath.Join(binDir, "flumec"), "agent", "--conf", "conf", "-name", "a1", "-u", server.URL + "/a?key=hunter",
		"-user", "ann", "-pwd", "-Xhunter", "-i", "1", "-b", "backup", "-Xms1g",
	}

	p := startFlumec(t, dir, slices.Concat([]string{"nohup"}, command, []string{"-Db=flag"})...)
	harness.WaitLines(t, filepath.Join(dir, "out", "script-flag"), 3)
	p.Signal(syscall.SIGHUP)
	down.Store(true)
	p.WaitLog("/a: the server says 401 Unauthorized")
	if log := p.Log(); strings.Contains(log, "hunter") || strings.Contains(log, "stopping") {
		t.Error("the log has a secret, or the agent stopped under nohup")
	}
	if status := p.Stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}

	p = startFlumec(t, dir, slices.Concat(command, []string{"-Db=copy", "--no-reload-conf"})...)
	harness.WaitLines(t, filepath.Join(dir, "out", "script-copy"), 3)
	p.Stop()

	p = startFlumec(t, dir, slices.Concat(command, []string{"--", "--log-format=xml"})...)
	if status := p.Wait(); status != 2 {
		t.Errorf("exit status %d, want the agent's 2", status)
	}
}
