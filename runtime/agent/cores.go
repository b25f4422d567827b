package agent

import (
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/internal/budget/cores"
)

const (
	sampleEvery = 250 * time.Millisecond
	// An agent spreads out after it has used more than busyShare of its core for
	// spreadAfter, and comes back after it has used less than idleShare for returnAfter.
	busyShare, idleShare     = 0.8, 0.4
	spreadAfter, returnAfter = time.Second, 5 * time.Second
)

// governor keeps an agent on one core for as long as that keeps up. There, a batch
// passes from source to sink without waking a thread, and stays in the core's cache.
type governor struct {
	enabled bool
	single  atomic.Bool

	sampling sync.Mutex
	sampled  time.Time
	used     time.Duration // of processor time, by then
	since    time.Time     // when the load last suited the present choice
}

// start does nothing if the operator has chosen, or the load cannot be measured.
func (g *governor) start() {
	used, ok := cores.Used()
	if !ok || os.Getenv("GOMAXPROCS") != "" || cores.AllNeeded.Load() {
		return
	}
	g.enabled = true
	g.sampled = time.Now()
	g.since = g.sampled
	g.used = used
	g.choose(true)
}

func (g *governor) choose(single bool) {
	g.single.Store(single)
	if single {
		runtime.GOMAXPROCS(1)
	} else {
		runtime.SetDefaultGOMAXPROCS()
	}
}

// observe is called in the course of work, so that an idle agent needs no timer.
func (g *governor) observe() {
	if !g.enabled || !g.sampling.TryLock() {
		return
	}
	defer g.sampling.Unlock()
	now := time.Now()
	if now.Sub(g.sampled) < sampleEvery {
		return
	}
	used, _ := cores.Used()
	single := g.judge(now, used)
	if single != g.single.Load() {
		g.choose(single)
	}
}

// judge takes a sample, and returns whether the agent should be on one core.
func (g *governor) judge(now time.Time, used time.Duration) (single bool) {
	share := float64(used-g.used) / float64(now.Sub(g.sampled))
	g.sampled = now
	g.used = used

	single = g.single.Load()
	suits, switchAfter := share >= idleShare, returnAfter
	if single {
		suits, switchAfter = share <= busyShare, spreadAfter
	}
	if suits {
		g.since = now
		return single
	}
	if now.Sub(g.since) < switchAfter {
		return single
	}
	g.since = now
	return !single
}

// yield lets a sink that shares the core write a batch while that is in the cache.
func (g *governor) yield() {
	if g.single.Load() {
		runtime.Gosched()
	}
}
