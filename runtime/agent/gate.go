package agent

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
)

// maxGathered is about the bytes at which gathering more saves nothing.
const maxGathered = 1 << 20

// gate gathers a trickle of puts in one channel. Their events are in the channel at
// once, and in a file channel written. What waits is the sync, and the waking of sinks.
type gate struct {
	channel *Channel
	// What has been put since the gate last opened.
	events, bytes atomic.Int64

	mu      sync.Mutex
	pace    gather.Pace
	lastPut time.Time
	until   time.Time // when the present rest ends
	timer   *time.Timer
	timed   bool // The timer is running.
}

func (g *gate) count(put channel.Lease) {
	g.events.Add(int64(len(put.Events)))
	g.bytes.Add(int64(put.Bytes))
}

// filling reports whether so much waits that sources may soon have to.
func (g *gate) filling() bool {
	c := g.channel
	isQuarterFull := c.limits.Capacity > 0 && g.events.Load() >= int64(c.limits.Capacity/4)
	return isQuarterFull || g.bytes.Load() >= maxGathered
}

// admit follows a source's puts. It opens the gate, or sees that it opens in time.
// It reports whether the events have gone on.
func (g *gate) admit() bool {
	if g.events.Load() == 0 {
		return false
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	// Batches that come about once a beat were gathered by the agent that sent them.
	lone := now.Sub(g.lastPut) > g.pace.Clock.Delay*3/4
	g.lastPut = now
	if lone || g.filling() || !now.Before(g.until) {
		g.openLocked(now)
		return true
	}
	if !g.timed {
		g.timed = true
		if g.timer == nil {
			g.timer = time.AfterFunc(g.until.Sub(now), g.open)
		} else {
			g.timer.Reset(g.until.Sub(now))
		}
	}
	return false
}

// open lets all that has been put go on.
func (g *gate) open() {
	if g.events.Load() == 0 {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	now := time.Now()
	if !g.timed {
		g.lastPut = now // These events have only just come.
	}
	g.openLocked(now)
}

func (g *gate) openLocked(now time.Time) {
	if g.timed {
		g.timer.Stop()
		g.timed = false
	}
	g.until = g.pace.Rest(now, g.lastPut, g.filling())
	// A put is counted after it is in the channel, so none is missed by what follows.
	g.events.Store(0)
	g.bytes.Store(0)
	g.channel.publish()
}

// publish has the channel store what it has been given, and its sinks take it.
func (c *Channel) publish() {
	if c.gatherer != nil {
		c.gatherer.Release()
	}
	c.wakeSinks()
}

// releasePuts follows a whole batch, not each transaction, so that a sink wakes to as much
// work as there is. It reports whether some sink may now have any.
func (s *Source) releasePuts(senderWaits bool) (woke bool) {
	// A source that can read again has done its waiting where the events lie.
	hurried := s.rereader != nil && !s.moreFollows.Load() || s.agent.isStopping()
	for _, t := range s.targets {
		c := t.channel
		// With no keep-alive, a sender is refused if gathered events are in its way.
		delaysSender := senderWaits && (c.limits.Durable || c.limits.KeepAlive == 0)
		if hurried || delaysSender {
			c.gate.open()
			woke = true
			continue
		}
		opened := c.gate.admit()
		woke = woke || opened
	}
	return woke
}

// Hurry implements gather.Output.
func (s *Source) Hurry() {
	for _, t := range s.targets {
		t.channel.gate.open()
	}
}

// ExpectMore implements gather.Output.
func (s *Source) ExpectMore(follows bool) { s.moreFollows.Store(follows) }

// Clock implements gather.Output.
func (s *Source) Clock() gather.Clock { return s.agent.clock }

// Stores implements gather.Output.
func (s *Source) Stores() bool {
	for _, t := range s.targets {
		if t.channel.limits.Durable {
			return true
		}
	}
	return false
}
