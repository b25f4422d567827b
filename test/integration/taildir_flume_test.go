//go:build integration

package integration

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

// fileSourceFlow is all of an agent but its source's own keys.
const fileSourceFlow = `
a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.channels.c1.capacity = 1000
a1.sinks.k1.type = file_roll
a1.sinks.k1.channel = c1
a1.sinks.k1.sink.directory = out
a1.sinks.k1.sink.rollInterval = 0
`

const withHeaders = "a1.sinks.k1.sink.serializer = header_and_text\n"

// runForLines runs an agent or Flume in dir until it has written n lines, stops
// it, and returns all that it wrote.
func runForLines(t *testing.T, dir string, n int, start func(harness.Options) *harness.Process) []string {
	t.Helper()
	out := filepath.Join(dir, "out")
	if err := os.RemoveAll(out); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(out, 0o700); err != nil {
		t.Fatal(err)
	}
	p := start(harness.Options{Dir: dir})
	harness.WaitLines(t, out, n)
	p.Stop()
	return harness.SortHeaders(harness.ReadLines(t, out))
}

func appendToLog(t *testing.T, path, text string) {
	t.Helper()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err == nil {
		_, err = f.WriteString(text)
	}
	if err != nil || f.Close() != nil {
		t.Fatalf("appending to %s: %v", path, err)
	}
}

func TestTaildirTakesTurnsWithFlume(t *testing.T) {
	t.Parallel()
	const config = fileSourceFlow + withHeaders + `
a1.sources.r1.type = TAILDIR
a1.sources.r1.positionFile = state/position.json
a1.sources.r1.filegroups = g
a1.sources.r1.filegroups.g = ./logs//.*\\.log
a1.sources.r1.headers.g.app = web
a1.sources.r1.fileHeader = true
a1.sources.r1.byteOffsetHeader = true
`
	binary := harness.Build(t, config)
	ours := func(o harness.Options) *harness.Process { return harness.StartAgent(t, binary, o) }
	flume := func(o harness.Options) *harness.Process { return harness.StartFlume(t, config, o) }
	dir := t.TempDir()
	log := filepath.Join(dir, "logs", "a=b&c.log")
	harness.WriteFile(t, log, "€one\r\n\nt\rwo\r\r\n\x00\xff\xfe\n日本語\nha")

	got := runForLines(t, dir, 5, ours)
	if err := os.Remove(filepath.Join(dir, "state", "position.json")); err != nil {
		t.Fatal(err)
	}
	if want := runForLines(t, dir, 5, flume); !slices.Equal(got, want) {
		t.Fatalf("got %q, and Flume %q", got, want)
	}

	for _, turn := range []struct {
		start        func(harness.Options) *harness.Process
		text, offset string
		body         string
	}{{ours, "lf\n", "30", "half"}, {flume, "by Flume\n", "35", "by Flume"}, {ours, "by us\n", "44", "by us"}} {
		appendToLog(t, log, turn.text)
		want := "{app=web, byteoffset=" + turn.offset + ", file=" + dir + "/./logs/a=b&c.log} " + turn.body
		if got := runForLines(t, dir, 1, turn.start); !slices.Equal(got, []string{want}) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}
