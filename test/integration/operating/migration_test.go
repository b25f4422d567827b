//go:build integration && unix

// Package operating_test follows the guides for operators, with real servers.
package operating_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

// guide returns the properties of docs/guides/migrate.md, with dir in place of /var.
func guide(t *testing.T, dir string) (production, rehearsal string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "guides", "migrate.md"))
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)```properties\n(.*?)```").FindAllStringSubmatch(strings.ReplaceAll(string(text), "/var/", dir+"/"), 2)
	return blocks[0][1], blocks[1][1]
}

func TestMigrationGuideUnderLoad(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	production, rehearsal := guide(t, dir)
	// Flume's sink is slowed, so that it leaves a backlog.
	production += "a1.sinks.k1.sink.batchSize = 20\na1.sources.r1.maxBackoffSleep = 50\n"
	out, options := filepath.Join(dir, "archive"), harness.Options{Dir: dir}
	if err := os.Mkdir(out, 0o777); err != nil {
		t.Fatal(err)
	}
	ledger := harness.StartLedger(t, filepath.Join(dir, "log", "app", "app.log"), 1000)
	waitFor := func(folder string, id int) {
		t.Helper()
		agenttest.Eventually(t, "id "+strconv.Itoa(id)+" in "+folder, func() bool {
			return slices.Contains(harness.ReadLines(t, folder), strconv.Itoa(id))
		})
	}
	stop := func(p *harness.Process) {
		t.Helper()
		if status := p.Stop(); status != 0 {
			t.Fatalf("exit status %d", status)
		}
	}
	flume := harness.StartFlume(t, production, options)
	agent, rehearser := harness.Build(t, production), harness.Build(t, production+rehearsal)
	waitFor(out, 0)

	// Rehearse.
	rehearsed := filepath.Join(dir, "tmp", "rehearsal", "archive")
	p := harness.StartAgent(t, rehearser, harness.Options{Dir: dir, Args: []string{"--state-dir", filepath.Join(dir, "tmp", "rehearsal", "state")}})
	n := ledger.Burst(1)
	ours, theirs := harness.WaitLines(t, rehearsed, n), harness.WaitLines(t, out, n)
	if stop(p); !slices.Equal(ours[:n], theirs[:n]) {
		t.Fatal("the rehearsal's output is not Flume's")
	}

	// Switch.
	waitFor(out, ledger.Burst(30_000)-29_000)
	flume.Stop()
	if status := harness.Start(t, agent, harness.Options{Dir: dir, Env: []string{"HOME=" + dir}, Args: []string{"--check"}}).Wait(); status != 0 {
		t.Fatalf("--check has exit status %d", status)
	}
	before, switched := len(harness.ReadLines(t, out)), ledger.Burst(0)
	p = harness.StartAgent(t, agent, options)
	waitFor(out, ledger.Burst(30_000)-29_000)

	// Go back.
	stop(p)
	p = harness.Start(t, agent, harness.Options{Dir: dir, Env: []string{"HOME=" + dir}, Args: []string{"--drain"}})
	if status := p.Wait(); status != 0 {
		t.Fatalf("--drain has exit status %d", status)
	}
	files := regexp.MustCompile(`its files can be deleted.* files="(.*)"`).FindStringSubmatch(p.Log())
	if files == nil {
		t.Fatal("the log does not name Flume's files")
	}
	for file := range strings.FieldsSeq(files[1]) {
		if err := os.RemoveAll(file); err != nil {
			t.Fatal(err)
		}
	}
	during := len(harness.ReadLines(t, out)) - before
	flume = harness.StartFlume(t, production, options)
	waitFor(out, ledger.Burst(1))
	n = ledger.Stop()
	waitFor(out, n-1)
	flume.Stop()

	lines := harness.ReadLines(t, out)
	lost, repeated := harness.Audit(lines, n)
	t.Logf("%d ids, %d of them through flumec: %d lost, %d repeated", n, during, lost, repeated)
	// When it stops, Flume may repeat a batch of its source and one of its sink.
	if lost > 0 || repeated > 1000+20 {
		t.Error("the ledger does not balance")
	}
	var later []string
	for _, line := range lines {
		if id, _ := strconv.Atoi(line); id >= switched {
			later = append(later, line)
		}
	}
	if _, repeated := harness.Audit(later, n); repeated > 0 {
		t.Errorf("%d ids that came after Flume's stop were repeated", repeated)
	}
}
