//go:build linux

// Package simulation runs real agents through random lives, and checks from outside
// that they keep their promises. Most faults of delivery need several things at once,
// such as a default capacity, an outage and a reload, so nobody writes a test for them.
//
// A seed decides the topology and the steps. It does not decide how the agent's
// work and the steps interleave, so a seed that failed may need a few runs to fail again.
package simulation

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seedCount = flag.Uint64("seeds", 0, "how many seeds to run; without this or -for, the quick ones run")
	duration  = flag.Duration("for", 0, "begin new seeds for this long")
	together  = flag.Int("together", 4, "how many seeds run at once; most of their time is spent waiting")
	patience  = flag.Duration("patience", agenttest.Patience, "how long a healthy path may stand still, or a start or stop take")
	exactOnly = flag.Bool("exact", false, "give every seed kills, and only file channels that lead to files")
	flumec    = flag.String("flumec", "", "the absolute path of a flumec to compile with, in place of this checkout")
)

// quickSeeds are short, and between them meet outages, edits, kills, floods, a low limit on
// descriptors, a stalled log and a twin. A change to how the dice are used needs a new choice.
var quickSeeds = []uint64{44, 89, 9, 10, 13, 42, 60, 75}

func TestSimulation(t *testing.T) {
	seeds := make(chan uint64)
	var results summary
	var workers sync.WaitGroup
	for range *together {
		workers.Go(func() {
			for seed := range seeds {
				t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { results.add(seed, simulate(t, seed)) })
			}
		})
	}
	chooseSeeds(seeds)
	close(seeds)
	workers.Wait()
	results.log(t)
}

func chooseSeeds(seeds chan<- uint64) {
	switch {
	case *duration > 0:
		end := time.Now().Add(*duration)
		for seed := *firstSeed; time.Now().Before(end); seed++ {
			seeds <- seed
		}
	case *seedCount > 0:
		for i := range *seedCount {
			seeds <- *firstSeed + i
		}
	default:
		for _, seed := range quickSeeds {
			seeds <- seed
		}
	}
}

// simulate runs one seed, and returns the kinds of fault that it found.
func simulate(t *testing.T, seed uint64) []faultKind {
	w := newWorld(t, seed)
	// A deferred report also follows a failure of the test's own machinery.
	defer w.report()
	w.run()
	return w.faults.kinds()
}

// summary says which seeds found each kind of fault.
type summary struct {
	mu      sync.Mutex
	seeds   int
	failed  int
	finders map[faultKind][]uint64
}

func (s *summary) add(seed uint64, kinds []faultKind) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finders == nil {
		s.finders = map[faultKind][]uint64{}
	}
	s.seeds++
	if len(kinds) > 0 {
		s.failed++
	}
	// To whoever waits for them, lost events look like a stall as well.
	hasLoss := slices.Contains(kinds, lost) || slices.Contains(kinds, lostAside)
	for _, kind := range kinds {
		if kind == stalled && hasLoss {
			continue
		}
		s.finders[kind] = append(s.finders[kind], seed)
	}
}

func (s *summary) log(t *testing.T) {
	t.Logf("%d of %d seeds found a fault", s.failed, s.seeds)
	for _, kind := range slices.Sorted(maps.Keys(s.finders)) {
		seeds := s.finders[kind]
		slices.Sort(seeds)
		t.Logf("%s: %d, which are %v", kind, len(seeds), seeds)
	}
}
