package agent

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/stage"
)

// Step is the place of one interceptor in a source's list. It counts what the
// interceptor drops and fails on, and a tap can look at the events there.
type Step struct {
	taps            taps
	name            string
	dropped, failed atomic.Int64
}

// steps is all the interceptors of a source, in order.
type steps struct {
	all    []*Step
	staged int // So many run in stages, and the rest in the function of Select.
}

func (s *steps) unstaged() []*Step { return s.all[s.staged:] }

// Step adds the next interceptor's place.
func (s *Source) Step(interceptor string) *Step {
	step := &Step{name: interceptor}
	step.taps.name("interceptor", s.env.Name+"."+interceptor)
	s.steps.all = append(s.steps.all, step)
	return step
}

// Keeps is given the interceptor's answer about an event, and returns it. It runs for
// every event, and is just small enough to be inlined.
func (s *Step) Keeps(e *event.Draft, keep bool) bool {
	e.Steps++
	if !keep || e.Unusual {
		s.note(e, keep)
	}
	return keep
}

// countedFault is a fault that an earlier step has counted as its own.
type countedFault struct{ error }

func (f countedFault) Unwrap() error { return f.error }

func (s *Step) note(e *event.Draft, keep bool) {
	err := e.Err()
	if _, counted := err.(countedFault); err != nil && !counted { //nolint:errorlint // One that wraps it is new.
		s.failed.Add(1)
		e.Fault(countedFault{err})
	}
	switch {
	case e.Rejected(): // A tap sees it when it is set aside.
	case keep:
		s.taps.passed.show(e.Event, "")
	default:
		s.dropped.Add(1)
		if s.taps.dropped.isWatched() {
			s.taps.dropped.show(e.Event, dropCause(s.name, err))
		}
	}
}

func dropCause(interceptor string, fault error) string {
	if fault != nil {
		return fmt.Sprintf("dropped by interceptor %s, after a fault: %v", interceptor, fault)
	}
	return "dropped by interceptor " + interceptor
}

// anyWatched reports whether the steps must be told of events that simply pass.
// It is asked once for a batch.
func anyWatched(steps []*Step) bool {
	return slices.ContainsFunc(steps, func(s *Step) bool { return s.taps.passed.isWatched() })
}

// countPanic blames the first of some steps that has not answered. If all have, it was the selector.
func countPanic(steps []*Step, e *event.Draft) {
	if e.Steps < len(steps) {
		steps[e.Steps].failed.Add(1)
	}
}

// addStageSteps follows the steps that generated code has added for a stage, or lets the stage add its own.
func (s *Source) addStageSteps(next stage.Stage) {
	if observed, ok := next.(stage.Observed); ok {
		observed.Observe(func(interceptor string) stage.Observer { return observer{s.Step(interceptor)} })
	}
	s.steps.staged = len(s.steps.all)
}

// observer is a Step as a stage sees it.
type observer struct{ step *Step }

func (o observer) Wants() (passed, dropped int) {
	return o.step.taps.passed.wants(), o.step.taps.dropped.wants()
}

func (o observer) Show(e event.Event, dropped bool) {
	if dropped {
		o.step.taps.dropped.show(e, dropCause(o.step.name, nil))
	} else {
		o.step.taps.passed.show(e, "")
	}
}

func (o observer) Count(dropped, failed int) {
	o.step.dropped.Add(int64(dropped))
	o.step.failed.Add(int64(failed))
}

// InterceptorStatus is what one interceptor has done so far.
type InterceptorStatus struct {
	Name    string `json:"name"`
	Dropped int64  `json:"dropped"`
	// Failed counts the events that it could not do its work on, whether they went on or not.
	Failed int64 `json:"failed"`
}

func (s *steps) status() (all []InterceptorStatus) {
	for _, step := range s.all {
		all = append(all, InterceptorStatus{Name: step.name, Dropped: step.dropped.Load(), Failed: step.failed.Load()})
	}
	return all
}
