//go:build unix

package e2e_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

func TestTheLogFollowsEachFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	binary := harness.Build(t, `
a1.sources = tail spool
a1.channels = c d
a1.sinks = roll hdfs
a1.sources.tail.type = TAILDIR
a1.sources.tail.filegroups = g
a1.sources.tail.filegroups.g = ./logs/app
a1.sources.tail.positionFile = positions.json
a1.sources.tail.idleTimeout = 100
a1.sources.tail.maxBackoffSleep = 20
a1.sources.tail.channels = c
a1.sources.spool.type = spooldir
a1.sources.spool.spoolDir = spool
a1.sources.spool.channels = d
a1.channels.c.type = memory
a1.channels.d.type = memory
a1.sinks.roll.type = file_roll
a1.sinks.roll.sink.directory = rolled
a1.sinks.roll.channel = c
a1.sinks.hdfs.type = hdfs
a1.sinks.hdfs.hdfs.path = file://${sys:dir}/stored
a1.sinks.hdfs.channel = d
`)
	app := filepath.Join(dir, "logs", "app")
	harness.WriteFile(t, app, "one\n")
	harness.WriteFile(t, filepath.Join(dir, "spool", "batch"), "two\n")
	p := harness.StartAgent(t, binary, harness.Options{Dir: dir, Args: []string{"-Ddir=" + dir}})
	expect := func(pattern string) {
		t.Helper()
		line := regexp.MustCompile("INFO " + pattern)
		agenttest.Eventually(t, pattern, func() bool { return line.MatchString(p.Log()) })
		if n := len(line.FindAllString(p.Log(), -1)); n != 1 {
			t.Errorf("%d lines match %s", n, pattern)
		}
	}
	expect(`reading a file source=tail file=\S+/app position=0`)
	expect(`reading a file source=spool file=\S+/batch position=0`)
	expect(`finished a file source=spool file=\S+/batch bytes=4`)
	harness.WaitLines(t, filepath.Join(dir, "rolled"), 1)
	if err := os.Remove(app); err != nil {
		t.Fatal(err)
	}
	expect(`a file was rotated or removed source=tail file=\S+/app`)
	expect(`finished a file source=tail file=\S+/app bytes=4`)
	p.Stop()
	expect(`closed a file sink=roll file=\S*rolled/\d+-1 bytes=4`)
	expect(`closed a file sink=hdfs file=\S+/stored/FlumeData\.\d+\n`)
}
