package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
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
	storage  *storage
	queue    channel.Channel
	onDisk   channel.OnDisk   // or nil
	gatherer channel.Gatherer // or nil
	exact    channel.Exact    // or nil
	limits   channel.Limits
	env      *component.Env
	index    int // Room is reserved in this order.
	sinks    []*Sink

	sinkWakeups   []wakeup  // of the runners of its sinks
	sourceWakeups []wakeup  // of the sources for which it is required
	changed       broadcast // for those who wait for progress
	gate          gate
	waiters       waitQueue // of the puts that wait for room
	syncers       []*syncer // of its sinks

	held    atomic.Int64  // events that its sinks hold back
	lastEnd atomic.Uint64 // the position past the last put, if it is durable

	restorer    restorer
	restoring   atomic.Bool // The restorer has events to put, so nobody else may.
	overflow    saver       // takes what finds no room after the stop deadline
	atStop      stopResult
	savedAtStop atomic.Int64 // atStop.saved, for any goroutine

	refusing atomic.Bool // It has held up a source at some time.

	putAttempts, puts, takeAttempts, takes *atomic.Int64
}

// Channel adds a channel.
func (a *Agent) Channel(name string, queue channel.Channel) *Channel {
	env := a.newEnv(component.Channel, name)
	c := &Channel{agent: a, storage: a.newStorage(env), queue: queue, limits: queue.Limits(), env: env, index: len(a.channels)}
	c.storage.declared = true
	c.restorer.channel = c
	c.gate.channel = c
	c.gate.pace.Clock = a.clock
	c.gatherer, _ = queue.(channel.Gatherer)
	if c.limits.Exact {
		c.exact, _ = queue.(channel.Exact)
	}
	c.overflow = saver{storage: c.storage, begin: saved.Store.Append}
	c.addMetrics()

	if named, ok := queue.(channel.Named); ok {
		named.SetName(name)
	}
	if onDisk, ok := queue.(channel.OnDisk); ok {
		c.locate(onDisk)
	}
	a.channels = append(a.channels, c)
	return c
}

func (c *Channel) addMetrics() {
	c.putAttempts = c.env.Counter("EventPutAttemptCount")
	c.puts = c.env.Counter("EventPutSuccessCount")
	c.takeAttempts = c.env.Counter("EventTakeAttemptCount")
	c.takes = c.env.Counter("EventTakeSuccessCount")
	c.env.Gauge("ChannelSize", func() int64 { return int64(c.size()) })
	c.env.Gauge("ChannelCapacity", func() int64 { return int64(c.limits.Capacity) })

	aged, ok := c.queue.(channel.Aged)
	if !ok {
		return
	}
	c.env.Gauge("OldestEventAgeMillis", func() int64 {
		oldest := aged.Oldest()
		if oldest.IsZero() {
			return 0
		}
		return max(time.Since(oldest).Milliseconds(), 0)
	})
}

// locate finds the channel's folders. The state of its sources and sinks lies there too.
func (c *Channel) locate(onDisk channel.OnDisk) {
	err := onDisk.Locate(c.agent.options.Properties)
	if err != nil {
		c.agent.errs = append(c.agent.errs, fmt.Errorf("channel %s: %w", c.env.Name, err))
		return
	}
	c.onDisk = onDisk
	c.storage.useFolderOf(c)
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
	for _, w := range c.sinkWakeups {
		w.send()
	}
}

func (c *Channel) wakeSources() {
	c.changed.raise()
	c.waiters.wakeFirst()
	for _, w := range c.sourceWakeups {
		w.send()
	}
}

// commit forgets events that were delivered or set aside.
func (c *Channel) commit(leases []channel.Lease, by *Sink) {
	if len(leases) == 0 && by.committer == nil {
		return
	}
	for _, l := range leases {
		// An event that was restored, or read from the disk, has no source in this run.
		if l.Origin.Source > 0 {
			c.agent.sources[l.Origin.Source-1].markReached(source.Mark(l.Origin.Mark))
		}
	}
	c.takes.Add(int64(countEvents(leases)))
	if by.committer != nil {
		c.exact.CommitWithNote(leases, by.env.Name, by.note)
	} else {
		c.queue.Commit(leases)
	}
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
	saved := int(c.restorer.left.Load() + c.savedAtStop.Load())
	return saved + c.queue.Len()
}

// inMemory returns how many events a stop should try to deliver.
func (c *Channel) inMemory() int {
	if mixed, ok := c.queue.(channel.Mixed); ok {
		return mixed.InMemory()
	}
	if c.limits.Durable {
		return 0
	}
	return c.size()
}

func countEvents(leases []channel.Lease) (events int) {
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
		slog.String("reason", cause.Error()), slog.Int("events", c.size()), slog.String("sinks", c.describeSinks()))
}

// describeSinks says why events are not leaving, as far as that is known.
func (c *Channel) describeSinks() string {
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
