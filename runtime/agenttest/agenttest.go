// Package agenttest runs one component in a real agent, for its tests.
package agenttest

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/source"
)

// Patience is how long the methods that wait do so before they fail the test.
const Patience = 60 * time.Second

// Flow is a source called r1, a channel c1 and a sink k1. Fill in what is under
// test, then call Start. The rest is supplied.
type Flow struct {
	Source  source.Source   // if nil, Put gives the events
	Channel channel.Channel // if nil, a memory channel of 10,000 with transactions of 1,000
	Sink    sink.Sink       // if nil, Take returns the events
	// Intercept, if set, sees each event as an interceptor does.
	Intercept func(e *event.Draft) (keep bool)
	// Options are the agent's. The home folder and the log are supplied.
	Options agent.Options

	Feed
	Capture

	t     testing.TB
	agent *agent.Agent
	log   Log
	stop  sync.Once
}

// Start starts the agent, and has the test's end stop it.
func (f *Flow) Start(t testing.TB) *Flow {
	t.Helper()
	if err := f.TryStart(t); err != nil {
		t.Fatalf("start: %v", err)
	}
	return f
}

// TryStart is Start for a test that expects an error.
func (f *Flow) TryStart(t testing.TB) error {
	f.t = t
	if f.Source == nil {
		f.Source = &f.Feed
	}
	if f.Channel == nil {
		f.Channel = memory.New(memory.Config{Capacity: 10000, TransactionCapacity: 1000, KeepAlive: 100 * time.Millisecond})
	}
	if f.Sink == nil {
		f.Sink = &f.Capture
	}
	if f.Options.Properties == nil {
		f.Options.Properties = component.Properties{}
	}
	if f.Options.Properties["user.home"] == "" {
		f.Options.Properties["user.home"] = t.TempDir()
	}
	f.Options.Log = f.log.Logger()

	f.agent = agent.New(agent.Info{Name: "a1"}, f.Options)
	c := f.agent.Channel("c1", f.Channel)
	f.agent.Sink("k1", f.Sink, c)
	r := f.agent.Source("r1", f.Source)
	if route := r.Route(c); f.Intercept == nil {
		r.SendAll(route)
	} else {
		r.Select(func(e *event.Draft) *agent.Route {
			if !f.Intercept(e) {
				return nil
			}
			return route
		})
	}
	if err := f.agent.Start(); err != nil {
		return err
	}
	t.Cleanup(func() {
		f.Abort()
		if t.Failed() {
			t.Logf("the agent's log:\n%s", f.Log())
		}
	})
	return nil
}

// Stop stops the agent cleanly, with time to drain.
func (f *Flow) Stop() { f.stopWithin(Patience) }

// Abort stops the agent with no time to drain.
func (f *Flow) Abort() { f.stopWithin(0) }

func (f *Flow) stopWithin(d time.Duration) {
	f.stop.Do(func() {
		ctx, cancel := context.WithTimeout(context.Background(), d)
		defer cancel()
		if err := f.agent.Stop(ctx); err != nil {
			f.t.Errorf("stop: %v", err)
		}
	})
}

// Put puts events from the supplied source, and waits for room.
func (f *Flow) Put(events ...event.Event) {
	f.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	if _, err := f.Out.Put(ctx, event.Clone(events)); err != nil {
		f.t.Fatalf("put: %v", err)
	}
}

// Take waits for the next n events that the supplied sink has flushed.
func (f *Flow) Take(n int) []event.Event {
	f.t.Helper()
	Eventually(f.t, "enough events", func() bool { return f.Count() >= n })
	return f.remove(n)
}

// Drained waits until the channel is empty.
func (f *Flow) Drained() {
	f.t.Helper()
	Eventually(f.t, "an empty channel", func() bool { return f.Channel.Len() == 0 })
}

// Metric returns a counter or gauge of r1, c1 or k1.
func (f *Flow) Metric(of, name string) int64 {
	f.t.Helper()
	return Metric(f.t, f.agent, of, name)
}

// Log returns all that the agent has logged.
func (f *Flow) Log() string { return f.log.String() }

// WaitLog waits until the log holds text.
func (f *Flow) WaitLog(text string) {
	f.t.Helper()
	Eventually(f.t, "the log to say "+text, func() bool { return strings.Contains(f.Log(), text) })
}

// Metric returns a counter or gauge of the named component of an agent.
func Metric(t testing.TB, a *agent.Agent, of, name string) int64 {
	t.Helper()
	for _, env := range a.Components() {
		for _, m := range env.Metrics() {
			if env.Name == of && m.Name == name {
				return m.Value
			}
		}
	}
	t.Fatalf("%s has no metric %s", of, name)
	return 0
}

// Eventually waits until done reports true, and fails the test after Patience.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Lines returns an event with no headers for each body.
func Lines(bodies ...string) []event.Event {
	events := make([]event.Event, len(bodies))
	for i, body := range bodies {
		events[i].Body = []byte(body)
	}
	return events
}

// Event returns an event with a body, and headers given as name, value, name...
func Event(body string, headers ...string) event.Event {
	e := event.Event{Body: []byte(body)}
	for i := 0; i+1 < len(headers); i += 2 {
		e.Headers = event.Set(e.Headers, headers[i], []byte(headers[i+1]))
	}
	return e
}

// Bodies returns the bodies of events.
func Bodies(events []event.Event) []string {
	bodies := make([]string, len(events))
	for i, e := range events {
		bodies[i] = string(e.Body)
	}
	return bodies
}

// Log collects what an agent logs. The zero value is ready.
type Log struct {
	mu   sync.Mutex
	text strings.Builder
}

// Logger returns a logger that writes to l.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}
