package agent_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/stage"
	"github.com/flumec/flumec/runtime/selector"
	"github.com/flumec/flumec/runtime/sink"
)

// words is a stage that makes an event of each word, for the channel of its length.
// It rejects the word "bad".
type words struct {
	down     atomic.Bool
	failures atomic.Int64
}

func (*words) Open(*component.Env) error { return nil }
func (*words) Close() error              { return nil }

func (w *words) Run(_ context.Context, in, out *event.Batch, result *stage.Result) error {
	if w.down.Load() {
		w.failures.Add(1)
		return errors.New("the process has died")
	}
	for i, e := range in.Events {
		for word := range strings.FieldsSeq(string(e.Body)) {
			if word == "bad" {
				result.Rejected = append(result.Rejected, stage.Rejection{Origin: i, Event: e, Reason: "it threw"})
				continue
			}
			out.Add(nil, []byte(word))
			result.Origins = append(result.Origins, i)
			result.Choices = append(result.Choices, selector.Choice{Required: 1 << (len(word) - 1)})
		}
	}
	return nil
}

func TestAStageMakesMoreEventsThanAChannelHolds(t *testing.T) {
	r := newRig(t)
	short, toShort := r.outlet("c1", 2)
	long, toLong := r.outlet("c2", 2)
	s := r.source()
	s.Intercept(func(e *event.Draft) bool { return string(e.Body) != "x" })
	s.Stage(new(words))
	s.SelectByStage(short, long)
	r.start()
	r.put("a bb c d", "x", "bad", "ee f")
	r.expect(toShort, "a", "c", "d", "f")
	r.expect(toLong, "bb", "ee")
	r.expectMetric("r1", "EventSetAsideCount", 1)
}

func TestAStageThatIsDown(t *testing.T) {
	r := newRig(t)
	c, out := r.outlet("c1", 10)
	w := new(words)
	w.down.Store(true)
	s := r.source()
	s.Stage(w)
	s.SendAll(s.Route(c))
	r.start()
	if _, err := r.Out.Offer(t.Context(), batch("refused")); err == nil {
		t.Error("a sender was told that its event is safe")
	}
	go func() {
		agenttest.Eventually(t, "a put that fails", func() bool { return w.failures.Load() > 1 })
		w.down.Store(false)
	}()
	r.put("a b")
	r.expect(out, "a", "b")
}

// sendsOnce is a source that cannot read its event again.
type sendsOnce struct{ agenttest.Feed }

func (s *sendsOnce) Run(ctx context.Context) error {
	_, err := s.Out.Put(context.WithoutCancel(ctx), batch("a b"))
	return err
}

func TestAStopWhileAStageIsDown(t *testing.T) {
	t.Parallel()
	r := &rig{t: t}
	options := agent.Options{Log: r.log.Logger(), Properties: component.Properties{"user.home": t.TempDir()}}
	w := new(words)
	w.down.Store(true)
	wire := func(a *agent.Agent) {
		r.Agent = a
		c, _ := r.outlet("c1", 10)
		s := r.Source("r1", new(sendsOnce))
		s.Stage(w)
		s.SendAll(s.Route(c))
	}
	wire(agent.New(agent.Info{Name: "a1"}, options))
	r.start()
	agenttest.Eventually(t, "a put that fails", func() bool { return w.failures.Load() > 0 })
	r.stop(0)
	got, err := agent.RunCommand(options, wire, "channel rejected")
	if !strings.Contains(got, `"body":"a b"`) {
		t.Errorf("these are set aside: %s (%v)\n%s", got, err, r.log.String())
	}
}

// inThrees is a sink that delivers only whole groups of three, and keeps the rest in hand.
type inThrees struct {
	agenttest.Capture
	batches []*sink.Batch
	inHand  atomic.Int64
	crash   atomic.Bool // fails one Flush
}

func (s *inThrees) Write(_ context.Context, b *sink.Batch) error {
	s.batches = append(s.batches, b)
	return nil
}

func (s *inThrees) Flush(ctx context.Context) error {
	batches := s.batches
	s.batches = nil
	if s.crash.Swap(false) {
		return errors.New("the process has died")
	}
	total := 0
	for _, b := range batches {
		total += len(b.Events)
	}
	due := total - total%3
	for _, b := range batches {
		for i := 0; i < len(b.Events) && due > 0; i++ {
			_ = s.Capture.Write(ctx, &sink.Batch{Events: b.Events[i : i+1]})
			b.Settle(i)
			due--
		}
	}
	err := s.Capture.Flush(ctx)
	s.inHand.Store(int64(total % 3))
	if err == nil && total%3 > 0 {
		return sink.ErrWantsMore
	}
	return err
}

func TestCarriedEvents(t *testing.T) {
	t.Parallel()
	out := new(inThrees)
	f := (&agenttest.Flow{Sink: out}).Start(t)
	inHand := func(n int64) {
		t.Helper()
		agenttest.Eventually(t, "events in hand", func() bool { return out.inHand.Load() == n })
	}
	f.Put(agenttest.Lines(numbers(0, 4)...)...)
	inHand(1)
	out.crash.Store(true)
	f.Put(agenttest.Lines(numbers(4, 8)...)...)
	inHand(2)
	f.Abort()

	if got := agenttest.Bodies(out.Events()); !slices.Equal(got, numbers(0, 6)) {
		t.Errorf("delivered %q", got)
	}
	saved := command(t, f.Options, nil, "channel dump")
	if strings.Count(saved, "\n") != 2 || !strings.Contains(saved, `"body":"6"`) || !strings.Contains(saved, `"body":"7"`) {
		t.Errorf("the stop has saved:\n%s", saved)
	}
}

func TestCarriedEventsLeaveRoomForThoseThatTheSinkWants(t *testing.T) {
	r := newRig(t)
	c, out := r.queue("c1", 3), new(inThrees)
	r.Sink("k1", out, c)
	s := r.source()
	s.SendAll(s.Route(c))
	r.start()
	r.put("0")
	r.put(numbers(1, 6)...)
	r.expect(&out.Capture, numbers(0, 6)...)
}
