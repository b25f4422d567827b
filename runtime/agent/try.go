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
	// Err is the reason for that, or a fault after which the event went on.
	Err error
}

// Try passes an event through the interceptors and the selector, and puts it
// nowhere. It is for an agent that is never started.
func (s *Source) Try(e event.Event) (o Outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			o = Outcome{Event: e, Rejected: true, Err: fmt.Errorf("panic: %v", cause)}
		}
	}()
	d := event.NewDraft(event.Of(e))
	d.Load(&e)
	route := s.always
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
