package agent_test

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/source"
)

func TestAFullChannelFillsNoOtherWithCopies(t *testing.T) {
	r := newRig(t)
	open, toOpen := r.outlet("open", 100)
	stuck, toStuck := r.outlet("stuck", 2)
	toStuck.SetDown(true)
	s := r.source()
	s.SendAll(s.Route(open, stuck))
	r.start()

	r.put("1", "2")
	r.expectLog("failing")
	for range 3 {
		if _, err := r.Out.Offer(t.Context(), batch("refused")); !errors.Is(err, source.ErrFull) {
			t.Fatalf("Offer = %v", err)
		}
	}
	if _, err := r.Out.Offer(t.Context(), batch("a", "b", "c")); !errors.Is(err, source.ErrTooLarge) {
		t.Fatalf("Offer = %v", err)
	}
	r.expectLog(`channel=stuck reason="capacity reached" events=2 sinks="to-stuck: the destination is down"`)
	if n := strings.Count(r.log.String(), "full, so"); n != 1 {
		t.Errorf("%d lines say so", n)
	}

	toStuck.SetDown(false)
	r.put(numbers(3, 10)...) // more than the channel could ever hold
	r.expect(toOpen, numbers(1, 10)...)
	r.expect(toStuck, numbers(1, 10)...)
	r.expectMetric("r1", "ChannelWriteFail", 4)
	r.expectMetric("r1", "EventAcceptedCount", 9)
}

func TestACancelledPutSaysHowFarItGot(t *testing.T) {
	r := newRig(t)
	s := r.source()
	s.SendAll(s.Route(r.Channel("c", memory.New(memory.Config{Capacity: 5, TransactionCapacity: 2}))))
	r.start()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if receipt, err := r.Out.Put(ctx, batch(numbers(0, 9)...)); err == nil || receipt.Events != 4 {
		t.Errorf("Put = %v, %v", receipt, err)
	}
}

func TestByteCapacityAdmitsALoneGiant(t *testing.T) {
	r := newRig(t)
	s := r.source()
	s.SendAll(s.Route(r.Channel("c", memory.New(memory.Config{Capacity: 5, TransactionCapacity: 5, ByteCapacity: 500, ByteCapacityBufferPercentage: 20}))))
	r.start()
	r.put(strings.Repeat("x", 401))
	if _, err := r.Out.Offer(t.Context(), batch("")); err == nil || !strings.Contains(err.Error(), "byteCapacity") {
		t.Errorf("Offer = %v", err)
	}
}

func TestAnOptionalChannelHoldsNothingUp(t *testing.T) {
	r := newRig(t)
	main, out := r.outlet("main", 100)
	s := r.source()
	s.SendAll(s.Route(main).Optional(r.queue("spare", 3)))
	r.start()
	var mark source.Mark
	for _, body := range numbers(0, 50) {
		mark = r.put(body)
	}
	r.expect(out, numbers(0, 50)...)
	agenttest.Eventually(t, "safety", func() bool { return r.Out.Safe() == mark })
	r.expectMetric("r1", "OptionalChannelDropCount", 47)
}

func TestSafeIsAnUnbrokenRun(t *testing.T) {
	r := newRig(t)
	quick, toQuick := r.outlet("quick", 10)
	slow, toSlow := r.outlet("slow", 100_000)
	toSlow.SetDown(true)
	s := r.source()
	routes := map[string]*agent.Route{"quick": s.Route(quick), "slow": s.Route(slow), "unmatched": s.Route()}
	s.Select(func(e *event.Draft) *agent.Route { return routes[string(e.Body)] })
	r.start()

	first := r.put("quick", "filtered", "unmatched")
	r.put("quick", "slow", "quick")
	last := r.put("quick")
	for range 10_000 { // enough for marks to merge
		last = r.put("slow")
	}
	r.expect(toQuick, "quick", "quick", "quick", "quick")
	r.expectMetric("quick", "ChannelSize", 0)
	if safe := r.Out.Safe(); safe != first {
		t.Errorf("Safe = %d, not %d", safe, first)
	}
	toSlow.SetDown(false)
	for r.Out.Safe() != last {
		<-r.Out.Progress()
	}
	if toSlow.Count() != 10_001 {
		t.Errorf("all is safe with %d delivered", toSlow.Count())
	}
	r.expectMetric("r1", "EventFilteredCount", 1)
	r.expectMetric("r1", "EventUnmatchedCount", 1)
}

func TestSourcesThatCrossNeverDeadlock(t *testing.T) {
	r := newRig(t)
	one, toOne := r.outlet("one", 3)
	two, toTwo := r.outlet("two", 3)
	feeds := []*agenttest.Feed{{}, {}}
	for i, order := range [][]*agent.Channel{{one, two}, {two, one}} {
		s := r.Source(numbers(0, 2)[i], feeds[i])
		s.SendAll(s.Route(order...))
	}
	r.start()
	var senders sync.WaitGroup
	for i := range 6 {
		senders.Go(func() {
			if _, err := feeds[i%2].Out.Put(t.Context(), batch(numbers(0, 500)...)); err != nil {
				t.Error(err)
			}
		})
	}
	senders.Wait()
	if r.stop(agenttest.Patience); toOne.Count() != 3000 || toTwo.Count() != 3000 {
		t.Errorf("delivered %d and %d", toOne.Count(), toTwo.Count())
	}
}

func TestShortReadsDoNotPinLargeBuffers(t *testing.T) {
	f := new(agenttest.Flow)
	f.SetDown(true)
	f.Start(t)
	for range 500 {
		b := f.Out.NewBatch()
		b.Spare(1 << 20)
		b.Add(nil, b.Use(10))
		if _, err := f.Out.Put(t.Context(), b); err != nil {
			t.Fatal(err)
		}
	}
	runtime.GC()
	var stats runtime.MemStats
	if runtime.ReadMemStats(&stats); stats.HeapAlloc > 100<<20 {
		t.Errorf("5 KB of events keep %d MB", stats.HeapAlloc>>20)
	}
}

type discard struct{ agenttest.Capture }

func (*discard) Write(context.Context, *sink.Batch) error { return nil }

func TestSteadyFlowAllocatesNextToNothing(t *testing.T) {
	const events = 1000
	value, body := []byte("v"), make([]byte, 200)
	f := (&agenttest.Flow{Sink: new(discard), Intercept: func(e *event.Draft) bool {
		e.SetHeader("k", value)
		e.SetHeader("start", e.Body[:4])
		return true
	}}).Start(t)
	flow := func() {
		b := f.Out.NewBatch()
		for range events {
			b.Add(nil, b.Copy(body))
		}
		receipt, _ := f.Out.Put(context.Background(), b)
		for f.Out.Safe() < receipt.Mark {
			<-f.Out.Progress()
		}
	}
	// The race detector makes pools forget some batches, hence the margin.
	if allocs := testing.AllocsPerRun(200, flow); allocs > events/50 {
		t.Errorf("%v allocations for %d events", allocs, events)
	}
}

type moody struct {
	agenttest.Feed
	runs atomic.Int32
}

func (m *moody) Run(ctx context.Context) error {
	switch m.runs.Add(1) {
	case 1:
		return errors.New("lost its way")
	case 2:
		panic("and its temper")
	}
	_, err := m.Out.Put(ctx, batch("at last"))
	return err
}

func TestAFailedSourceIsRestarted(t *testing.T) {
	t.Parallel()
	f := (&agenttest.Flow{Source: new(moody)}).Start(t)
	f.Take(1)
	f.WaitLog("lost its way")
	f.WaitLog("and its temper")
	if n := f.Metric("r1", "EventReadFail"); n != 2 {
		t.Errorf("EventReadFail = %d", n)
	}
}

type unopenable struct{ agenttest.Feed }

func (*unopenable) Open(*component.Env, source.Output) error { return errors.New("port taken") }

func TestASourceThatCannotOpenStopsTheStart(t *testing.T) {
	if err := (&agenttest.Flow{Source: new(unopenable)}).TryStart(t); err == nil || err.Error() != "source r1: port taken" {
		t.Errorf("Start = %v", err)
	}
}
