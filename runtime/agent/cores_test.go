package agent

import (
	"testing"
	"time"
)

func TestAnAgentSpreadsOutOnlyWhileOneCoreCannotKeepUp(t *testing.T) {
	now, used := time.Now(), time.Duration(0)
	g := governor{sampled: now, since: now}
	g.single.Store(true)
	for _, step := range []struct {
		what   string
		share  float64
		length time.Duration
		single bool
	}{
		{"a steady flow", 0.7, time.Minute, true},
		{"a burst", 1, spreadAfter / 2, true},
		{"a pause", 0, sampleEvery, true},
		{"a backlog", 1, spreadAfter, false},
		{"the flow again", 0.7, time.Minute, false},
		{"a lull", 0.1, returnAfter / 2, false},
		{"the night", 0.1, returnAfter, true},
	} {
		for range step.length / sampleEvery {
			now = now.Add(sampleEvery)
			used += time.Duration(step.share * float64(sampleEvery))
			g.single.Store(g.judge(now, used))
		}
		if g.single.Load() != step.single {
			t.Fatalf("after %s, one core is %t", step.what, g.single.Load())
		}
	}
}

func TestTheHeapGrowsByAConstantOrATenth(t *testing.T) {
	for liveMB, want := range map[uint64]int{1: 100, 32: 100, 64: 50, 320: 10, 3200: 10} {
		if got := garbagePercent(liveMB << 20); got != want {
			t.Errorf("with %d MB alive, %d%%", liveMB, got)
		}
	}
}
