package agent_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// host is the folders that outlive an agent. Its source never saves a position, so each
// start reads from 0, as after a crash.
type host struct {
	t   *testing.T
	dir string
}

func newHost(t *testing.T) host {
	t.Parallel()
	return host{t: t, dir: t.TempDir()}
}

// claimRig is one run of an agent on a host.
type claimRig struct {
	*rig
	dir    string
	r1     *agent.Source
	queues []channel.Channel
}

func (h host) agent() *claimRig {
	r := &claimRig{rig: &rig{t: h.t}, dir: h.dir}
	r.Agent = agent.New(agent.Info{Name: "a1"}, agent.Options{Log: r.log.Logger(), Properties: component.Properties{"user.home": h.dir}})
	r.r1 = r.source()
	return r
}

// lose empties a channel, as if none of its puts had reached the disk.
func (h host) lose(name string) {
	if err := os.RemoveAll(filepath.Join(h.dir, name)); err != nil {
		h.t.Fatal(err)
	}
}

// disk adds a file channel and a sink for it.
func (r *claimRig) disk(name string, capacity int) (*agent.Channel, *agenttest.Capture) {
	queue := file.New(file.Config{Capacity: capacity, TransactionCapacity: min(capacity, 4), KeepAlive: 10 * time.Millisecond, Storage: file.Storage{
		CheckpointDir: filepath.Join(r.dir, name, "checkpoint"), DataDirs: []string{filepath.Join(r.dir, name, "data")},
		MaxFileSize: 1 << 20, FsyncPerTransaction: true,
	}})
	r.queues = append(r.queues, queue)
	c, out := r.Channel(name, queue), new(agenttest.Capture)
	r.Sink("to-"+name, out, c)
	return c, out
}

// lines returns a batch of a stream whose events are their own numbers, ten positions apart.
func lines(stream string, from, to int) *event.Batch {
	run := event.Run{Stream: stream, Ordered: true}
	for n := from; n < to; n++ {
		run.Positions = append(run.Positions, uint64(10*n))
	}
	run.Proof = func(n int) []byte { return []byte("up to " + strconv.Itoa(from+n)) }
	b := batch(numbers(from, to)...)
	b.Provenance.Runs = []event.Run{run}
	return b
}

// read starts the agent, puts batches, waits until they are safe and delivered, and stops it.
func (r *claimRig) read(batches ...*event.Batch) {
	r.t.Helper()
	r.start()
	for _, b := range batches {
		events := len(b.Events)
		receipt, err := r.Out.Put(r.t.Context(), b)
		if err != nil || receipt.Events != events {
			r.t.Fatalf("Put = %v, %v", receipt, err)
		}
		agenttest.Eventually(r.t, "a safe mark", func() bool { return r.Out.Safe() >= receipt.Mark })
	}
	for _, queue := range r.queues {
		agenttest.Eventually(r.t, "an empty channel", func() bool { return queue.Len() == 0 })
	}
	r.stop(agenttest.Patience)
}

func isEven(e *event.Draft) bool { return e.Body[len(e.Body)-1]%2 == 0 }

func TestEachChannelGetsWhatItLacks(t *testing.T) {
	h := newHost(t)
	for _, had := range []struct {
		name   string
		events int
	}{{"a", 7}, {"b", 2}} {
		r := h.agent()
		c, _ := r.disk(had.name, 100)
		r.r1.SendAll(r.r1.Route(c))
		r.read(lines("log", 0, had.events))
	}

	r := h.agent()
	a, toA := r.disk("a", 100)
	b, toB := r.disk("b", 100)
	memory, toMemory := r.outlet("memory", 100)
	r.r1.SendAll(r.r1.Route(a, b, memory))
	r.read(lines("log", 0, 10))
	r.expect(toA, numbers(7, 10)...)
	r.expect(toB, numbers(2, 10)...)
	r.expect(toMemory, numbers(0, 10)...)
	r.expectMetric("r1", "EventRecognisedCount", 7)
}

func TestASourceSeesAndForgetsItsClaims(t *testing.T) {
	h := newHost(t)
	wire := func() (*claimRig, *agenttest.Capture) {
		r := h.agent()
		c, out := r.disk("a", 100)
		r.r1.SendAll(r.r1.Route(c))
		return r, out
	}
	r, _ := wire()
	r.read(lines("one", 0, 6), lines("two", 0, 2))

	r, _ = wire()
	r.start()
	claimer := r.Out.(source.Claimer)
	claimer.Forget(map[string]uint64{"one": 20, "two": source.AllOfIt})
	claims := claimer.Claims()
	if len(claims) != 1 || claims[0].Stream != "one" || claims[0].From != 20 || claims[0].End != 51 || string(claims[0].Proof) != "up to 6" {
		t.Errorf("the claims are %+v", claims)
	}
	r.stop(0)

	r, out := wire()
	r.read(lines("one", 2, 7), lines("two", 0, 2))
	r.expect(out, "6", "0", "1")
}

func TestRunsThatDoNotCoverABatchClaimNothing(t *testing.T) {
	r := newHost(t).agent()
	c, out := r.disk("a", 100)
	r.r1.SendAll(r.r1.Route(c))
	short := lines("log", 0, 2)
	short.Provenance.Runs[0].Positions = []uint64{0}
	r.read(lines("log", 0, 2), short)
	r.expect(out, "0", "1", "0", "1")
}

func TestFilteredAndRejectedEventsAreClaimedToo(t *testing.T) {
	keep := func(e *event.Draft) bool {
		if string(e.Body) == "1" {
			return e.Reject(errors.New("it is bad"))
		}
		return isEven(e)
	}
	for name, wire := range map[string]func(*agent.Source, *agent.Route){
		"interceptors": func(s *agent.Source, route *agent.Route) {
			s.Select(func(e *event.Draft) *agent.Route {
				if !keep(e) {
					return nil
				}
				return route
			})
		},
		"stages": func(s *agent.Source, route *agent.Route) {
			s.Intercept(keep)
			s.SendAll(route)
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHost(t)
			r := h.agent()
			a, toA := r.disk("a", 100)
			wire(r.r1, r.r1.Route(a))
			r.read(lines("log", 0, 6))
			r.expect(toA, "0", "2", "4")
			r.expectMetric("r1", "EventSetAsideCount", 1)

			// The second channel makes the events pass the interceptors again.
			r = h.agent()
			a, toA = r.disk("a", 100)
			b, toB := r.disk("b", 100)
			wire(r.r1, r.r1.Route(a, b))
			r.r1.RoutesAlike("")
			r.read(lines("log", 0, 11))
			r.expect(toA, "6", "8", "10")
			r.expect(toB, "0", "2", "4", "6", "8", "10")
			r.expectMetric("r1", "EventSetAsideCount", 0)
		})
	}
}

// multiplex sends even events to one channel, and odd ones to another.
func (r *claimRig) multiplex(even, odd string) (toEven, toOdd *agenttest.Capture) {
	evens, toEven := r.disk(even, 100)
	odds, toOdd := r.disk(odd, 100)
	ifEven, otherwise := r.r1.Route(evens), r.r1.Route(odds)
	r.r1.Select(func(e *event.Draft) *agent.Route {
		if isEven(e) {
			return ifEven
		}
		return otherwise
	})
	return toEven, toOdd
}

func TestMultiplexingAfterOneChannelHasLostItsPuts(t *testing.T) {
	for _, c := range []struct {
		name          string
		before, after string // the rules, if any
		even, odd     string
		evens         []string
	}{
		{"the same rules", "x", "x", "a", "b", []string{"4"}},
		// With its old claims, channel a would skip the odd events that b has lost.
		{"edited rules", "x", "y", "b", "a", []string{"0", "2", "4"}},
		{"rules that become unsure", "x", "", "b", "a", []string{"0", "2", "4"}},
		{"unsure rules", "", "", "b", "a", []string{"0", "2", "4"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := newHost(t)
			r := h.agent()
			r.multiplex("a", "b")
			if c.before != "" {
				r.r1.RoutesAlike(c.before)
			}
			r.read(lines("log", 0, 4))
			h.lose("b")

			r = h.agent()
			toEven, toOdd := r.multiplex(c.even, c.odd)
			if c.after != "" {
				r.r1.RoutesAlike(c.after)
			}
			r.read(lines("log", 0, 6))
			r.expect(toEven, c.evens...)
			r.expect(toOdd, "1", "3", "5")
			for _, queue := range r.queues {
				streams := queue.(channel.Exact).Streams()
				isObsolete := func(stream string) bool { return !strings.HasPrefix(stream, "r1."+c.after+".") }
				if slices.ContainsFunc(streams, isObsolete) {
					t.Errorf("a channel still holds %q", streams)
				}
			}
		})
	}
}

func TestAnOptionalChannelClaimsNothing(t *testing.T) {
	r := newHost(t).agent()
	a, _ := r.disk("a", 100)
	b, toB := r.disk("b", 100)
	r.r1.SendAll(r.r1.Route(a).Optional(b))
	r.read(lines("log", 0, 3), lines("log", 0, 4))
	r.expect(toB, numbers(0, 4)...)
	if streams := r.queues[1].(channel.Exact).Streams(); len(streams) > 0 {
		t.Errorf("it holds %q", streams)
	}
}

func TestARefusedOfferClaimsNothing(t *testing.T) {
	r := newHost(t).agent()
	c, out := r.disk("a", 4)
	r.r1.SendAll(r.r1.Route(c))
	out.SetDown(true)
	r.start()
	offer := func(from, to int) error {
		b := batch(numbers(from, to)...)
		run := event.Run{Stream: "sender"}
		for n := from; n < to; n++ {
			run.Positions = append(run.Positions, uint64(n))
		}
		b.Provenance.Runs = []event.Run{run}
		_, err := r.Out.Offer(t.Context(), b)
		return err
	}
	if err := offer(3, 6); err != nil {
		t.Fatal(err)
	}
	if err := offer(0, 3); !errors.Is(err, source.ErrFull) {
		t.Fatalf("got %v, want a full channel", err)
	}
	out.SetDown(false)
	agenttest.Eventually(t, "room", func() bool { return offer(0, 7) == nil })
	r.expect(out, "3", "4", "5", "0", "1", "2", "6")
}

func TestWhatOverflowsAtAStopIsNotClaimed(t *testing.T) {
	h := newHost(t)
	r := h.agent()
	c, out := r.disk("a", 4)
	reader := &backlogReader{}
	r2 := r.Source("r2", reader)
	r2.SendAll(r2.Route(c))
	r.r1.SendAll(r.r1.Route(c))
	out.SetDown(true)
	r.start()
	r.expectMetric("a", "EventPutAttemptCount", 6)
	r.stop(0)
	r.expectMetric("r2", "EventAcceptedCount", 8)

	// Without the saved events, only reading again can bring them.
	saved, _ := filepath.Glob(filepath.Join(h.dir, "a", "data", "flumec-channels", "a", "saved", "*.events"))
	if len(saved) != 1 {
		t.Fatalf("the saved files are %q", saved)
	}
	if err := os.Remove(saved[0]); err != nil {
		t.Fatal(err)
	}
	r = h.agent()
	c, out = r.disk("a", 4)
	r2 = r.Source("r2", reader)
	r2.SendAll(r2.Route(c))
	r.r1.SendAll(r.r1.Route(c))
	r.start()
	r.expect(out, numbers(0, 8)...)
}

// backlogReader puts eight events at each start, and does not give up at a stop.
type backlogReader struct{ agenttest.Feed }

func (b *backlogReader) Run(ctx context.Context) error {
	for from := 0; from < 8; from += 2 {
		if _, err := b.Out.Put(context.WithoutCancel(ctx), lines("log", from, from+2)); err != nil {
			return err
		}
	}
	return nil
}
