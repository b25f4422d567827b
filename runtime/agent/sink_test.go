package agent_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/processor"
	"github.com/flumec/flumec/runtime/processor/failover"
	"github.com/flumec/flumec/runtime/processor/loadbalance"
	"github.com/flumec/flumec/runtime/sink"
)

// through wires a source, a channel called c and a sink called k.
func (r *rig) through(k sink.Sink) {
	c, s := r.queue("c", 1000), r.source()
	r.Sink("k", k, c)
	s.SendAll(s.Route(c))
	r.start()
}

func TestAnOutageHealsInOrder(t *testing.T) {
	r, out := newRig(t), new(agenttest.Capture)
	out.SetDown(true)
	r.through(out)
	for from := 0; from < 250; from += 50 {
		r.put(numbers(from, from+50)...)
	}
	agenttest.Eventually(t, "retries", func() bool { return agenttest.Metric(t, r.Agent, "k", "EventWriteFail") >= 3 })
	out.SetDown(false)
	r.expect(out, numbers(0, 250)...)
	r.expectLog("recovered")
	r.expectMetric("k", "EventDrainSuccessCount", 250)
	r.expectMetric("c", "EventTakeSuccessCount", 250)
	if n := strings.Count(r.log.String(), "failing"); n != 1 {
		t.Errorf("%d lines about one outage", n)
	}
}

func TestSettledEventsAreNotSentAgain(t *testing.T) {
	r, failed := newRig(t), false
	out := &judge{verdict: func(b *sink.Batch, i int) error {
		if string(b.Events[i].Body) == "3" && !failed {
			failed = true
			panic("halfway")
		}
		b.Settle(i)
		return nil
	}}
	r.through(out)
	r.put(numbers(0, 6)...)
	r.expect(&out.Capture, numbers(0, 6)...)
	r.expectMetric("k", "EventDrainSuccessCount", 6)
}

func TestHeldEventsBlockNothing(t *testing.T) {
	var mended atomic.Bool
	r := newRig(t)
	out := &judge{verdict: func(b *sink.Batch, i int) error {
		if string(b.Events[i].Body) == "held" && !mended.Load() {
			b.Hold(i, errors.New("one bucket is stuck"))
		}
		return nil
	}}
	r.through(out)
	held := slices.Repeat([]string{"held"}, 300)
	mark := r.put(held...)
	r.put("1", "held", "2")
	r.expect(&out.Capture, "1", "2")
	r.expectLog("one bucket is stuck")
	if r.Out.Safe() >= mark {
		t.Error("held events count as safe")
	}
	mended.Store(true)
	r.expect(&out.Capture, slices.Concat([]string{"1", "2", "held"}, held)...)
	r.expectLog("recovered")
}

func (r *rig) group(p processor.Processor, names ...string) (outs []*agenttest.Capture) {
	c, s := r.queue("c", 1000), r.source()
	var sinks []*agent.Sink
	for _, name := range names {
		outs = append(outs, new(agenttest.Capture))
		sinks = append(sinks, r.Sink(name, outs[len(outs)-1], c))
	}
	r.Group(p, sinks...)
	s.SendAll(s.Route(c))
	r.start()
	return outs
}

// deliver puts one event, and waits until some sink has it.
func (r *rig) deliver(body string) {
	for mark := r.put(body); r.Out.Safe() < mark; {
		<-r.Out.Progress()
	}
}

func TestFailoverAndBack(t *testing.T) {
	r := newRig(t)
	outs := r.group(failover.New(failover.Config{
		Priorities: []failover.Priority{{Sink: "best", Rank: 9}, {Sink: "next", Rank: 5}}, MaxPenalty: 50 * time.Millisecond,
	}), "unranked", "next", "best")
	unranked, next, best := outs[0], outs[1], outs[2]
	r.deliver("1")
	best.SetDown(true)
	r.deliver("2")
	next.SetDown(true)
	r.deliver("3")
	r.expect(best, "1")
	r.expect(next, "2")
	r.expect(unranked, "3")

	best.SetDown(false)
	next.SetDown(false)
	time.Sleep(100 * time.Millisecond) // past the penalty
	r.deliver("4")
	r.deliver("5")
	r.expect(best, "1", "4", "5")
}

func TestAStopTriesRestingSinks(t *testing.T) {
	r := newRig(t)
	outs := r.group(failover.New(failover.Config{MaxPenalty: time.Hour}), "a", "b")
	outs[0].SetDown(true)
	outs[1].SetDown(true)
	r.put("1")
	r.expectMetric("b", "EventWriteFail", 1)
	outs[1].SetDown(false)
	r.stop(agenttest.Patience)
	r.expect(outs[1], "1")
}

func TestLoadBalanceTakesTurnsAndSkipsTheDead(t *testing.T) {
	r := newRig(t)
	outs := r.group(loadbalance.New(loadbalance.Config{Backoff: true}), "a", "b", "c")
	for _, body := range numbers(0, 6) {
		r.deliver(body)
	}
	outs[0].SetDown(true)
	for _, body := range numbers(6, 10) {
		r.deliver(body)
	}
	r.expect(outs[0], "0", "3")
	r.expect(outs[1], "1", "4", "6", "8")
	r.expect(outs[2], "2", "5", "7", "9")
}

func TestRandomBalanceReachesEverySink(t *testing.T) {
	r := newRig(t)
	outs := r.group(loadbalance.New(loadbalance.Config{Selector: "random"}), "a", "b", "c")
	for _, body := range numbers(0, 200) {
		r.deliver(body)
	}
	if a, b, c := outs[0].Count(), outs[1].Count(), outs[2].Count(); min(a, b, c) == 0 || a+b+c != 200 {
		t.Errorf("they got %d, %d and %d", a, b, c)
	}
}

func TestAStopDrains(t *testing.T) {
	r, out := newRig(t), new(agenttest.Capture)
	out.SetDown(true)
	r.through(out)
	r.put(numbers(0, 500)...)
	time.AfterFunc(50*time.Millisecond, func() { out.SetDown(false) })
	if r.stop(agenttest.Patience); out.Count() != 500 {
		t.Errorf("%d were delivered", out.Count())
	}
	r.expectLog("EventDrainSuccessCount=500")
}

type deaf struct {
	agenttest.Capture
	release chan struct{}
}

func (d *deaf) Flush(context.Context) error {
	<-d.release
	return agenttest.ErrDown
}

func TestAStopGivesUpOnASinkThatHangs(t *testing.T) {
	r, out := newRig(t), &deaf{release: make(chan struct{})}
	defer close(out.release)
	r.through(out)
	r.put(numbers(0, 7)...)
	r.expectMetric("k", "EventDrainAttemptCount", 7)
	r.stop(10 * time.Millisecond)
	r.expectLog("did not stop in time")
	r.expectLog("channel=c events=7")
}

func TestAnEventThatMakesASinkPanicBlocksNoOther(t *testing.T) {
	r := newRig(t)
	out := &judge{verdict: func(b *sink.Batch, i int) error {
		if string(b.Events[i].Body) == "poison" {
			panic("cannot swallow that")
		}
		b.Settle(i)
		return nil
	}}
	r.through(out)
	r.put("1", "poison", "2", "3")
	r.expect(&out.Capture, "1", "2", "3")
	r.expectMetric("k", "EventSetAsideCount", 1)
	r.expectMetric("c", "ChannelSize", 0)
}

func TestASinkThatAlwaysPanicsSetsNothingAside(t *testing.T) {
	r, panics := newRig(t), 0
	out := &judge{verdict: func(*sink.Batch, int) error {
		if panics++; panics < 6 {
			panic("no connection")
		}
		return nil
	}}
	r.through(out)
	r.put("1")
	r.expect(&out.Capture, "1")
	r.expectMetric("k", "EventSetAsideCount", 0)
}
