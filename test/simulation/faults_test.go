//go:build linux

package simulation

import (
	"fmt"
	"maps"
	"slices"
	"sync"
)

// faultKind is a promise that an agent broke.
type faultKind string

const (
	lost         faultKind = "lost"
	lostAside    faultKind = "lost from the set-aside store"
	repeated     faultKind = "repeated"
	damaged      faultKind = "invented or damaged"
	torn         faultKind = "torn line"
	unfinished   faultKind = "file left in use"
	misdelivered faultKind = "delivered to the wrong place"
	stalled      faultKind = "no progress"
	tooLarge     faultKind = "too much memory"
	failedStart  faultKind = "failed start"
	failedStop   faultKind = "failed stop"
	died         faultKind = "exited unasked"
)

// examplesKept is how many faults of one kind are shown. One bug can hit every event.
const examplesKept = 4

// faults collects what went wrong in one seed.
type faults struct {
	mu       sync.Mutex
	counts   map[faultKind]int
	examples map[faultKind][]string
}

func newFaults() *faults {
	return &faults{counts: map[faultKind]int{}, examples: map[faultKind][]string{}}
}

func (f *faults) add(kind faultKind, example string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.counts[kind]++
	if len(f.examples[kind]) < examplesKept {
		f.examples[kind] = append(f.examples[kind], example)
	}
}

func (f *faults) kinds() []faultKind {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Sorted(maps.Keys(f.counts))
}

// describe returns a line for each example of a kind.
func (f *faults) describe(kind faultKind) []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	lines := slices.Clone(f.examples[kind])
	if more := f.counts[kind] - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}
