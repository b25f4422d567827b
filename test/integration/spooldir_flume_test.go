//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

const spooldirFlow = `
a1.sources.r1.type = spooldir
a1.sources.r1.spoolDir = ./in/
a1.sources.r1.settleTime = 0
`

func TestSpooldirEventsEqualFlumes(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		keys   string
		files  []string
		events int
	}{
		"UTF-8": {
			"decodeErrorPolicy = REPLACE\ntrackingPolicy = tracker_dir",
			[]string{"a\r\n\nb\rc", "", "1234\n12345\n123456\néééééé\n", "a\xffb\xe2\x82c\n😀😀a😀\n"}, 13,
		},
		"GBK": {"inputCharset = GBK\ndeserializer.outputCharset = UTF-8", []string{"\xd6\xd0\xce\xc4\n" + strings.Repeat("\xd6\xd0", 7)}, 3},
	} {
		t.Run(name, func(t *testing.T) {
			config := fileSourceFlow + withHeaders + spooldirFlow
			for key := range strings.Lines("fileHeader = true\nbasenameHeader = true\ndeserializer.maxLineLength = 5\n" + c.keys) {
				config += "a1.sources.r1." + key
			}
			binary, dir := harness.Build(t, config), t.TempDir()
			run := func(start func(harness.Options) *harness.Process) []string {
				if err := os.RemoveAll(filepath.Join(dir, "in")); err != nil {
					t.Fatal(err)
				}
				for i, text := range c.files {
					harness.WriteFile(t, filepath.Join(dir, "in", fmt.Sprint(i)), text)
				}
				return runForLines(t, dir, c.events, start)
			}
			got := run(func(o harness.Options) *harness.Process { return harness.StartAgent(t, binary, o) })
			want := run(func(o harness.Options) *harness.Process { return harness.StartFlume(t, config, o) })
			if !slices.Equal(got, want) {
				t.Errorf("got %q, and Flume %q", got, want)
			}
		})
	}
}

// A bad byte stops each in the middle of a file, and the other takes over with a
// policy that lets it pass.
func TestSpooldirTakesTurnsWithFlume(t *testing.T) {
	t.Parallel()
	const strict = fileSourceFlow + spooldirFlow + "a1.sources.r1.batchSize = 1\n"
	const lenient = strict + "a1.sources.r1.decodeErrorPolicy = IGNORE\n"
	ours := func(config string) func(harness.Options) *harness.Process {
		binary := harness.Build(t, config)
		return func(o harness.Options) *harness.Process { return harness.StartAgent(t, binary, o) }
	}
	flume := func(config string) func(harness.Options) *harness.Process {
		return func(o harness.Options) *harness.Process { return harness.StartFlume(t, config, o) }
	}
	for name, turns := range map[string][2]func(harness.Options) *harness.Process{
		"from Flume": {flume(strict), ours(lenient)},
		"to Flume":   {ours(strict), flume(lenient)},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			harness.WriteFile(t, filepath.Join(dir, "in", "a"), "one\ntwo\nthr\xffee\nfour\n")
			for i, want := range [][]string{{"one", "two"}, {"three", "four"}} {
				if got := runForLines(t, dir, 2, turns[i]); !slices.Equal(got, want) {
					t.Fatalf("turn %d gave %q, want %q", i, got, want)
				}
			}
		})
	}
}

func TestSpooldirSurvivesKills(t *testing.T) {
	t.Parallel()
	surviveKills(t, spooldirFlow, func(dir string, round int, text string) {
		harness.WriteFile(t, filepath.Join(dir, fmt.Sprint(round)), text)
	})
}
