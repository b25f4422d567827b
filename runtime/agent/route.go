package agent

import (
	"slices"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/aside"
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

	pending  pendingPuts // guarded by the source's mutex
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
	s.putSize = min(s.putSize, max(c.limits.TransactionCapacity, 1))
	s.backlogPutSize = s.putSize
	s.storage.useFolderOf(c)
	if !optional {
		c.sourceWakeups = append(c.sourceWakeups, s.progress)
	}
	return t
}

func byChannel(a, b *target) int { return a.channel.index - b.channel.index }

// shareChannels has a source with a backlog leave half of a small channel to the
// channel's other sources, which could otherwise put only when it is empty.
func (s *Source) shareChannels() {
	for _, t := range s.targets {
		c := t.channel
		shared := slices.ContainsFunc(s.agent.sources, func(other *Source) bool { return other != s && other.feeds(c) })
		if shared && c.limits.Capacity > 1 {
			s.backlogPutSize = min(s.backlogPutSize, c.limits.Capacity/2)
		}
	}
}

func (s *Source) feeds(c *Channel) bool {
	return slices.ContainsFunc(s.targets, func(t *target) bool { return t.channel == c })
}

// share is one channel's part of a transaction.
type share struct {
	*target
	channel.Lease
}

// divide runs some of a batch's events through the interceptors and the selector, and
// appends each channel's share, in the order of the channels. It also returns the
// events to set aside.
func (s *Source) divide(shares []share, from *input, events []event.Event) ([]share, []aside.Entry) {
	given := len(events)
	var rejected []aside.Entry
	route := s.always
	if route == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.stages.routeOf != nil {
			events, route = s.useRoutes(events, from.routes)
		} else {
			events, route, rejected = s.intercept(from.batch, events)
		}
		if route == nil {
			return s.scatter(shares, events), rejected
		}
	}
	if len(events) == 0 || len(route.targets) == 0 {
		return shares, rejected
	}
	lease := s.lend(&from.loan, events, given)
	for _, t := range route.targets {
		lease.Owner.Retain()
		shares = append(shares, share{t, lease})
	}
	lease.Owner.Release()
	return shares, rejected
}

// scatter copies each event to the shares of its route. With copies, a stalled
// channel does not keep the others' events in memory.
func (s *Source) scatter(shares []share, events []event.Event) []share {
	for _, t := range s.targets {
		var b *event.Batch
		for start := 0; start < len(events); {
			end := s.endOfRun(start)
			if slices.Contains(s.routes[start].targets, t) {
				if b == nil {
					b = t.batches.Get()
				}
				b.AddCopies(events[start:end])
			}
			start = end
		}
		if b != nil {
			lease := s.lend(&loan{batch: b}, b.Events, len(b.Events))
			shares = append(shares, share{t, lease})
			b.Release()
		}
	}
	return shares
}

// endOfRun returns the index of the first event after start that has another route.
func (s *Source) endOfRun(start int) int {
	end := start + 1
	for end < len(s.routes) && s.routes[end] == s.routes[start] {
		end++
	}
	return end
}
