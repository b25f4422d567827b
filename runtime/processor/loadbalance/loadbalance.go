package loadbalance

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/flumec/flumec/runtime/processor"
)

// A sink's failures are forgotten once it has had none for this long. As in
// Flume, a success alone does not do that, so a flapping sink rests longer.
const forgiveAfter = time.Hour

type balancer struct {
	processor.Rests
	config   Config
	failures []int
	next     int
}

// New returns a load-balancing processor.
func New(c Config) processor.Processor {
	c.MaxTimeOut = cmp.Or(c.MaxTimeOut, 30*time.Second)
	return &balancer{config: c}
}

func (b *balancer) Begin(sinks []string) {
	b.Rests, b.failures = make(processor.Rests, len(sinks)), make([]int, len(sinks))
}

func (b *balancer) Next(now time.Time, tried []bool) int {
	chosen, eligible := -1, 0
	for step := range tried {
		i := (b.next + step) % len(tried)
		if tried[i] || b.Rests[i].After(now) {
			continue
		}
		if b.config.Selector != "random" {
			return i
		}
		if eligible++; rand.IntN(eligible) == 0 {
			chosen = i
		}
	}
	return chosen
}

func (b *balancer) Delivered(sink int) { b.next = sink + 1 }

func (b *balancer) Failed(sink int, now time.Time) {
	if !b.config.Backoff {
		return
	}
	if now.Sub(b.Rests[sink]) > forgiveAfter {
		b.failures[sink] = 0
	}
	b.failures[sink]++
	b.Penalize(sink, b.failures[sink], b.config.MaxTimeOut, now)
}

func (b *balancer) Spreads() bool { return true }
