//go:build unix

package crash

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

// logToFiles has two channels, so that a kill may find one ahead of the other.
const logToFiles = `
a1.sources = r1
a1.channels = c1 c2
a1.sinks = k1 k2
a1.sources.r1.type = TAILDIR
a1.sources.r1.filegroups = app
a1.sources.r1.filegroups.app = ${sys:user.dir}/in/app.log
a1.sources.r1.positionFile = position.json
a1.sources.r1.channels = c1 c2
a1.channels.c1.type = file
a1.channels.c1.checkpointDir = checkpoint1
a1.channels.c1.dataDirs = data1
a1.channels.c2.type = file
a1.channels.c2.checkpointDir = checkpoint2
a1.channels.c2.dataDirs = data2
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = rolled
a1.sinks.k1.channel = c1
a1.sinks.k2.type = hdfs
a1.sinks.k2.hdfs.path = file://${sys:user.dir}/renamed
a1.sinks.k2.hdfs.fileType = DataStream
a1.sinks.k2.hdfs.rollCount = 3000
a1.sinks.k2.hdfs.rollSize = 0
a1.sinks.k2.channel = c2
`

func TestALogReachesFilesOnceThroughKills(t *testing.T) {
	const lives, linesPerLife = 12, 10_000
	agent, dir := harness.Build(t, logToFiles), t.TempDir()
	random := rand.New(rand.NewPCG(5, 5))
	log := filepath.Join(dir, "in", "app.log")
	harness.WriteFile(t, log, "")
	var want []string
	for range lives {
		for range linesPerLife {
			want = append(want, fmt.Sprintf("line %07d", len(want)))
		}
		appendLines(t, log, want[len(want)-linesPerLife:])
		p := harness.StartAgent(t, agent, harness.Options{Dir: dir})
		time.Sleep(time.Duration(random.IntN(60)) * time.Millisecond)
		p.Kill()
	}

	// Once this last line is in a file, the channels have had all.
	want = append(want, "the end")
	appendLines(t, log, want[len(want)-1:])
	p := harness.StartAgent(t, agent, harness.Options{Dir: dir})
	outputs := []string{filepath.Join(dir, "rolled"), filepath.Join(dir, "renamed")}
	for _, out := range outputs {
		agenttest.Eventually(t, "the last line", func() bool { return hasLine(out, "the end") })
	}
	if status := p.Stop(); status != 0 {
		t.Fatalf("the agent exited with %d", status)
	}
	for _, out := range outputs {
		got := slices.Sorted(slices.Values(harness.ReadLines(t, out)))
		if !slices.Equal(got, want) {
			t.Errorf("%s has %d lines, of which %d differ; want %d", out, len(got), len(slices.Compact(got)), len(want))
		}
		if inUse, _ := filepath.Glob(out + "/*.tmp"); inUse != nil {
			t.Errorf("%q are still in use", inUse)
		}
	}
}

func appendLines(t *testing.T, path string, lines []string) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		t.Fatal(err)
	}
}

func hasLine(dir, line string) bool {
	paths, _ := filepath.Glob(dir + "/*")
	return slices.ContainsFunc(paths, func(path string) bool {
		data, _ := os.ReadFile(path) // It may have been renamed.
		return strings.Contains(string(data), line+"\n")
	})
}
