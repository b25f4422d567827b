package intaketest

import (
	"context"
	"net"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// Rig runs a source without an agent, so that a test decides what its senders have
// done, and how the channel behaves, when the stop comes.
type Rig struct {
	Source source.Source
	// FirstWait is how long the first batch waits for the channel.
	FirstWait time.Duration
	// OnOffer, if set, is called for each Offer, which fails with its error.
	OnOffer func() error

	Env *component.Env
	Log agenttest.Log

	source.Output // The rig has only the methods that listeners call.

	t       testing.TB
	ctx     context.Context
	cancel  context.CancelFunc
	started sync.Once
	done    chan struct{}
	waited  sync.Once
	pool    event.Pool
	mu      sync.Mutex
	bodies  []string
}

// Open opens the source. Until Start or Stop, its connections are not accepted.
func (r *Rig) Open(t testing.TB) *Rig {
	t.Helper()
	r.t = t
	r.done = make(chan struct{})
	r.ctx, r.cancel = context.WithCancel(t.Context())
	r.Env = component.NewEnv(component.Source, "r1", r.Log.Logger(), nil)
	if err := r.Source.Open(r.Env, r); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		r.Stop()
		if err := r.Source.Close(); err != nil {
			t.Errorf("close: %v", err)
		}
		if t.Failed() {
			t.Logf("the source's log:\n%s", r.Log.String())
		}
	})
	return r
}

// Start runs the source, unless it runs already.
func (r *Rig) Start() {
	r.started.Do(func() {
		go func() {
			defer close(r.done)
			if err := r.Source.Run(r.ctx); err != nil {
				r.t.Errorf("run: %v", err)
			}
		}()
	})
}

// BeginStop tells the source to stop.
func (r *Rig) BeginStop() {
	r.cancel()
	r.Start()
}

// Stop tells the source to stop, and waits until it has.
func (r *Rig) Stop() {
	r.t.Helper()
	r.BeginStop()
	select {
	case <-r.done:
	case <-time.After(agenttest.Patience):
		r.t.Fatal("the source does not stop")
	}
}

// Dial connects to the source. The network is tcp or udp.
func (r *Rig) Dial(network string) net.Conn {
	r.t.Helper()
	return dial(r.t, network, "127.0.0.1:"+listening.FindStringSubmatch(r.Log.String())[1])
}

// Bodies returns those of all events so far.
func (r *Rig) Bodies() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.bodies)
}

// NewBatch implements source.Output.
func (r *Rig) NewBatch() *event.Batch { return r.pool.Get() }

// Put implements source.Output.
func (r *Rig) Put(_ context.Context, b *event.Batch) (source.Receipt, error) {
	defer b.Release()
	if len(b.Events) > 0 {
		r.waited.Do(func() { time.Sleep(r.FirstWait) })
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bodies = append(r.bodies, agenttest.Bodies(b.Events)...)
	return source.Receipt{Events: len(b.Events)}, nil
}

// Offer implements source.Output.
func (r *Rig) Offer(ctx context.Context, b *event.Batch) (source.Mark, error) {
	if r.OnOffer != nil {
		if err := r.OnOffer(); err != nil {
			b.Release()
			return 0, err
		}
	}
	_, err := r.Put(ctx, b)
	return 0, err
}

// WaitStored implements source.Output.
func (r *Rig) WaitStored(context.Context, source.Mark) error { return nil }
