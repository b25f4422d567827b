package agenttest

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/source"
)

// Feed is a source that leaves its output to the test.
type Feed struct {
	Out source.Output // set once the agent has started
}

// Open implements source.Source.
func (f *Feed) Open(_ *component.Env, out source.Output) error {
	f.Out = out
	return nil
}

// Run implements source.Source.
func (f *Feed) Run(context.Context) error { return nil }

// Close implements source.Source.
func (f *Feed) Close() error { return nil }

// ErrDown is the error of a Capture that is down.
var ErrDown = errors.New("the destination is down")

// Capture is a sink that keeps copies of what it delivers. The zero value is ready.
type Capture struct {
	written []event.Event

	mu      sync.Mutex
	down    bool
	flushed []event.Event
}

// SetDown makes the sink fail, or work again. It may be called at any time.
func (c *Capture) SetDown(down bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.down = down
}

// Count returns how many events are delivered and not yet taken.
func (c *Capture) Count() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return len(c.flushed)
}

// Events returns the events that are delivered and not yet taken.
func (c *Capture) Events() []event.Event {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.flushed)
}

func (c *Capture) remove(n int) (events []event.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	events, c.flushed = c.flushed[:n:n], c.flushed[n:]
	return events
}

// Open implements sink.Sink.
func (c *Capture) Open(sink.Env) error { return nil }

// BatchSize implements sink.Sink.
func (c *Capture) BatchSize() int { return 100 }

// Write implements sink.Sink.
func (c *Capture) Write(_ context.Context, b *sink.Batch) error {
	c.written = append(c.written, event.Clone(b.Events).Events...)
	return nil
}

// Flush implements sink.Sink.
func (c *Capture) Flush(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	written := c.written
	if c.written = nil; c.down {
		return ErrDown
	}
	c.flushed = append(c.flushed, written...)
	return nil
}

// Close implements sink.Sink.
func (c *Capture) Close(context.Context) error { return nil }
