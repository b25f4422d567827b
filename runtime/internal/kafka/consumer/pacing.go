package consumer

// A trickle of records waits in Kafka, so that it costs about one fetch and one commit for
// each beat of the agent's clock. It is the broker that does the waiting: a fetcher that has
// caught up asks for an answer at the end of its rest, or as soon as a backlog has built up.
// A rest that finds nothing is followed by an ordinary fetch, which the next record ends.

import (
	"time"

	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
)

const (
	// backlogBytes of records end a rest early.
	backlogBytes = 1 << 20
	// floodBytes from one rest to the next call for shorter rests.
	floodBytes = 4 << 20
	// pastTheBeat is added to the time that we ask for, which is rounded down to milliseconds.
	// An answer just before a beat would be followed by a rest until that same beat.
	pastTheBeat = 2 * time.Millisecond

	// commitEvery is the time between commits that are urgent, and the least between any two.
	commitEvery = 200 * time.Millisecond
	// floodOffsets that are not committed make a commit urgent, since a crash would repeat them.
	floodOffsets = 20_000
)

// hold says how long a broker keeps a fetch: until it has minBytes, and at most for maxWait.
type hold struct {
	minBytes int
	maxWait  time.Duration
}

// fetchOutcome is what an answer to a fetch has brought.
type fetchOutcome struct {
	bytes int
	// newest is the time that its producer gave the latest record.
	newest time.Time
	// caughtUp is set if the broker had no more.
	caughtUp bool
}

// add counts the records of one partition.
func (o *fetchOutcome) add(bytes int, newest time.Time) {
	o.bytes += bytes
	if newest.After(o.newest) {
		o.newest = newest
	}
}

// pacer times the rests of one fetcher.
type pacer struct {
	settings *client.Consumer
	pace     gather.Pace

	restUntil  time.Time // zero if the next fetch is an ordinary one
	rested     bool      // Records may have waited for the last fetch.
	lastAnswer time.Time
	bytes      int // since the fetcher last caught up
}

// nextHold returns the hold for a fetch that is about to be sent, and may bring maxBytes.
func (p *pacer) nextHold(now time.Time, maxBytes int) hold {
	configured := hold{minBytes: p.settings.FetchMinBytes, maxWait: p.settings.FetchMaxWait}
	p.rested = p.restUntil.After(p.lastAnswer)
	rest := p.restUntil.Sub(now)
	if rest <= 0 {
		return configured
	}
	// A backlog in a single partition must be able to reach the size.
	backlog := min(backlogBytes, p.settings.PartitionMaxBytes, maxBytes)
	resting := hold{minBytes: max(backlog, configured.minBytes), maxWait: rest + pastTheBeat}
	if configured.minBytes > 1 {
		// The file has the broker gather already, and may allow it longer than we would.
		resting.maxWait = max(resting.maxWait, configured.maxWait)
	}
	return resting
}

// answered begins a rest if a fetch has brought records, and left none behind.
func (p *pacer) answered(now time.Time, outcome fetchOutcome) {
	// A record that waited came after the previous answer. If it says otherwise, its time is no guide.
	arrival := now
	if p.rested && outcome.newest.After(p.lastAnswer) && outcome.newest.Before(now) {
		arrival = outcome.newest
	}
	p.lastAnswer = now
	p.restUntil = time.Time{}
	p.bytes += outcome.bytes
	if !outcome.caughtUp || p.bytes == 0 {
		return
	}
	p.restUntil = p.pace.Rest(now, arrival, p.bytes >= floodBytes)
	p.bytes = 0
}

// trickleCommitPause returns the time until a commit that is not urgent. That comes a little
// after a beat, when what was fetched on the beat has had time to become safe.
func trickleCommitPause(clock gather.Clock) time.Duration {
	every := min(clock.Delay, time.Second)
	return max(clock.Until(every)+every/8, commitEvery)
}
