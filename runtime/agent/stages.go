package agent

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/stage"
	"github.com/flumec/flumec/runtime/internal/store/aside"
	"github.com/flumec/flumec/runtime/selector"
	"github.com/flumec/flumec/runtime/source"
)

// stages are the interceptors of a source of which some need whole batches. They run
// before a batch is cut into transactions, since they can fail and can add events.
type stages struct {
	all []stage.Stage
	// put is putThroughStages. Through this field, an agent with no stage links none of that.
	put func(ctx context.Context, from *input, events []event.Event, senderWaits bool) (source.Mark, error)
	// routeOf is set if the last stage has the selector.
	routeOf func(selector.Choice) *Route

	mu      sync.Mutex // keeps calls from overlapping
	batches event.Pool
	result  stage.Result
	failing bool
}

// Stage adds a stage after the earlier ones. All of them come before the function of Select.
func (s *Source) Stage(next stage.Stage) {
	s.stages.all = append(s.stages.all, next)
	s.addStageSteps(next)
	s.stages.put = s.putThroughStages
}

// Intercept adds a stage that shows each event to keep, which may change it.
func (s *Source) Intercept(keep func(e *event.Draft) bool) {
	s.Stage(&eachEvent{keep: keep, steps: s.steps.unstaged()})
}

// SelectByStage has the last stage choose among channels, in place of SendAll and Select.
func (s *Source) SelectByStage(channels ...*Channel) { s.stages.routeOf = s.choiceRoutes(channels) }

func (s *Source) openStages() error {
	for _, st := range s.stages.all {
		if err := st.Open(s.env); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) closeStages() {
	// A source that did not stop in time may still be in a stage.
	if !s.stages.mu.TryLock() {
		return
	}
	defer s.stages.mu.Unlock()
	for _, st := range s.stages.all {
		if err := st.Close(); err != nil {
			s.env.Log.Warn("could not close its interceptors", component.Err(err))
		}
	}
}

// staged is what the stages have made of a batch. It has a reference to its own batch.
type staged struct {
	batch    *event.Batch
	routes   []*Route // of its events, if a stage has chosen them
	rejected []aside.Entry
	dropped  []stage.Drop
}

// runStages leaves the given batch as it is, so that it can be tried again.
func (s *Source) runStages(given *event.Batch) (staged, error) {
	st := &s.stages
	st.mu.Lock()
	defer st.mu.Unlock()

	given.Retain()
	done := staged{batch: given}
	var origins []int // of done's events, in the given batch
	for i, next := range st.all {
		out := st.batches.Get()
		st.result.Reset()
		err := next.Run(s.agent.hardStop, done.batch, out, &st.result)
		// Only the first stage can get the very objects that the source made.
		out.Provenance = event.Provenance{Singly: given.Provenance.Singly}
		done.batch.Release()
		done.batch = out
		if err != nil {
			out.Release()
			st.failing = true
			s.env.Failing(err)
			return staged{}, err
		}

		trace := func(origin int) int {
			if i == 0 || origin == stage.UnknownOrigin {
				return origin
			}
			return origins[origin]
		}
		for _, r := range st.result.Rejected {
			// A replay passes every interceptor again, so it needs the event as the source gave it.
			original := r.Event
			if origin := trace(r.Origin); origin != stage.UnknownOrigin {
				original = given.Events[origin]
			}
			done.rejected = append(done.rejected, aside.Entry{Event: event.Clone([]event.Event{original}).Events[0], Reason: r.Reason})
		}
		done.dropped = append(done.dropped, st.result.Dropped...)
		if i < len(st.all)-1 {
			traced := make([]int, len(st.result.Origins))
			for j, origin := range st.result.Origins {
				traced[j] = trace(origin)
			}
			origins = traced
		}
	}
	if st.routeOf != nil {
		done.routes = make([]*Route, len(st.result.Choices))
		for i, choice := range st.result.Choices {
			done.routes[i] = st.routeOf(choice)
		}
	}
	if st.failing {
		st.failing = false
		s.env.Working()
	}
	return done, nil
}

func (s *Source) putThroughStages(ctx context.Context, from *input, events []event.Event, senderWaits bool) (source.Mark, error) {
	part := from.batch
	if len(events) < len(part.Events) {
		part = event.Of(events...)
		part.Provenance.Singly = from.batch.Provenance.Singly
	}
	if senderWaits {
		return s.offerStaged(ctx, part, from.claimed)
	}
	return s.putStaged(ctx, part, from.claimed)
}

// putStaged puts all that the stages make of a batch, or none of it.
func (s *Source) putStaged(ctx context.Context, given *event.Batch, claims claimed) (source.Mark, error) {
	done, err := s.awaitStages(ctx, given)
	if err != nil {
		return 0, err
	}
	defer done.batch.Release()

	events := done.batch.Events
	size := s.transactionSize(len(events))
	in := input{loan: loan{batch: done.batch}, rejected: done.rejected}
	in.heldBy = claims.heldBy
	var mark source.Mark
	for start := 0; start == 0 || start < len(events); start += size {
		end := min(start+size, len(events))
		if done.routes != nil {
			in.routes = done.routes[start:end]
		}
		if end == len(events) {
			in.claims = claims.claims // Only now has a channel had all of the batch.
		}
		mark, err = s.transact(ctx, &in, events[start:end], false)
		if err != nil {
			return 0, err
		}
		// The source cannot go on from the middle of its batch, so the rest must follow.
		ctx = context.WithoutCancel(ctx)
		in.rejected = nil
	}
	if s.agent.overflowing.Load() {
		// The source's bookmark must pass events that are now saved.
		s.markReached(mark)
	}
	s.countStaged(done)
	return mark, nil
}

// awaitStages tries until the stages work. If the stop deadline comes first, events that
// cannot be read again are set aside as they are, for a replay.
func (s *Source) awaitStages(ctx context.Context, given *event.Batch) (staged, error) {
	for failures := 1; ; failures++ {
		done, err := s.runStages(given)
		if err == nil {
			return done, nil
		}
		if ctx.Err() == nil && s.agent.hardStop.Err() != nil {
			done = staged{batch: event.Of()}
			for _, e := range given.Events {
				done.rejected = append(done.rejected, aside.Entry{Event: e, Reason: "its interceptors were down at a stop: " + err.Error()})
			}
			return done, nil
		}
		if !s.pause(ctx, failures) {
			return staged{}, errStopping
		}
	}
}

// offerStaged is Offer for a source with stages.
func (s *Source) offerStaged(ctx context.Context, given *event.Batch, claims claimed) (source.Mark, error) {
	done, err := s.runStages(given)
	if err != nil {
		// Senders show the answer to people who cannot read the agent's log.
		return 0, errors.New("the source's interceptors are down")
	}
	defer done.batch.Release()
	in := input{loan: loan{batch: done.batch}, claimed: claims, routes: done.routes, rejected: done.rejected}
	mark, err := s.transact(ctx, &in, done.batch.Events, true)
	if err == nil {
		s.countStaged(done)
	}
	return mark, err
}

// countStaged counts the events that never reached a transaction.
func (s *Source) countStaged(done staged) {
	dropped := 0
	for _, drop := range done.dropped {
		dropped += drop.Events
	}
	s.filtered.Add(int64(dropped))
	s.accepted.Add(int64(dropped + len(done.rejected)))
}

// eachEvent is a stage of ordinary interceptors.
type eachEvent struct {
	keep  func(*event.Draft) bool
	steps []*Step
	env   *component.Env
	draft event.Draft
}

func (e *eachEvent) Open(env *component.Env) error {
	e.env = env
	return nil
}

func (e *eachEvent) Close() error { return nil }

func (e *eachEvent) Run(_ context.Context, in, out *event.Batch, result *stage.Result) error {
	out.AddCopies(in.Events)
	e.draft = event.NewDraft(out)
	d := &e.draft
	kept, dropped := 0, 0
	watched := anyWatched(e.steps)
	for i := range out.Events {
		d.Load(&out.Events[i])
		d.Unusual = watched
		keep := e.try()
		if d.Rejected() {
			result.Rejected = append(result.Rejected, stage.Rejection{Origin: i, Event: in.Events[i], Reason: d.Err().Error()})
			continue
		}
		if err := d.Err(); err != nil {
			e.env.Counter("GenericProcessingFail").Add(1)
			e.env.Warn("an interceptor could not do its work on an event", component.Err(err))
		}
		if !keep {
			d.Discard()
			dropped++
			continue
		}
		d.Finish(&out.Events[kept])
		result.Origins = append(result.Origins, i)
		kept++
	}
	out.Events = out.Events[:kept]
	if dropped > 0 {
		result.Dropped = append(result.Dropped, stage.Drop{Events: dropped})
	}
	return nil
}

// try turns a panic into a rejection.
func (e *eachEvent) try() (keep bool) {
	defer func() {
		if cause := recover(); cause != nil {
			countPanic(e.steps, &e.draft)
			keep = e.draft.Reject(fmt.Errorf("panic: %v", cause))
		}
	}()
	return e.keep(&e.draft)
}
