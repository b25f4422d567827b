// Package stage is the contract of interceptors that need whole batches, since they
// run in another process. Unlike the others they can fail, and can add events.
package stage

import (
	"context"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/selector"
)

// Stage is some neighbouring interceptors of one source, and perhaps its selector.
// Calls never overlap.
type Stage interface {
	// Open is given the source's environment. An error stops the agent from starting.
	Open(env *component.Env) error

	// Run adds what becomes of in's events to out, which is empty, and fills in the result.
	// It leaves in as it is. An error is an outage, after which the agent tries again.
	// When ctx ends, Run must return within a second.
	Run(ctx context.Context, in, out *event.Batch, result *Result) error

	Close() error
}

// Observed is a Stage whose interceptors run where the agent cannot see them.
type Observed interface {
	// Observe comes before Open. The stage asks for an observer for each interceptor, in order.
	Observe(observerOf func(interceptor string) Observer)
}

// Observer is told, during a Run, what one interceptor does.
type Observer interface {
	// Wants returns how many of the events that pass, and of those that are dropped, to show.
	Wants() (passed, dropped int)
	Show(e event.Event, dropped bool)
	Count(dropped, failed int)
}

// UnknownOrigin is the origin of an event that an interceptor has made anew.
const UnknownOrigin = -1

// Result describes the output of a Run.
type Result struct {
	// Origins has, for each event of the output, the index of the input that it stems from.
	Origins []int
	// Choices has the channels of each, if the stage has the selector.
	Choices  []selector.Choice
	Rejected []Rejection
	Dropped  []Drop
}

// Rejection is an event to set aside.
type Rejection struct {
	Origin int
	Event  event.Event // as it was last seen
	Reason string
}

// Drop counts the events that one interceptor has dropped.
type Drop struct {
	Interceptor string
	Events      int
}

// Reset empties the result, and keeps its memory.
func (r *Result) Reset() {
	r.Origins = r.Origins[:0]
	r.Choices = r.Choices[:0]
	r.Rejected = r.Rejected[:0]
	r.Dropped = r.Dropped[:0]
}
