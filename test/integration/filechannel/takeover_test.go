//go:build integration

package filechannel

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

const plain = `
a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = netcat
a1.sources.r1.bind = 127.0.0.1
a1.sources.r1.port = ${env:PORT}
a1.sources.r1.channels = c1
a1.channels.c1.type = file
a1.channels.c1.capacity = 10000
a1.channels.c1.checkpointDir = checkpoint
a1.channels.c1.dataDirs = data1,data2
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = ${env:OUT}
a1.sinks.k1.channel = c1
`

const encryption = `
a1.channels.c1.encryption.activeKey = key-0
a1.channels.c1.encryption.cipherProvider = AESCTRNOPADDING
a1.channels.c1.encryption.keyProvider = JCEKSFILE
a1.channels.c1.encryption.keyProvider.keyStoreFile = ${env:KEYS}/secrets.jceks
a1.channels.c1.encryption.keyProvider.keyStorePasswordFile = ${env:KEYS}/store-password.txt
a1.channels.c1.encryption.keyProvider.keys = key-0
`

// down is a folder that no sink can write to.
const down = "/dev/null/out"

// site is one set of folders, and the lines that were acknowledged there.
type site struct {
	*testing.T
	dir  string
	port int
	sent []string
}

func (s *site) options(out string, args ...string) harness.Options {
	return harness.Options{Dir: s.dir, Args: args, Env: []string{
		fmt.Sprint("PORT=", s.port), "OUT=" + out, "KEYS=" + harness.Root() + "/test/fixtures/keystore",
	}}
}

func (s *site) send(n int) {
	conn := harness.Dial(s, s.port)
	replies := bufio.NewScanner(conn)
	for range n {
		line := fmt.Sprint("line ", len(s.sent))
		if fmt.Fprintln(conn, line); !replies.Scan() || replies.Text() != "OK" {
			s.Fatalf("reply %q, %v", replies.Text(), replies.Err())
		}
		s.sent = append(s.sent, line)
	}
	_ = conn.Close()
}

// drain runs the agent until it is empty, and deletes the files that it names.
func (s *site) drain(agent string) {
	p := harness.Start(s, agent, s.options("out", "--drain"))
	status := p.Wait()
	named := regexp.MustCompile(`can be deleted.* files="([^"]+)"`).FindStringSubmatch(p.Log())
	if status != 0 || named == nil {
		s.Fatalf("--drain exited %d, and named %q", status, named)
	}
	for file := range strings.FieldsSeq(named[1]) {
		if err := os.Remove(file); err != nil {
			s.Fatal(err)
		}
	}
}

// throughFlume sends n lines through a Flume, and stops it once it has committed
// their takes. Lines in its output are too early a sign: a stop interrupts the commit.
func (s *site) throughFlume(config string, n int) {
	port := harness.FreePort(s)
	flume := harness.StartFlume(s, config, s.options("out", "-Dflume.monitoring.type=http", fmt.Sprint("-Dflume.monitoring.port=", port)))
	s.send(n)
	agenttest.Eventually(s, "Flume to commit its takes", func() bool {
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/metrics", port))
		if err != nil {
			return false
		}
		defer func() { _ = response.Body.Close() }()
		var metrics map[string]map[string]string
		return json.NewDecoder(response.Body).Decode(&metrics) == nil && metrics["CHANNEL.c1"]["EventTakeSuccessCount"] == fmt.Sprint(n)
	})
	flume.Stop()
}

func TestFlumeFlumecFlumeFlumec(t *testing.T) {
	for name, config := range map[string]string{"plain": plain, "encrypted": plain + encryption} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			agent, s := harness.Build(t, config), &site{T: t, dir: t.TempDir(), port: harness.FreePort(t)}

			flume := harness.StartFlume(t, config, s.options(down))
			s.send(200)
			beside := harness.Start(t, agent, s.options("out"))
			if beside.Wait() != 1 || !strings.Contains(beside.Log(), "probably a Flume") {
				t.Error("an agent started beside Flume")
			}
			dump := harness.Start(t, agent, s.options("out", "channel", "dump"))
			if dump.Wait() != 0 || strings.Count(dump.Log(), `"body":"line `) != 200 {
				t.Error("dump does not show Flume's events")
			}
			flume.Stop()

			ours := harness.StartAgent(t, agent, s.options(down))
			s.send(50)
			ours.Kill()
			ours = harness.StartAgent(t, agent, s.options("out"))
			harness.WaitLines(t, s.dir+"/out", len(s.sent))
			ours.Stop()
			ours = harness.StartAgent(t, agent, s.options(down))
			s.send(50)
			ours.Stop()
			s.drain(agent)

			s.throughFlume(config, 100)
			flume = harness.StartFlume(t, config, s.options(down))
			s.send(100)
			flume.Kill()
			s.drain(agent)

			if got := harness.ReadLines(t, s.dir+"/out"); !slices.Equal(got, s.sent) {
				t.Errorf("got %d lines, want %d:\n%q", len(got), len(s.sent), got)
			}
		})
	}
}

// A stop in mid-delivery leaves Flume a transaction with no end, and often logs with no meta file.
func TestBacklogOfAnInterruptedFlumeIsWhatFlumeReplays(t *testing.T) {
	t.Parallel()
	const config = plain + encryption
	agent, s := harness.Build(t, config), &site{T: t, dir: t.TempDir(), port: harness.FreePort(t)}
	flume := harness.StartFlume(t, config, s.options(down))
	s.send(2000)
	flume.Stop()
	first, again := t.TempDir(), t.TempDir()
	flume = harness.StartFlume(t, config, s.options(first))
	harness.WaitLines(t, first, 200)
	flume.Stop()

	twin := &site{T: t, dir: t.TempDir(), port: s.port}
	if err := os.CopyFS(twin.dir, os.DirFS(s.dir)); err != nil {
		t.Fatal(err)
	}
	twin.drain(agent)
	got := harness.ReadLines(t, twin.dir+"/out")

	harness.StartFlume(t, config, s.options(again))
	s.send(1) // It follows the backlog.
	var want []string
	agenttest.Eventually(t, "the end of Flume's backlog", func() bool {
		want = harness.ReadLines(t, again)
		return slices.Contains(want, s.sent[len(s.sent)-1])
	})
	if want = want[:len(want)-1]; !slices.Equal(got, want) {
		t.Errorf("got %d lines, and Flume %d:\n%q", len(got), len(want), got)
	}
}
