//go:build integration && slow

// Package hive tests the hive sink against a real metastore, and reads what it
// wrote with Hive's own Driver.
package hive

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
	"github.com/flumec/flumec/runtime/agenttest"
)

// hive is a metastore and a session that runs statements.
type hive struct {
	owner     *testing.T // of the processes
	dir       string
	port      int
	metastore *harness.Process
	in        io.Writer
	out       *bufio.Scanner
}

func run(t *testing.T, program string, args ...string) {
	t.Helper()
	if output, err := exec.Command(program, args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, output)
	}
}

func newHive(t *testing.T, dir string, settings ...string) *hive {
	h := &hive{owner: t, dir: dir, port: harness.FreePort(t)}
	run(t, harness.Script("hive"), append([]string{dir, "init", fmt.Sprint(h.port)}, settings...)...)
	h.start()
	return h
}

func (h *hive) start() {
	h.metastore = harness.Start(h.owner, harness.Script("hive"), harness.Options{Args: []string{h.dir, "metastore"}})
	h.metastore.WaitLog("metastore is up")
}

// connect starts the session.
func (h *hive) connect() {
	t, log := h.owner, &agenttest.Log{}
	cmd := exec.CommandContext(t.Context(), harness.Script("hive"), h.dir, "sql")
	cmd.Dir, cmd.Stderr = h.dir, log
	h.in, _ = cmd.StdinPipe() // These fail only on a command that has started.
	out, _ := cmd.StdoutPipe()
	h.out = bufio.NewScanner(out)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("output of the session:\n%s", log.String()[max(len(log.String())-5000, 0):])
		}
	})
}

// sql runs a statement, and returns its rows in order, with a bar between columns.
func (h *hive) sql(t *testing.T, statement string) (rows []string) {
	t.Helper()
	fmt.Fprintln(h.in, statement)
	for h.out.Scan() && h.out.Text() != "done" && !strings.HasPrefix(h.out.Text(), "failed: ") {
		rows = append(rows, strings.ReplaceAll(h.out.Text(), "\t", "|"))
	}
	if h.out.Text() != "done" {
		t.Fatalf("%s: %s", statement, h.out.Text())
	}
	slices.Sort(rows)
	return rows
}

// create makes a transactional table.
func (h *hive) create(t *testing.T, definition string, properties ...string) {
	t.Helper()
	definition, location, _ := strings.Cut(definition, ";")
	h.sql(t, fmt.Sprintf("create table %s stored as orc %s tblproperties(%s)", definition, location, strings.Join(append(properties, "'transactional'='true'"), ",")))
}

// await repeats a query until its rows are enough.
func (h *hive) await(t *testing.T, query string, enough func(rows []string) bool) []string {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(300 * time.Millisecond) {
		if rows := h.sql(t, query); enough(rows) {
			return rows
		} else if time.Now().After(deadline) {
			t.Fatalf("%s still gives %d rows: %q", query, len(rows), rows[:min(len(rows), 40)])
		}
	}
}

func atLeast(n int) func([]string) bool { return func(rows []string) bool { return len(rows) >= n } }

// expect waits for as many rows as are wanted, and compares them.
func (h *hive) expect(t *testing.T, query string, want ...string) {
	t.Helper()
	slices.Sort(want)
	if rows := h.await(t, query, atLeast(len(want))); !slices.Equal(rows, want) {
		t.Errorf("%s gives\n%s\nwant\n%s", query, strings.Join(rows, "\n"), strings.Join(want, "\n"))
	}
}

// config returns an agent that tails the file dir/in into a table.
func (h *hive) config(dir, table string, keys ...string) string {
	return fmt.Sprintf(`a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = TAILDIR
a1.sources.r.filegroups = f
a1.sources.r.filegroups.f = %[1]s/in
a1.sources.r.positionFile = %[1]s/position
a1.sources.r.batchSize = 1000
a1.sources.r.maxBackoffSleep = 500
a1.sources.r.channels = c
a1.channels.c.type = memory
a1.channels.c.capacity = 100000
a1.channels.c.transactionCapacity = 15000
a1.channels.c.keep-alive = 1
a1.sinks.k.type = hive
a1.sinks.k.channel = c
a1.sinks.k.hive.metastore = thrift://127.0.0.1:%d
a1.sinks.k.hive.database = default
a1.sinks.k.hive.table = %s
a1.sinks.k.%s
`, dir, h.port, table, strings.Join(keys, "\na1.sinks.k."))
}

// headers gives the first three fields of a line, between bars, as the headers a, b and timestamp.
const headers = `a1.sources.r.interceptors = i
a1.sources.r.interceptors.i.type = regex_extractor
a1.sources.r.interceptors.i.regex = ^([^|]*)[|]([^|]*)[|]([^|]*)
a1.sources.r.interceptors.i.serializers = a b t
a1.sources.r.interceptors.i.serializers.a.name = a
a1.sources.r.interceptors.i.serializers.b.name = b
a1.sources.r.interceptors.i.serializers.t.name = timestamp
`

func (h *hive) startFlume(t *testing.T, config string) *harness.Process {
	run(t, harness.Script("jars"), "flume")
	file := filepath.Join(t.TempDir(), "flume.properties")
	harness.WriteFile(t, file, config)
	return harness.Start(t, harness.Script("hive"), harness.Options{Args: []string{h.dir, "flume", file}})
}
