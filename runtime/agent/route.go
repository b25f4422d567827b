package agent

import (
	"slices"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
)

// Route is the channels that an event goes to. One with none discards the
// event, and counts it as unmatched.
type Route struct {
	source  *Source
	targets []*target // in the order of their channels
}

// target is a channel as one source uses it.
type target struct {
	channel  *Channel
	optional bool
	batches  event.Pool // for its share of a batch that takes several routes

	unsafe   ledger      // guarded by the source's mutex
	dropping atomic.Bool // An optional channel stayed full, so nobody waits for it.
}

// Route returns a route of s to the required channels, none of them twice.
func (s *Source) Route(required ...*Channel) *Route {
	return (&Route{source: s}).add(required, false)
}

// Optional adds channels that get a copy if they have room, and returns r.
func (r *Route) Optional(channels ...*Channel) *Route { return r.add(channels, true) }

func (r *Route) add(channels []*Channel, optional bool) *Route {
	s := r.source
	for _, c := range channels {
		i := slices.IndexFunc(s.targets, func(t *target) bool { return t.channel == c && t.optional == optional })
		if i < 0 {
			i, s.targets = len(s.targets), append(s.targets, &target{channel: c, optional: optional})
			s.maxPut = min(s.maxPut, max(c.limits.TransactionCapacity, 1))
			if !optional {
				c.watchers = append(c.watchers, s.progress)
			}
		}
		r.targets = append(r.targets, s.targets[i])
	}
	slices.SortFunc(r.targets, byChannel)
	slices.SortFunc(s.targets, byChannel)
	return r
}

func byChannel(a, b *target) int { return a.channel.index - b.channel.index }

// share is one channel's part of a transaction. It holds a reference to owner.
type share struct {
	*target
	events []event.Event
	owner  *event.Batch
}

// divide runs some of b's events through the interceptors and the selector, and
// appends each channel's share, in the order of the channels.
func (s *Source) divide(shares []share, b *event.Batch, events []event.Event) []share {
	// These events' part of the memory that b keeps alive.
	pinned := int(int64(b.Footprint()) * int64(len(events)) / int64(len(b.Events)))
	route := s.always
	if route == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if events, route = s.intercept(b, events); route == nil {
			return s.scatter(shares, events)
		}
	}
	if len(events) == 0 || len(route.targets) == 0 {
		return shares
	}
	b.Retain()
	events, b = compact(events, b, pinned)
	for _, t := range route.targets {
		b.Retain()
		shares = append(shares, share{t, events, b})
	}
	b.Release()
	return shares
}

// intercept returns the events that go on, and their route if they all have the
// same. It leaves the route of each in s.routes.
func (s *Source) intercept(b *event.Batch, events []event.Event) (kept []event.Event, common *Route) {
	s.draft, s.routes = event.NewDraft(b), s.routes[:0]
	d, mixed := &s.draft, false
	var filtered, unmatched int64
	for i := range events {
		d.Load(&events[i])
		route := s.choose(d)
		if err := d.Err(); err != nil {
			s.faults.Add(1)
			s.env.Warn("an interceptor could not do its work on an event", component.Err(err))
		}
		switch {
		case route == nil:
			filtered++
			d.Discard()
		case len(route.targets) == 0:
			unmatched++
			d.Discard()
		default:
			mixed = mixed || common != nil && route != common
			events[len(s.routes)], common = d.Finish(), route
			s.routes = append(s.routes, route)
		}
	}
	s.filtered.Add(filtered)
	if unmatched > 0 {
		s.unmatched.Add(unmatched)
		s.env.Warn("events match no channel and are discarded; set selector.default to keep them")
	}
	if mixed {
		common = nil
	}
	return events[:len(s.routes)], common
}

// scatter copies each event to the shares of its route. With copies, a stalled
// channel does not keep the others' events in memory.
func (s *Source) scatter(shares []share, events []event.Event) []share {
	for _, t := range s.targets {
		var b *event.Batch
		for start, end := 0, 0; start < len(events); start = end {
			route := s.routes[start]
			for end++; end < len(events) && s.routes[end] == route; {
				end++
			}
			if slices.Contains(route.targets, t) {
				if b == nil {
					b = t.batches.Get()
				}
				b.AddCopies(events[start:end])
			}
		}
		if b != nil {
			copies, owner := compact(b.Events, b, b.Footprint())
			shares = append(shares, share{t, copies, owner})
		}
	}
	return shares
}

// compact moves events to a batch of their own if they use little of the pinned
// bytes that they keep alive. Otherwise a channel full of short reads would hold
// a large buffer for each. It trades the reference to b for one to the result.
func compact(events []event.Event, b *event.Batch, pinned int) ([]event.Event, *event.Batch) {
	const slack = 512
	// Most batches are dense, and their first events already show it.
	need := (pinned - slack) / 4
	for rest := events; need > 0 && len(rest) > 0; {
		n := min(len(rest), 16)
		need -= event.Size(rest[:n])
		rest = rest[n:]
	}
	if need <= 0 {
		return events, b
	}
	clone := event.Clone(events)
	b.Release()
	return clone.Events, clone
}
