package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/saved"
	"github.com/flumec/flumec/runtime/source"
)

// Channel is a channel of an agent, with the wake-ups that go with it.
type Channel struct {
	agent    *Agent
	keeper   *keeper
	queue    channel.Channel
	housed   channel.Housed   // or nil
	gatherer channel.Gatherer // or nil
	limits   channel.Limits
	env      *component.Env
	index    int // Room is reserved in this order.
	sinks    []*Sink

	takers   []nudge   // of the runners of its sinks
	watchers []nudge   // of the sources that put here
	changed  broadcast // for those who wait for progress
	gate     gate
	line     line      // of those who wait for room
	syncers  []*syncer // of its sinks

	held    atomic.Int64  // events that its sinks hold back
	lastEnd atomic.Uint64 // the position past the last put, if it is durable

	restorer  restorer
	restoring atomic.Bool // The restorer has events to put, so nobody else may.
	overflow  saver       // takes what finds no room after the stop deadline
	remains   remains
	remaining atomic.Int64 // remains.saved, for any goroutine

	refusing atomic.Bool // It has held up a source at some time.

	putAttempts, puts, takeAttempts, takes *atomic.Int64
}

// Channel adds a channel.
func (a *Agent) Channel(name string, queue channel.Channel) *Channel {
	env := a.newEnv(component.Channel, name)
	c := &Channel{agent: a, keeper: a.newKeeper(env), queue: queue, limits: queue.Limits(), env: env, index: len(a.channels)}
	c.keeper.listed = true
	c.restorer.channel = c
	c.gate.channel = c
	c.gate.pace.Clock = a.clock
	c.gatherer, _ = queue.(channel.Gatherer)
	c.overflow = saver{keeper: c.keeper, begin: saved.Store.Append}
	c.putAttempts, c.puts = env.Counter("EventPutAttemptCount"), env.Counter("EventPutSuccessCount")
	c.takeAttempts, c.takes = env.Counter("EventTakeAttemptCount"), env.Counter("EventTakeSuccessCount")
	env.Gauge("ChannelSize", func() int64 { return int64(c.size()) })
	env.Gauge("ChannelCapacity", func() int64 { return int64(c.limits.Capacity) })
	if aged, ok := queue.(channel.Aged); ok {
		env.Gauge("OldestEventAgeMillis", func() int64 {
			if oldest := aged.Oldest(); !oldest.IsZero() {
				return max(time.Since(oldest).Milliseconds(), 0)
			}
			return 0
		})
	}
	if named, ok := queue.(channel.Named); ok {
		named.SetName(name)
	}
	if housed, ok := queue.(channel.Housed); ok {
		if err := housed.Locate(a.options.Properties); err != nil {
			a.errs = append(a.errs, fmt.Errorf("channel %s: %w", name, err))
		} else {
			c.housed = housed
			c.keeper.consider(c)
		}
	}
	a.channels = append(a.channels, c)
	return c
}

func (c *Channel) open() error {
	wake := func() {
		c.wakeSinks()
		c.wakeSources()
	}
	clock := c.agent.clock
	return c.queue.Open(channel.Env{Env: c.env, Wake: wake, Consumed: len(c.sinks) > 0, Gathering: clock.Delay > 0, Clock: clock})
}

func (c *Channel) wakeSinks() {
	for _, n := range c.takers {
		n.send()
	}
}

func (c *Channel) wakeSources() {
	c.changed.raise()
	c.line.wakeFirst()
	for _, n := range c.watchers {
		n.send()
	}
}

func (c *Channel) commit(leases []channel.Lease) {
	if len(leases) == 0 {
		return
	}
	for _, l := range leases {
		if l.Origin.Source > 0 {
			c.agent.sources[l.Origin.Source-1].reach(source.Mark(l.Origin.Mark))
		}
	}
	c.takes.Add(int64(count(leases)))
	c.queue.Commit(leases)
	c.wakeSources()
}

func (c *Channel) rollback(leases []channel.Lease) {
	if len(leases) > 0 {
		c.queue.Rollback(leases)
		c.wakeSinks()
	}
}

// size returns how many events the channel has, with those that a stop has saved.
func (c *Channel) size() int {
	// In this order, an event that is being restored is never missed.
	saved := int(c.restorer.left.Load() + c.remaining.Load())
	return saved + c.queue.Len()
}

// inMemory returns how many events a stop should try to deliver.
func (c *Channel) inMemory() int {
	if mixed, ok := c.queue.(channel.Mixed); ok {
		return mixed.InMemory()
	} else if c.limits.Durable {
		return 0
	}
	return c.size()
}

func count(leases []channel.Lease) (events int) {
	for _, l := range leases {
		events += len(l.Events)
	}
	return events
}

// reportFull says that a source is held up, and whose fault that is.
func (c *Channel) reportFull(cause error, required bool) {
	if required {
		c.refusing.Store(true)
	}
	c.env.Warn("full, so its sources wait or refuse",
		slog.String("reason", cause.Error()), slog.Int("events", c.size()), slog.String("sinks", c.blame()))
}

func (c *Channel) blame() string {
	if len(c.sinks) == 0 {
		return "none takes from this channel"
	}
	states := make([]string, len(c.sinks))
	for i, s := range c.sinks {
		_, trouble := s.env.Trouble()
		if trouble == nil {
			trouble = errors.New("slow, with no error")
		}
		states[i] = fmt.Sprintf("%s: %v", s.env.Name, trouble)
	}
	return strings.Join(states, "; ")
}

// nudge wakes one goroutine. Sends that it has not yet seen merge.
type nudge chan struct{}

func newNudge() nudge { return make(nudge, 1) }

func (n nudge) send() {
	select {
	case n <- struct{}{}:
	default:
	}
}

// broadcast wakes any number of goroutines. To miss nothing, call next, then check
// the condition, then wait.
type broadcast struct {
	mu      sync.Mutex
	waiting chan struct{}
}

func (s *broadcast) next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting == nil {
		s.waiting = make(chan struct{})
	}
	return s.waiting
}

func (s *broadcast) raise() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.waiting != nil {
		close(s.waiting)
		s.waiting = nil
	}
}
