package taildir

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/source"
)

// gathering is an output with an agent's clock, which counts its puts and their events.
type gathering struct {
	discard
	gather.Output
	clock       gather.Clock
	puts, lines atomic.Int64
}

func (g *gathering) Clock() gather.Clock { return g.clock }
func (g *gathering) ExpectMore(bool)     {}
func (g *gathering) Hurry()              {}

func (g *gathering) Put(ctx context.Context, b *event.Batch) (source.Receipt, error) {
	g.puts.Add(1)
	g.lines.Add(int64(len(b.Events)))
	receipt := source.Receipt{Events: len(b.Events)}
	b.Release()
	return receipt, ctx.Err()
}

func TestATrickleWaitsInItsFile(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.config.RescanIncrement = time.Hour
	r.config.RescanMax = time.Hour
	r.config.WritePosInterval = time.Hour
	log := r.writer("a.log")
	defer func() { r.must(log.Close()) }()

	out := &gathering{clock: gather.Clock{Origin: time.Now(), Delay: time.Hour}}
	s := New(r.config)
	r.must(s.Open(component.NewEnv(component.Source, "r1", slog.New(slog.DiscardHandler), nil), out))
	defer func() { r.must(s.Close()) }()
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = s.Run(ctx) })
	defer running.Wait()
	defer stop()

	const lines = 50
	for range lines {
		r.write(log, "line\n")
		time.Sleep(leastRest)
	}
	agenttest.Eventually(t, "every line", func() bool { return out.lines.Load() == lines })
	// Each rest is four times as long as the last, so however slow the machine, there are few.
	if puts := out.puts.Load(); puts > 12 {
		t.Errorf("%d lines took %d puts", lines, puts)
	}
}

func TestTheLinesOfManyFilesGoOnTogether(t *testing.T) {
	const files = 200
	r := newRig(t, `.*\.log`)
	for i := range files {
		r.add(fmt.Sprint(i, ".log"), fmt.Sprintln("line", i))
	}
	r.Flow = &agenttest.Flow{Source: New(r.config)}
	r.Options.MaxDelay = time.Hour
	r.Start(t)
	r.Take(files)
	// Each rest is four times as long as the last, so however slow the machine, there are few.
	if wakings := r.Metric("k1", "BatchEmptyCount"); wakings > 20 {
		t.Errorf("the sink ran out of events %d times", wakings)
	}
}
