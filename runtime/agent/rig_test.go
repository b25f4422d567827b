package agent_test

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/source"
)

// rig is an agent that a test wires by hand.
type rig struct {
	*agent.Agent
	agenttest.Feed
	t       *testing.T
	log     agenttest.Log
	stopped bool
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{t: t}
	r.Agent = agent.New(agent.Info{Name: "a1"}, agent.Options{Log: r.log.Logger(), Properties: component.Properties{"user.home": t.TempDir()}})
	return r
}

// queue adds a memory channel.
func (r *rig) queue(name string, capacity int) *agent.Channel {
	return r.Channel(name, memory.New(memory.Config{Capacity: capacity, TransactionCapacity: capacity, KeepAlive: 10 * time.Millisecond}))
}

// outlet adds a memory channel and a sink for it, whose name begins with "to-".
func (r *rig) outlet(name string, capacity int) (*agent.Channel, *agenttest.Capture) {
	c, out := r.queue(name, capacity), new(agenttest.Capture)
	r.Sink("to-"+name, out, c)
	return c, out
}

func (r *rig) source() *agent.Source { return r.Source("r1", &r.Feed) }

func (r *rig) start() {
	r.t.Helper()
	if err := r.Start(); err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { r.stop(0) })
}

func (r *rig) stop(within time.Duration) {
	r.t.Helper()
	if r.stopped {
		return
	}
	r.stopped = true
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	if err := r.Stop(ctx); err != nil {
		r.t.Error(err)
	}
}

func numbers(from, to int) (bodies []string) {
	for n := from; n < to; n++ {
		bodies = append(bodies, strconv.Itoa(n))
	}
	return bodies
}

func batch(bodies ...string) *event.Batch { return event.Of(agenttest.Lines(bodies...)...) }

func (r *rig) put(bodies ...string) source.Mark {
	r.t.Helper()
	receipt, err := r.Out.Put(r.t.Context(), batch(bodies...))
	if err != nil || receipt.Events != len(bodies) {
		r.t.Fatalf("Put = %v, %v", receipt, err)
	}
	return receipt.Mark
}

func (r *rig) expect(out *agenttest.Capture, want ...string) {
	r.t.Helper()
	agenttest.Eventually(r.t, "the events", func() bool { return out.Count() >= len(want) })
	if got := agenttest.Bodies(out.Events()); !slices.Equal(got, want) {
		r.t.Fatalf("got %q, want %q", got, want)
	}
}

func (r *rig) expectMetric(of, name string, want int64) {
	r.t.Helper()
	agenttest.Eventually(r.t, name+" of "+of, func() bool { return agenttest.Metric(r.t, r.Agent, of, name) == want })
}

func (r *rig) expectLog(text string) {
	r.t.Helper()
	agenttest.Eventually(r.t, "the log to say "+text, func() bool { return strings.Contains(r.log.String(), text) })
}

// judge is a sink that lets a function see each batch, and keeps the events that it does not turn down.
type judge struct {
	agenttest.Capture
	verdict func(b *sink.Batch, i int) error
}

func (j *judge) Write(ctx context.Context, b *sink.Batch) error {
	for i := range b.Events {
		if err := j.verdict(b, i); err != nil {
			return err
		}
		if fate, _ := b.Fate(i); fate == sink.Pending || fate == sink.Settled {
			_ = j.Capture.Write(ctx, &sink.Batch{Events: b.Events[i : i+1]})
		}
	}
	return nil
}
