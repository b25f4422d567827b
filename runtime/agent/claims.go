package agent

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// claiming is how a source keeps its file channels from having an event twice. See source.Claimer.
//
// A channel's claim covers events that were routed elsewhere too. So a claim is sound only
// while an event that is read again takes the route that it took before. Otherwise one that
// another channel had failed to store could be sent to this one, and skipped.
type claiming struct {
	// routing names the rules by which events are routed, if they are known to give the same
	// route each time. With other rules, earlier claims do not count.
	routing      string
	routingKnown bool

	channels []*Channel // that store claims
	prefix   string     // of the source's streams, among those of other sources

	// Senders that repeat a batch may do so while the first is still being put.
	mu   sync.Mutex
	busy map[string]chan struct{} // by stream; closed when the put has ended
}

// RoutesAlike says that an event which is read again takes the same route, for as long as
// the rules have this name. One route for all events, or one channel, needs no such promise.
func (s *Source) RoutesAlike(rules string) {
	s.claiming.routing = rules
	s.claiming.routingKnown = true
}

// planClaims follows the wiring.
func (s *Source) planClaims() {
	c := &s.claiming
	required := slices.DeleteFunc(slices.Clone(s.targets), func(t *target) bool { return t.optional })
	if len(required) > 1 && s.always == nil && !c.routingKnown {
		return
	}
	c.prefix = s.env.Name + "." + c.routing + "."
	c.busy = map[string]chan struct{}{}
	for _, t := range required {
		if t.channel.exact != nil {
			c.channels = append(c.channels, t.channel)
			s.env.Counter("EventRecognisedCount") // A monitor sees it from the start.
		}
	}
}

// forgetOthersClaims drops those of sources that an edit has removed, renamed or given other rules.
func (c *Channel) forgetOthersClaims() {
	if c.exact == nil {
		return
	}
	obsolete := map[string]uint64{}
	for _, stream := range c.exact.Streams() {
		isOwned := slices.ContainsFunc(c.agent.sources, func(s *Source) bool {
			return slices.Contains(s.claiming.channels, c) && strings.HasPrefix(stream, s.claiming.prefix)
		})
		if !isOwned {
			obsolete[stream] = source.AllOfIt
		}
	}
	c.exact.Forget(obsolete)
}

func (o output) Claiming() bool { return len(o.claiming.channels) > 0 }

func (o output) Claims() (claims []source.Claim) {
	holders := map[string]int{}
	for _, c := range o.claiming.channels {
		for _, name := range c.exact.Streams() {
			stream, isOurs := strings.CutPrefix(name, o.claiming.prefix)
			held := c.exact.Holding(name)
			if isOurs && len(held.Spans) > 0 {
				claims = append(claims, source.Claim{Stream: stream, From: held.Spans[0].Start, End: held.Spans[len(held.Spans)-1].End, Proof: held.Proof})
				holders[stream]++
			}
		}
	}
	required := 0
	for _, t := range o.targets {
		if !t.optional {
			required++
		}
	}
	for i := range claims {
		claims[i].IsEverywhere = holders[claims[i].Stream] == required
	}
	return claims
}

func (o output) Forget(below map[string]uint64) {
	if len(below) == 0 || !o.Claiming() {
		return
	}
	prefixed := make(map[string]uint64, len(below))
	for stream, position := range below {
		prefixed[o.claiming.prefix+stream] = position
	}
	for _, c := range o.claiming.channels {
		c.exact.Forget(prefixed)
	}
}

// claimed is what the channels must know of one transaction's events.
type claimed struct {
	claims []channel.Claim
	// heldBy are the channels that have had these events, and are not given them.
	heldBy []*Channel
}

// claimer cuts a batch into transactions, so that each channel has had all of one or none.
type claimer struct {
	source *Source
	runs   []event.Run
	done   int // events of runs[0]
}

// claimerOf returns a claimer with no runs if the batch needs no claims.
func (s *Source) claimerOf(b *event.Batch) claimer {
	covered := 0
	for _, run := range b.Provenance.Runs {
		covered += len(run.Positions)
	}
	// Claims that do not match their events could lose some.
	if len(s.claiming.channels) == 0 || covered != len(b.Events) {
		return claimer{}
	}
	return claimer{source: s, runs: b.Provenance.Runs}
}

// next returns how many of the next events, up to limit, make a transaction.
func (c *claimer) next(limit int) (events int, result claimed) {
	if c.source == nil {
		return limit, claimed{}
	}
	for events < limit && len(c.runs) > 0 {
		run := &c.runs[0]
		positions := run.Positions[c.done:]
		positions = positions[:min(len(positions), limit-events)]
		if len(positions) > 0 {
			stream := c.source.claiming.prefix + run.Stream
			heldBy, alike := c.holders(stream, positions)
			if events > 0 && !slices.Equal(heldBy, result.heldBy) {
				break
			}
			result.heldBy = heldBy
			result.claims = appendClaims(result.claims, stream, run, c.done, c.done+alike)
			events += alike
			c.done += alike
		}
		if c.done == len(run.Positions) {
			c.runs = c.runs[1:]
			c.done = 0
		}
	}
	return events, result
}

// holders returns the channels that have had the first of some positions, and how many
// positions in a row have the same holders.
func (c *claimer) holders(stream string, positions []uint64) (heldBy []*Channel, alike int) {
	alike = len(positions)
	first := positions[0]
	for _, ch := range c.source.claiming.channels {
		gap := ch.exact.Holding(stream).Spans.Gap(first)
		changesAt := gap.End
		if gap.Start != first {
			heldBy = append(heldBy, ch)
			changesAt = gap.Start
		}
		n, _ := slices.BinarySearch(positions, changesAt)
		alike = min(alike, max(n, 1))
	}
	return heldBy, alike
}

// appendClaims claims the events of a run from one index up to another.
func appendClaims(claims []channel.Claim, stream string, run *event.Run, from, to int) []channel.Claim {
	if run.Ordered {
		claim := channel.Claim{Stream: stream, Replaces: true}
		claim.Span = channel.Span{Start: min(run.Saved, run.Positions[from]), End: run.Positions[to-1] + 1}
		if run.Proof != nil {
			claim.Proof = run.Proof(to)
		}
		return append(claims, claim)
	}
	// A position between two of these may be that of an event which is still to come.
	for i, position := range run.Positions[from:to] {
		if last := len(claims) - 1; i > 0 && claims[last].End == position {
			claims[last].End++
		} else {
			claims = append(claims, channel.Claim{Stream: stream, Span: channel.Span{Start: position, End: position + 1}})
		}
	}
	return claims
}

// isHeldByAll reports whether no channel is left that would take the events.
func (s *Source) isHeldByAll(c claimed) bool {
	return len(c.heldBy) > 0 && !slices.ContainsFunc(s.targets, func(t *target) bool { return !t.optional && !slices.Contains(c.heldBy, t.channel) })
}

// apply drops the shares of channels that have had the events, and gives the others the claims.
func (c claimed) apply(shares []share) []share {
	if c.claims == nil && c.heldBy == nil {
		return shares
	}
	kept := shares[:0]
	for _, sh := range shares {
		if slices.Contains(c.heldBy, sh.channel) {
			sh.Owner.Release()
			continue
		}
		if sh.channel.exact != nil && !sh.optional {
			sh.Claims = c.claims
		}
		kept = append(kept, sh)
	}
	return kept
}

// lockStreams waits until no other put has any of a batch's streams.
func (s *Source) lockStreams(ctx context.Context, runs []event.Run) (unlock func(), err error) {
	c := &s.claiming
	done := make(chan struct{})
	for {
		c.mu.Lock()
		i := slices.IndexFunc(runs, func(run event.Run) bool { return c.busy[run.Stream] != nil })
		if i < 0 {
			break
		}
		other := c.busy[runs[i].Stream]
		c.mu.Unlock()
		select {
		case <-other:
		case <-ctx.Done():
			return nil, errStopping
		}
	}
	defer c.mu.Unlock()
	for _, run := range runs {
		c.busy[run.Stream] = done
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, run := range runs {
			delete(c.busy, run.Stream)
		}
		close(done)
	}, nil
}
