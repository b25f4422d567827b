package agent

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// The states of a source. It only ever moves down this list, and may skip sourceRunning.
const (
	sourceIdle    int32 = iota // It is not open.
	sourceRunning              // It is open, and Run has yet to return for the last time.
	sourceStopped              // It is open, and puts no more.
)

// Source is a source of an agent, with the way from it to its channels.
type Source struct {
	agent    *Agent
	number   int // in the agent's list, from 1
	impl     source.Source
	rereader source.Rereader // impl, if it can read again
	// moreFollows is set while a source that can read again has more puts at hand.
	moreFollows atomic.Bool
	env         *component.Env
	storage     *storage
	state       atomic.Int32

	claiming       claiming
	stages         stages
	steps          steps
	targets        []*target
	always         *Route                    // the route of every event, or nil
	choose         func(*event.Draft) *Route // the interceptors and the selector
	putSize        int                       // the most events that every channel takes at once
	backlogPutSize int                       // the same, for the parts of a larger batch
	batches        event.Pool
	slack          atomic.Int64 // see maxSlack
	progress       wakeup

	resumed   bool          // It was given a bookmark.
	inherited []*restorer   // Until these have finished, resumeMark is not safe.
	reached   atomic.Uint64 // the last mark of which an event has been delivered or stored
	savedUpTo source.Mark   // After a stop, every event up to it is safe or saved.

	// mu makes interceptors single-threaded, and keeps marks in the order of
	// their puts. It is never held while waiting for room.
	mu     sync.Mutex
	draft  event.Draft
	routes []*Route // of the events just intercepted
	mark   source.Mark

	received, accepted, batchesReceived, batchesAccepted *atomic.Int64
	refusals, failures, faults                           *atomic.Int64
	filtered, unmatched, optionalDrops                   *atomic.Int64
}

// Source adds a source. Give it a way to its channels with SendAll or Select.
func (a *Agent) Source(name string, impl source.Source) *Source {
	s := a.addSource(a.newEnv(component.Source, name), impl)
	s.storage.declared = true
	return s
}

func (a *Agent) addSource(env *component.Env, impl source.Source) *Source {
	s := &Source{agent: a, number: len(a.sources) + 1, impl: impl, env: env, progress: newWakeup(), putSize: maxPutSize, backlogPutSize: maxPutSize}
	if rereader, ok := impl.(source.Rereader); ok && rereader.ReadsAgain() {
		s.rereader = rereader
	}
	s.received = env.Counter("EventReceivedCount")
	s.accepted = env.Counter("EventAcceptedCount")
	s.batchesReceived = env.Counter("AppendBatchReceivedCount")
	s.batchesAccepted = env.Counter("AppendBatchAcceptedCount")
	// Sources whose senders append single events keep these two.
	env.Counter("AppendReceivedCount")
	env.Counter("AppendAcceptedCount")
	s.refusals = env.Counter("ChannelWriteFail")
	s.failures = env.Counter("EventReadFail")
	s.faults = env.Counter("GenericProcessingFail")
	s.filtered = env.Counter("EventFilteredCount")
	s.unmatched = env.Counter("EventUnmatchedCount")
	s.optionalDrops = env.Counter("OptionalChannelDropCount")
	s.storage = a.newStorage(env)
	s.storage.countSetAside()
	a.sources = append(a.sources, s)
	return s
}

// SendAll gives every event of s the same route.
func (s *Source) SendAll(r *Route) { s.always = r }

// Select has each event of s pass through choose, which may change it, and
// returns its route, or nil to drop it. Calls never overlap.
func (s *Source) Select(choose func(e *event.Draft) *Route) { s.choose = choose }

// Output returns the way from s to its channels, for events that a program
// gives the agent itself. Use it only between Start and Stop.
func (s *Source) Output() source.Output { return output{s} }

// open gets the source ready to run. An agent that only drains opens it just to move
// its position over saved events, if there are any.
func (s *Source) open() error {
	s.resume()
	reads := !s.agent.options.NoSources || !s.storage.declared
	if !reads && !s.resumed {
		return nil
	}
	if err := s.openStages(); err != nil {
		return err
	}
	if err := s.impl.Open(s.env, output{s}); err != nil {
		return err
	}
	if reads {
		s.state.Store(sourceRunning)
	} else {
		s.state.Store(sourceStopped)
	}
	return nil
}

// close closes the source, if it is open and no longer in use.
func (s *Source) close() error {
	switch state := s.state.Load(); {
	case state == sourceIdle:
		return nil
	case state == sourceRunning && s.agent.closed.Load():
		s.env.Log.Error("did not stop in time")
		return nil
	}
	return guard(s.env, s.impl.Close)
}

// run keeps the source running until it is finished or the agent stops.
func (s *Source) run(ctx context.Context) {
	defer s.state.Store(sourceStopped)
	for failures := 0; ; {
		began := time.Now()
		accepted := s.accepted.Load()
		// Nothing tells us that a source has recovered, except that it keeps going.
		recovered := time.AfterFunc(2*time.Second, s.env.Working)
		if failures == 0 {
			recovered.Stop()
		}
		err := guard(s.env, func() error { return s.impl.Run(ctx) })
		recovered.Stop()
		if err == nil || ctx.Err() != nil {
			return
		}
		workedForAWhile := time.Since(began) > time.Minute || s.accepted.Load() > accepted
		if workedForAWhile {
			failures = 0
		}
		failures++
		s.failures.Add(1)
		s.env.Failing(err)
		if !component.Sleep(ctx, component.RetryDelay(failures)) {
			return
		}
	}
}

// guard turns a component's panic into an error.
func guard(env *component.Env, f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = panicError{fmt.Errorf("panic: %v", p)}
			env.Warn("panic", component.Err(err), slog.String("stack", string(debug.Stack())))
		}
	}()
	return f()
}
