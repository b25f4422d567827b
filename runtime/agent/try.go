package agent

import (
	"errors"
	"fmt"

	"github.com/flumec/flumec/runtime/event"
)

// Outcome is what a source's interceptors and selector make of one event.
type Outcome struct {
	Event event.Event
	// Required and Optional name its channels.
	Required, Optional []string
	// Filtered is set if an interceptor dropped it, and Rejected if it would be set aside.
	Filtered, Rejected bool
	// FilteredBy names that interceptor, if it is a Java class.
	FilteredBy string
	// Err is the reason for a rejection, or a fault after which the event went on.
	Err error
}

// OpenForTrial opens what Try needs, in an agent that is never started. The caller calls done at the end.
func (s *Source) OpenForTrial() (done func(), err error) {
	var o opening
	for _, service := range s.agent.services {
		o.step(service.env, func() error { return service.Open(service.env) }, nil)
	}
	o.step(s.env, s.openStages, nil)
	return func() {
		s.closeStages()
		_ = s.agent.closeServices() // Nothing is at stake.
	}, o.err
}

// Try passes an event through the interceptors and the selector, and puts it nowhere.
// There are several outcomes if a Java class makes several events of it.
func (s *Source) Try(e event.Event) (outcomes []Outcome, err error) {
	if len(s.stages.all) == 0 {
		return []Outcome{s.tryRoute(e, s.always)}, nil
	}
	done, err := s.runStages(event.Of(e))
	if err != nil {
		return nil, err
	}
	for i, made := range done.batch.Events {
		route := s.always
		if done.routes != nil {
			route = done.routes[i]
		}
		outcomes = append(outcomes, s.tryRoute(made, route))
	}
	for _, entry := range done.rejected {
		outcomes = append(outcomes, Outcome{Event: entry.Event, Rejected: true, Err: errors.New(entry.Reason)})
	}
	for _, drop := range done.dropped {
		outcomes = append(outcomes, Outcome{Event: e, Filtered: true, FilteredBy: drop.Interceptor})
	}
	return outcomes, nil
}

// tryRoute calls the function of Select, unless the route is known.
func (s *Source) tryRoute(e event.Event, route *Route) (o Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			o = Outcome{Event: e, Rejected: true, Err: fmt.Errorf("panic: %v", cause)}
		}
	}()
	d := event.NewDraft(event.Of(e))
	d.Load(&e)
	if route == nil {
		route = s.choose(&d)
	}
	if d.Rejected() {
		return Outcome{Event: e, Rejected: true, Err: d.Err()}
	}
	o = Outcome{Filtered: route == nil, Err: d.Err()}
	d.Finish(&o.Event)
	if route == nil {
		return o
	}
	for _, t := range route.targets {
		if t.optional {
			o.Optional = append(o.Optional, t.channel.env.Name)
		} else {
			o.Required = append(o.Required, t.channel.env.Name)
		}
	}
	return o
}

// Err returns what went wrong in wiring, such as a late value that is missing.
func (a *Agent) Err() error { return errors.Join(append(a.errs, a.values.Err())...) }
