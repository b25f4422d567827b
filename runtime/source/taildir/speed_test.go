//go:build unix

package taildir

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// discard is an output that counts events.
type discard struct {
	source.Tracker
	pool   event.Pool
	events int
}

func (d *discard) NewBatch() *event.Batch { return d.pool.Get() }
func (d *discard) Safe() source.Mark      { return source.Mark(d.events) }

func (d *discard) Delivered() source.Mark { return d.Safe() }

func (d *discard) Put(_ context.Context, b *event.Batch) (source.Receipt, error) {
	defer b.Release()
	d.events += len(b.Events)
	return source.Receipt{Events: len(b.Events), Mark: d.Safe()}, nil
}

const sampleLines = 50000

// reader returns a function that reads a file of 220-byte lines from its top.
func reader(t testing.TB, offsets bool) func() {
	dir := t.TempDir()
	text := strings.Repeat(strings.Repeat("x", 219)+"\n", sampleLines)
	if err := os.WriteFile(filepath.Join(dir, "a.log"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	config := configFor(dir, `a\.log`, filepath.Join(dir, "position.json"))
	config.FileHeader, config.ByteOffsetHeader = true, offsets
	s, out := New(config).(*tailer), &discard{}
	if err := s.Open(component.NewEnv(component.Source, "r1", slog.New(slog.DiscardHandler), nil), out); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	f := s.dequeue()
	return func() {
		s.startAt(f, position{})
		s.enqueue(f)
		before := out.events
		for busy := true; busy; {
			busy, _ = s.serveNext(t.Context())
		}
		if n := out.events - before; n != sampleLines {
			t.Fatalf("read %d lines", n)
		}
	}
}

func TestAllocations(t *testing.T) {
	for _, offsets := range []bool{false, true} {
		// The race detector makes pools forget, so this is not quite zero.
		if n := testing.AllocsPerRun(3, reader(t, offsets)) / sampleLines; n > 0.01 {
			t.Errorf("byteOffsetHeader=%v: %v allocations for each line", offsets, n)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	read := reader(b, false)
	b.SetBytes(220 * sampleLines)
	for b.Loop() {
		read()
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/sampleLines, "ns/line")
}
