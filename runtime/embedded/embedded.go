// Package embedded runs an agent inside another Go program. The package that
// flumec gen --package writes gives these types its own names.
package embedded

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// ErrStopped is the error of a put after Stop.
var ErrStopped = errors.New("the agent is stopped")

// Event is a body and its headers.
type Event struct {
	Headers map[string]string
	Body    []byte
}

// Options is how to run an agent. The zero value is usable.
type Options struct {
	// Log gets the agent's messages. The default is slog's.
	Log *slog.Logger
	// Properties supplies ${sys:NAME}, and Flume's -D settings.
	Properties map[string]string
	// StateDir holds saved and set-aside events, in place of $HOME/.flumec.
	StateDir string
	// MaxDelay is the longest that a trickle of events waits, so as to be delivered
	// together. A second saves most of the CPU time of a light load. With 0, none waits.
	MaxDelay time.Duration
}

// Agent is a running agent. It is safe for concurrent use.
type Agent struct {
	agent *agent.Agent
	out   source.Output

	mu      sync.Mutex
	stopped bool
	puts    sync.WaitGroup
}

// Start starts the agent that wire makes, whose result gets the events.
func Start(info agent.Info, wire func(*agent.Agent) *agent.Source, o Options) (*Agent, error) {
	a := agent.New(info, agent.Options{Log: o.Log, Properties: o.Properties, StateDir: o.StateDir, MaxDelay: o.MaxDelay})
	inlet := wire(a)
	if err := a.Start(); err != nil {
		return nil, err
	}
	return &Agent{agent: a, out: inlet.Output()}, nil
}

// Put queues one event. See PutAll.
func (a *Agent) Put(ctx context.Context, e Event) error { return a.put(ctx, []Event{e}, true) }

// PutAll copies events to the channel, all or none. When it returns nil they are
// queued, and on the disk if the channel is a file channel. It fails if the
// channel stays full for its keep-alive, or if there are more events than its
// transactionCapacity.
func (a *Agent) PutAll(ctx context.Context, events []Event) error { return a.put(ctx, events, false) }

func (a *Agent) put(ctx context.Context, events []Event, singly bool) error {
	a.mu.Lock()
	if a.stopped {
		a.mu.Unlock()
		return ErrStopped
	}
	a.puts.Add(1)
	a.mu.Unlock()
	defer a.puts.Done()

	b := a.out.NewBatch()
	b.Provenance.Singly = singly
	for _, e := range events {
		headers := b.NewHeaders(len(e.Headers))
		for name, value := range e.Headers {
			headers = append(headers, event.Header{Name: name, Value: b.Use(copy(b.Spare(len(value)), value))})
		}
		slices.SortFunc(headers, func(x, y event.Header) int { return strings.Compare(x.Name, y.Name) })
		b.Add(headers, b.Copy(e.Body))
	}
	mark, err := a.out.Offer(ctx, b)
	if err != nil {
		return errors.Join(err, ctx.Err())
	}
	return a.out.WaitStored(ctx, mark)
}

// Stop waits for puts that are under way, and delivers what is in memory until
// ctx ends. It saves the rest for the next Start, and fails if it cannot.
func (a *Agent) Stop(ctx context.Context) error {
	a.mu.Lock()
	again := a.stopped
	a.stopped = true
	a.mu.Unlock()
	if again {
		return ErrStopped
	}
	a.puts.Wait()
	return a.agent.Stop(ctx)
}
