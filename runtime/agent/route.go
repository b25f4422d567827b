package agent

import (
	"slices"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/aside"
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
	for _, c := range channels {
		r.targets = append(r.targets, r.source.target(c, optional))
	}
	slices.SortFunc(r.targets, byChannel)
	return r
}

func (s *Source) target(c *Channel, optional bool) *target {
	for _, t := range s.targets {
		if t.channel == c && t.optional == optional {
			return t
		}
	}
	t := &target{channel: c, optional: optional}
	s.targets = append(s.targets, t)
	slices.SortFunc(s.targets, byChannel)
	s.maxPut = min(s.maxPut, max(c.limits.TransactionCapacity, 1))
	s.keeper.consider(c)
	if !optional {
		c.watchers = append(c.watchers, s.progress)
	}
	return t
}

func byChannel(a, b *target) int { return a.channel.index - b.channel.index }

// share is one channel's part of a transaction. It holds a reference to owner.
type share struct {
	*target
	events []event.Event
	owner  *event.Batch
}

// divide runs some of b's events through the interceptors and the selector, and
// appends each channel's share, in the order of the channels. It also returns the
// events to set aside.
func (s *Source) divide(shares []share, b *event.Batch, events []event.Event) ([]share, []aside.Entry) {
	// These events' part of the memory that b keeps alive.
	pinned := int(int64(b.Footprint()) * int64(len(events)) / int64(len(b.Events)))
	var rejected []aside.Entry
	route := s.always
	if route == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if events, route, rejected = s.intercept(b, events); route == nil {
			return s.scatter(shares, events), rejected
		}
	}
	if len(events) == 0 || len(route.targets) == 0 {
		return shares, rejected
	}
	b.Retain()
	events, b = compact(events, b, pinned)
	for _, t := range route.targets {
		b.Retain()
		shares = append(shares, share{t, events, b})
	}
	b.Release()
	return shares, rejected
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
