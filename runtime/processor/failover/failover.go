package failover

import (
	"cmp"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/processor"
)

type failover struct {
	processor.Rests
	config   Config
	byRank   []int
	failures []int // in a row; a sink with none is live
}

// New returns a failover processor.
func New(c Config) processor.Processor { return &failover{config: c} }

func (f *failover) Begin(sinks []string) {
	f.Rests, f.failures = make(processor.Rests, len(sinks)), make([]int, len(sinks))
	ranks, unranked := make([]int, len(sinks)), 0
	for i, name := range sinks {
		if at := slices.IndexFunc(f.config.Priorities, func(p Priority) bool { return p.Sink == name }); at >= 0 {
			ranks[i] = f.config.Priorities[at].Rank
		} else {
			unranked--
			ranks[i] = unranked
		}
		f.byRank = append(f.byRank, i)
	}
	slices.SortStableFunc(f.byRank, func(a, b int) int { return cmp.Compare(ranks[b], ranks[a]) })
}

// Next goes down the ranks to the first live sink, and tries on the way those
// that have rested. Sinks below a live one get nothing, not even as a probe.
func (f *failover) Next(now time.Time, tried []bool) int {
	for _, i := range f.byRank {
		if !tried[i] && !f.Rests[i].After(now) {
			return i
		}
		if f.failures[i] == 0 {
			break
		}
	}
	return -1
}

func (f *failover) Delivered(sink int) { f.failures[sink] = 0 }

func (f *failover) Failed(sink int, now time.Time) {
	f.failures[sink]++
	f.Penalize(sink, f.failures[sink], f.config.MaxPenalty, now)
}

func (f *failover) Spreads() bool { return false }
