//go:build integration

package jdbc

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

func send(t *testing.T, port int, line string) {
	t.Helper()
	conn := harness.Dial(t, port)
	fmt.Fprintln(conn, line)
	if reply, err := bufio.NewReader(conn).ReadString('\n'); reply != "OK\n" {
		t.Fatalf("got %q, %v", reply, err)
	}
}

func TestBacklogIsRefusedAndEventsSurviveAKill(t *testing.T) {
	home, port := t.TempDir(), harness.FreePort(t)
	config := fmt.Sprintf(`a1.sources = r
a1.channels = c d
a1.sources.r.type = netcat
a1.sources.r.bind = 127.0.0.1
a1.sources.r.port = %d
a1.sources.r.channels = c d
a1.channels.c.type = jdbc
a1.channels.d.type = jdbc
`, port)
	flume := harness.StartFlume(t, config, harness.Options{Dir: home, Args: []string{"-XX:TieredStopAtLevel=1", "-Dderby.system.durability=test"}})
	flume.WaitLog("Channel initialized")
	send(t, port, "in Derby")
	flume.Kill()

	filling := harness.Build(t, config)
	refused := harness.Start(t, filling, harness.Options{Dir: home, Env: []string{"HOME=" + home}})
	derby := filepath.Join(home, ".flume", "jdbc-channel", "db")
	if refused.Wait() != 1 || !strings.Contains(refused.Log(), derby+" is Flume's Derby database") {
		t.Fatal("the agent did not refuse")
	}
	if err := os.Rename(derby, derby+".old"); err != nil {
		t.Fatal(err)
	}
	agent := harness.StartAgent(t, filling, harness.Options{Dir: home})
	send(t, port, "kept")
	agent.Kill()

	harness.StartAgent(t, harness.Build(t, config+`a1.sinks = k
a1.sinks.k.type = file_roll
a1.sinks.k.sink.directory = out
a1.sinks.k.channel = d
`), harness.Options{Dir: home})
	if got := harness.WaitLines(t, filepath.Join(home, "out"), 1); !slices.Equal(got, []string{"kept"}) {
		t.Errorf("got %q", got)
	}
}
