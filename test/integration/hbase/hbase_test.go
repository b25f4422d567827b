//go:build integration && slow

package hbase

import (
	"bufio"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

// shell is a running testdata/Client.java.
type shell struct {
	in  io.Writer
	out *bufio.Scanner
}

func startShell(t *testing.T, classpath string) *shell {
	cmd := exec.CommandContext(t.Context(), "java", "-Xmx200m", "-XX:TieredStopAtLevel=1", "-cp", classpath, "testdata/Client.java")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return &shell{in, bufio.NewScanner(out)}
}

// ask repeats a command until it works and, if want is given, answers so.
func (s *shell) ask(t *testing.T, command string, want ...string) (lines []string) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(500 * time.Millisecond) {
		fmt.Fprintln(s.in, command)
		for lines = nil; s.out.Scan() && s.out.Text() != "done" && !strings.HasPrefix(s.out.Text(), "failed"); {
			lines = append(lines, s.out.Text())
		}
		if s.out.Text() == "done" && (want == nil || slices.Equal(lines, want)) {
			return lines
		}
	}
	t.Fatalf("%s: got %q, then %s; want %q", command, lines, s.out.Text(), want)
	return nil
}

func config(source string, keys ...string) string {
	return `a1.sources = r
a1.channels = c
a1.sinks = k
a1.channels.c.type = memory
a1.channels.c.capacity = 100000
a1.sinks.k.type = hbase2
a1.sinks.k.channel = c
a1.sinks.k.columnFamily = f
a1.sources.r.channels = c
a1.sources.r.` + strings.ReplaceAll(source, ";", "\na1.sources.r.") + "\na1.sinks.k." + strings.Join(keys, "\na1.sinks.k.")
}

func netcat(port int) string {
	return fmt.Sprintf("type = netcat;bind = 127.0.0.1;port = %d;max-line-length = 10000;ack-every-event = false", port)
}

func TestHBase(t *testing.T) {
	jars, err := exec.Command(harness.Script("jars"), "hbase").Output()
	if err != nil {
		t.Fatal(err)
	}
	dir, zookeeper, port := t.TempDir(), harness.FreePort(t), harness.FreePort(t)
	conf := filepath.Join(dir, "conf")
	classpath := conf + ":" + strings.TrimSpace(string(jars)) + "/*"
	site := harness.Options{Env: []string{"HBASE_CONF_DIR=" + conf, "FLUME_CLASSPATH=" + classpath}}
	quorum := fmt.Sprintf("zookeeperQuorum = 127.0.0.1:%d, 127.0.0.1:%d", harness.FreePort(t), zookeeper)

	// This agent is up before HBase and its table are.
	simple := harness.Build(t, config(netcat(port), "table = simple", quorum, "serializer.suffix = timestamp"))
	agent := harness.StartAgent(t, simple, harness.Options{})
	conn := harness.Dial(t, port)
	fmt.Fprint(conn, strings.Repeat("early\n", 500)+strings.Repeat("x", 5000)+"\n"+strings.Repeat("early\n", 500))
	agent.WaitLog("failing, will retry")
	harness.Start(t, harness.Script("hbase"), harness.Options{Args: []string{
		dir, fmt.Sprint(zookeeper), fmt.Sprint(harness.FreePort(t)), fmt.Sprint(harness.FreePort(t)), "hbase.server.keyvalue.maxsize=4000",
	}})
	_ = harness.Dial(t, zookeeper).Close()
	hbase := startShell(t, classpath)

	t.Run("outages heal, and a refused row goes aside alone", func(t *testing.T) {
		hbase.ask(t, "create simple e")
		hbase.ask(t, "create simple2 e")
		hbase.ask(t, "counter simple", "1000")
		agent.WaitLog("exceeds limit")

		hbase.ask(t, "split simple default2")
		hbase.ask(t, "regions simple", "3")
		fmt.Fprint(conn, strings.Repeat("split\n", 100))
		hbase.ask(t, "counter simple", "1100")

		hbase.ask(t, "disable simple")
		fmt.Fprint(conn, strings.Repeat("disabled\n", 10))
		hbase.ask(t, "enable simple")
		hbase.ask(t, "counter simple", "1110")
		rows := strings.Join(hbase.ask(t, "scan simple"), "\n")
		for body, want := range map[string]int{"early": 1000, "split": 100, "disabled": 10} {
			if got := strings.Count(rows, " pCol="+body); got != want {
				t.Errorf("%d rows of %q, want %d", got, body, want)
			}
		}
	})

	t.Run("check", func(t *testing.T) {
		binary := harness.Build(t, config("type = seq", "table = ${env:T}", "columnFamily = ${env:F}", quorum))
		for _, c := range [][3]string{{"simple", "f", "ok      sink k"}, {"simpl", "f", "has no table"}, {"simple", "g", "NoSuchColumnFamily"}} {
			check := harness.Start(t, binary, harness.Options{Args: []string{"--check"}, Env: []string{"T=" + c[0], "F=" + c[1]}})
			if check.Wait(); !strings.Contains(check.Log(), c[2]) {
				t.Errorf("--check did not say %q", c[2])
			}
		}
	})

	// both runs an agent and then Flume, each on a table of its own, until the table is complete.
	both := func(t *testing.T, name, source string, keys []string, complete func(table string, p *harness.Process)) {
		for i, table := range []string{name + "_ours", name + "_flume"} {
			hbase.ask(t, "create "+table+" default8 m")
			var p *harness.Process
			if text := config(source, append(keys, "table = "+table)...); i == 0 {
				p = harness.StartAgent(t, harness.Build(t, text), site)
			} else {
				p = harness.StartFlume(t, text, site)
			}
			complete(table, p)
			p.Kill()
		}
	}

	t.Run("regex rows are Flume's", func(t *testing.T) {
		port := harness.FreePort(t)
		both(t, "regex", netcat(port)+";interceptors = i;interceptors.i.type = static", []string{
			"serializer = org.apache.flume.sink.hbase2.RegexHBase2EventSerializer", `serializer.regex = id=(\\w+),(\\d*),(.*)`,
			"serializer.colNames = ROW_KEY,n, rest", "serializer.rowKeyIndex = 0", "serializer.regexIgnoreCase = true", "serializer.depositHeaders = true",
		}, func(table string, _ *harness.Process) {
			fmt.Fprint(harness.Dial(t, port), "id=a,1,one\nno match\nID=n,,é\rb\nid=z,3,\n")
			hbase.ask(t, "scan "+table, `a  rest=one key=value n=1`, `n  rest=\xC3\xA9\x0Db key=value n=`, `z  rest= key=value n=3`)
		})
	})

	t.Run("simple rows are counted as Flume's are", func(t *testing.T) {
		const events = 30_000
		port, lines := harness.FreePort(t), strings.Repeat(strings.Repeat("x", 99)+"\n", events)
		both(t, "many", netcat(port), []string{"coalesceIncrements = true"}, func(table string, p *harness.Process) {
			conn := harness.Dial(t, port)
			fmt.Fprint(conn, lines)
			hbase.ask(t, "counter "+table, fmt.Sprint(events))
			warm := harness.CPUTime(t, p)
			fmt.Fprint(conn, lines)
			hbase.ask(t, "counter "+table, fmt.Sprint(2*events))
			t.Logf("%s: %v of CPU for %d events, once warm", table, harness.CPUTime(t, p)-warm, events)
		})
	})
}
