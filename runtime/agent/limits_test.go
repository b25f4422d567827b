package agent_test

import (
	"bytes"
	"context"
	"errors"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/source"
)

// relay is a sink that finishes a batch only once a trickling source has had the
// chance to put another event, so that its channel never empties by itself.
type relay struct {
	agenttest.Capture
	before func()
}

func (r *relay) Flush(ctx context.Context) error {
	r.before()
	return r.Capture.Flush(ctx)
}

func TestATrickleDoesNotStarveALargePut(t *testing.T) {
	r := newRig(t)
	c, trickle := r.queue("c", 100), new(agenttest.Feed)
	out := &relay{before: func() {
		done, cancel := context.WithCancel(t.Context())
		cancel()
		_, _ = trickle.Out.Put(done, batch("tick")) // It must fail while the large put waits.
	}}
	r.Sink("k", out, c)
	for _, s := range []*agent.Source{r.source(), r.Source("trickle", trickle)} {
		s.SendAll(s.Route(c))
	}
	r.start()
	r.put("first")
	ctx, cancel := context.WithTimeout(t.Context(), agenttest.Patience)
	defer cancel()
	for range 20 {
		if _, err := r.Out.Put(ctx, batch(numbers(0, 100)...)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAPutThatNeedsTwoBusyChannelsGetsThrough(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithTimeout(t.Context(), agenttest.Patience)
	var (
		others   sync.WaitGroup
		channels []*agent.Channel
		feeds    []*agenttest.Feed
	)
	for _, name := range []string{"one", "two"} {
		c, feed := r.queue(name, 10), new(agenttest.Feed)
		r.Sink("to-"+name, new(discard), c)
		s := r.Source("into-"+name, feed)
		s.SendAll(s.Route(c))
		channels = append(channels, c)
		feeds = append(feeds, feed)
	}
	s := r.source()
	s.SendAll(s.Route(channels...))
	r.start()
	defer others.Wait()
	defer cancel()
	for _, feed := range feeds {
		others.Go(func() {
			for ctx.Err() == nil {
				_, _ = feed.Out.Put(ctx, batch("tick")) // It fails only at the end.
			}
		})
	}
	for range 50 {
		if _, err := r.Out.Put(ctx, batch(numbers(0, 10)...)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestWaitingForAStuckChannelHoldsUpNoOther(t *testing.T) {
	r := newRig(t)
	open, toOpen := r.outlet("open", 10)
	stuck := r.queue("stuck", 10)
	both := new(agenttest.Feed)
	s := r.Source("both", both)
	s.SendAll(s.Route(open, stuck))
	s = r.source()
	s.SendAll(s.Route(open))
	r.start()

	toOpen.SetDown(true)
	var waiting sync.WaitGroup
	defer waiting.Wait()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	waiting.Go(func() { _, _ = both.Out.Put(ctx, batch(numbers(0, 20)...)) }) // It never finds room for all.
	r.expectMetric("both", "EventAcceptedCount", 10)
	toOpen.SetDown(false)
	r.put(numbers(10, 50)...)
	r.expect(toOpen, numbers(0, 50)...)
}

func holdsBad() *judge {
	return &judge{verdict: func(b *sink.Batch, i int) error {
		if bytes.HasPrefix(b.Events[i].Body, []byte("bad")) {
			b.Hold(i, errors.New("its bucket is stuck"))
		}
		return nil
	}}
}

func onDisk(t *testing.T, capacity int) channel.Channel {
	dir := t.TempDir()
	return file.New(file.Config{Capacity: capacity, TransactionCapacity: capacity, Storage: file.Storage{
		CheckpointDir: dir, DataDirs: []string{dir}, MaxFileSize: 1 << 30, FsyncInterval: 0,
	}})
}

func TestAWaitingEventDoesNotShutOutAPutAsLargeAsTheChannel(t *testing.T) {
	t.Parallel()
	for _, queue := range []channel.Channel{small(100), onDisk(t, 100)} {
		out := holdsBad()
		f := (&agenttest.Flow{Channel: queue, Sink: out}).Start(t)
		f.Put(agenttest.Event("bad"))
		for range 3 {
			f.Put(agenttest.Lines(numbers(0, 100)...)...)
		}
		agenttest.Eventually(t, "the others", func() bool { return out.Count() == 300 })
	}
}

func TestWaitingEventsAloneFillAChannel(t *testing.T) {
	t.Parallel()
	f := (&agenttest.Flow{Channel: small(3), Sink: holdsBad()}).Start(t)
	f.Put(agenttest.Lines("bad", "bad", "bad")...)
	f.WaitLog("its bucket is stuck")
	if _, err := f.Out.Offer(t.Context(), batch("bad")); !errors.Is(err, source.ErrFull) {
		t.Errorf("Offer = %v", err)
	}
}

// expectHeap is for tests that do not run in parallel.
func expectHeap(t *testing.T, megabytes uint64) {
	t.Helper()
	// Pools let go of their batches at the second collection.
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	if stats.HeapAlloc > megabytes<<20 {
		t.Errorf("%d MB are alive, and %d would do", stats.HeapAlloc>>20, megabytes)
	}
}

// putPiece puts a megabyte of lines in one buffer, of which the first few begin with a word.
func putPiece(t *testing.T, f *agenttest.Flow, word string, few int) {
	t.Helper()
	const lineSize = 1000
	b := f.Out.NewBatch()
	b.Spare(1000 * lineSize)
	for i := range 1000 {
		line := b.Use(lineSize)
		clear(line[:len(word)])
		if i < few {
			copy(line, word)
		}
		b.Add(nil, line)
	}
	if _, err := f.Out.Put(t.Context(), b); err != nil {
		t.Fatal(err)
	}
}

func TestFilteredBurstsKeepNoBatchesAlive(t *testing.T) {
	f := &agenttest.Flow{
		Channel:   memory.New(memory.Config{Capacity: 10000, TransactionCapacity: 10}),
		Intercept: func(e *event.Draft) bool { return bytes.HasPrefix(e.Body, []byte("ERROR")) },
	}
	f.SetDown(true)
	f.Start(t)
	for range 200 {
		putPiece(t, f, "ERROR", 10)
	}
	expectHeap(t, 40)
}

// forgetful holds back bad events, and keeps none of the others.
type forgetful struct {
	discard
	good, largest atomic.Int64
	unflushed     int64
}

func (s *forgetful) Write(_ context.Context, b *sink.Batch) error {
	for i, e := range b.Events {
		s.unflushed += int64(len(e.Body))
		if bytes.HasPrefix(e.Body, []byte("bad")) {
			b.Hold(i, errors.New("its bucket is stuck"))
		} else {
			s.good.Add(1)
		}
	}
	return nil
}

func (s *forgetful) Flush(context.Context) error {
	s.largest.Store(max(s.largest.Load(), s.unflushed))
	s.unflushed = 0
	return nil
}

func TestWaitingEventsKeepNoBatchesAlive(t *testing.T) {
	for _, queue := range []channel.Channel{small(2000), onDisk(t, 2000)} {
		out := new(forgetful)
		f := (&agenttest.Flow{Channel: queue, Sink: out}).Start(t)
		for range 100 {
			putPiece(t, f, "bad", 1)
		}
		agenttest.Eventually(t, "the others", func() bool { return out.good.Load() == 100*999 })
		expectHeap(t, 50)
		f.Abort()
	}
}

func TestATransactionIsBoundedInBytes(t *testing.T) {
	t.Parallel()
	out := new(forgetful)
	f := (&agenttest.Flow{Sink: out}).Start(t)
	events := make([]event.Event, 100)
	body := make([]byte, 4<<20)
	for i := range events {
		events[i].Body = body
	}
	if _, err := f.Out.Put(t.Context(), event.Of(events...)); err != nil {
		t.Fatal(err)
	}
	f.Drained()
	if largest := out.largest.Load(); largest > 12<<20 || out.good.Load() != 100 {
		t.Errorf("%d events in transactions of up to %d MB", out.good.Load(), largest>>20)
	}
}

func TestHeadersCountAgainstByteCapacity(t *testing.T) {
	t.Parallel()
	f := &agenttest.Flow{Channel: memory.New(memory.Config{Capacity: 1000, TransactionCapacity: 1, ByteCapacity: 1 << 20})}
	f.SetDown(true)
	f.Start(t)
	heavy := agenttest.Event("", "h", strings.Repeat("x", 1<<20))
	for range 20 {
		if _, err := f.Out.Offer(t.Context(), event.Of(heavy)); errors.Is(err, source.ErrFull) {
			return
		}
	}
	t.Error("a channel of 1 MB took 20 MB of headers")
}

func TestRareBadEventsAreChargedAboutTheirOwnSize(t *testing.T) {
	t.Parallel()
	f := (&agenttest.Flow{Sink: picky(new(atomic.Bool)), Options: agent.Options{SetAsideLimit: 200 * 60}}).Start(t)
	for range 200 {
		f.Put(agenttest.Event("bad"))
		f.Drained()
	}
	if listed := command(t, f.Options, nil, "channel rejected"); strings.Count(listed, `"reason":"too bad"`) != 200 {
		t.Errorf("it lists %.300s", listed)
	}
}
