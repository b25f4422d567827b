package agent

import (
	"fmt"
	"log/slog"
	"runtime/debug"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/aside"
	"github.com/flumec/flumec/runtime/selector"
)

const unmatchedCause = "the selector has no channel for it"

// pass is one run of a source's interceptors over some events. Those that go on
// are moved to the front.
type pass struct {
	events []event.Event
	next   int

	last                *Route
	mixed               bool // Not all have the same route.
	filtered, unmatched int64
	rejected            []aside.Entry
}

// intercept returns the events that go on, their route if they all have the
// same, and those to set aside. It leaves the route of each in s.routes.
func (s *Source) intercept(b *event.Batch, events []event.Event) ([]event.Event, *Route, []aside.Entry) {
	s.draft = event.NewDraft(b)
	s.routes = s.routes[:0]
	p := pass{events: events}
	for p.next < len(events) {
		s.advance(&p)
	}
	return s.endPass(&p), p.route(), p.rejected
}

// useRoutes is like intercept, for events whose routes a stage has chosen.
func (s *Source) useRoutes(events []event.Event, routes []*Route) ([]event.Event, *Route) {
	s.routes = s.routes[:0]
	p := pass{events: events}
	for i, route := range routes {
		if len(route.targets) == 0 {
			p.unmatched++
			s.storage.taps.dropped.show(events[i], unmatchedCause)
			continue
		}
		events[len(s.routes)] = events[i]
		s.addRoute(&p, route)
	}
	return s.endPass(&p), p.route()
}

func (s *Source) addRoute(p *pass, route *Route) {
	if p.last != nil && route != p.last {
		p.mixed = true
	}
	p.last = route
	s.routes = append(s.routes, route)
}

// route returns the route of all the events that go on, or nil if they differ.
func (p *pass) route() *Route {
	if p.mixed {
		return nil
	}
	return p.last
}

// endPass counts what was dropped, and returns the events that go on.
func (s *Source) endPass(p *pass) []event.Event {
	s.filtered.Add(p.filtered)
	if p.unmatched > 0 {
		s.unmatched.Add(p.unmatched)
		s.env.Warn("events match no channel and are discarded; set selector.default to keep them")
	}
	return p.events[:len(s.routes)]
}

// advance goes on to the end of the pass, or just past an event that causes a panic.
func (s *Source) advance(p *pass) {
	d := &s.draft
	defer func() {
		if cause := recover(); cause != nil {
			reason := fmt.Sprintf("panic: %v", cause)
			s.env.Warn("panic in an interceptor or a selector", slog.String("error", reason), slog.String("stack", string(debug.Stack())))
			p.rejected = append(p.rejected, aside.Entry{Event: p.events[p.next], Reason: reason})
			countPanic(s.steps.unstaged(), d)
			p.next++
		}
	}()
	watched := anyWatched(s.steps.unstaged())
	for ; p.next < len(p.events); p.next++ {
		d.Load(&p.events[p.next])
		d.Unusual = watched
		route := s.choose(d)
		if err := d.Err(); err != nil {
			if d.Rejected() {
				p.rejected = append(p.rejected, aside.Entry{Event: p.events[p.next], Reason: err.Error()})
				continue
			}
			s.faults.Add(1)
			s.env.Warn("an interceptor could not do its work on an event", component.Err(err))
		}
		switch {
		case route == nil:
			p.filtered++
			d.Discard()
		case len(route.targets) == 0:
			p.unmatched++
			s.storage.taps.dropped.show(d.Event, unmatchedCause)
			d.Discard()
		default:
			d.Finish(&p.events[len(s.routes)])
			s.addRoute(p, route)
		}
	}
}

// Among returns a function that routes each event as sel chooses among channels.
// Call it only from the function given to Select.
func (s *Source) Among(sel selector.Selector, channels ...*Channel) func(*event.Draft) *Route {
	names := make([]string, len(channels))
	for i, c := range channels {
		names[i] = c.env.Name
	}
	if err := sel.Begin(names); err != nil {
		s.agent.errs = append(s.agent.errs, fmt.Errorf("source %s: selector: %w", s.env.Name, err))
	}
	routeOf := s.choiceRoutes(channels)
	return func(e *event.Draft) *Route { return routeOf(sel.Select(&e.Event)) }
}

// choiceRoutes returns a function that makes a route of a choice among channels, once for each choice.
func (s *Source) choiceRoutes(channels []*Channel) func(selector.Choice) *Route {
	// With every target known now, a new route changes nothing but itself.
	s.Route(channels...).Optional(channels...)

	routes := map[selector.Choice]*Route{}
	return func(choice selector.Choice) *Route {
		route := routes[choice]
		if route == nil {
			route = s.Route()
			for i, c := range channels {
				required := choice.Required>>i&1 != 0
				optional := choice.Optional>>i&1 != 0
				if required || optional {
					route.add([]*Channel{c}, !required)
				}
			}
			routes[choice] = route
		}
		return route
	}
}
