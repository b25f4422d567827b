//go:build linux

package simulation

import (
	"fmt"
	"math"
	"slices"
	"time"
)

// path is the way of one source's events through one channel.
type path struct {
	source      *source
	channel     *channel
	length      int // how many of the stream's events are waited for
	outstanding int
	movedAt     time.Time
}

// awaitProgress waits until every healthy path has passed on all that it has been given
// so far. Speed does not matter: a path fails only by standing still for the whole patience.
func (a *agent) awaitProgress(withSetAside bool) {
	var paths []*path
	for _, s := range a.sources {
		if !s.healthy() {
			continue
		}
		length := a.ledger.length(s.stream)
		for _, c := range s.channels {
			paths = append(paths, &path{source: s, channel: c, length: length, outstanding: math.MaxInt})
		}
	}
	for len(paths) > 0 && a.running() {
		time.Sleep(5 * tick)
		a.poll(withSetAside)
		for _, p := range paths {
			outstanding := a.ledger.outstanding(p.source.stream, p.length, p.channel, withSetAside)
			if outstanding < p.outstanding {
				p.outstanding = outstanding
				p.movedAt = time.Now()
			}
		}
		paths = slices.DeleteFunc(paths, func(p *path) bool {
			if p.outstanding == 0 {
				return true
			}
			if time.Since(p.movedAt) < *patience {
				return false
			}
			a.world.derail(stalled, fmt.Sprintf("run %d: %d of %d events of %s (%s) have not come by %s (%s), and none has for %v",
				a.ledger.currentRun(), p.outstanding, p.length, p.source.stream.name, p.source.typ, p.channel.id, p.channel.typ, *patience))
			return true
		})
	}
}

func (a *agent) poll(withSetAside bool) {
	for _, r := range a.receivers {
		r.poll()
	}
	if withSetAside {
		_ = a.readSetAside(a.ledger.notice) // The last reading, when nothing else runs, reports a failure.
	}
}

// awaitReading gives the agent time to take in a flood, as far as its channels let it.
// No check depends on this: it only lets a fault of memory grow large enough to show.
func (a *agent) awaitReading() {
	const quiet = 1 << 20
	before := -quiet
	for a.running() {
		now := a.process.bytesRead()
		if now-before < quiet {
			return
		}
		before = now
		time.Sleep(time.Second)
	}
}
