//go:build integration

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

// surviveKills writes numbered files under "in" and kills the agent again and
// again, first with its sink down and its channel full. No line may be missing.
func surviveKills(t *testing.T, config string, write func(dir string, round int, text string)) {
	const rounds, perRound = 8, 30000
	binary, dir := harness.Build(t, fileSourceFlow+config), t.TempDir()
	out := filepath.Join(dir, "out")
	harness.WriteFile(t, out, "a file where the sink wants a folder")
	missing := map[string]bool{}
	for round := range rounds {
		var text strings.Builder
		for i := range perRound {
			line := fmt.Sprintf("round %d line %d", round, i)
			missing[line] = true
			text.WriteString(line + "\n")
		}
		write(filepath.Join(dir, "in"), round, text.String())
		p := harness.StartAgent(t, binary, harness.Options{Dir: dir})
		if round == 0 {
			p.WaitLog("full")
		}
		time.Sleep(time.Duration(round) * 2 * time.Millisecond)
		p.Kill()
		if round == 0 {
			if err := os.Remove(out); err != nil {
				t.Fatal(err)
			}
		}
	}
	p := harness.StartAgent(t, binary, harness.Options{Dir: dir})
	agenttest.Eventually(t, "every line", func() bool {
		for _, line := range harness.ReadLines(t, out) {
			if _, written := missing[line]; !written {
				t.Fatalf("%q was never written", line)
			}
			missing[line] = false
		}
		for _, is := range missing {
			if is {
				return false
			}
		}
		return true
	})
	if status := p.Stop(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestTaildirSurvivesKills(t *testing.T) {
	t.Parallel()
	surviveKills(t, `
a1.sources.r1.type = TAILDIR
a1.sources.r1.writePosInterval = 1
a1.sources.r1.filegroups = g
a1.sources.r1.filegroups.g = in/a.log.*
`, func(dir string, round int, text string) {
		log := filepath.Join(dir, "a.log")
		if round > 0 {
			if err := os.Rename(log, fmt.Sprint(log, ".", round)); err != nil {
				t.Fatal(err)
			}
		}
		harness.WriteFile(t, log, text)
	})
}
