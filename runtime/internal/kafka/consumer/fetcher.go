package consumer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

const (
	// By default the fetchers share fetchBudget, and each gets at least leastFetch.
	fetchBudget = 4 << 20
	leastFetch  = 512 << 10
	// idlePause is that of a fetcher whose partitions are all waiting for something.
	idlePause = 50 * time.Millisecond
)

var errUnanswered = errors.New("the broker's answer leaves it out")

// fetcher reads the partitions that one broker leads. In each round it claims those that
// need the earliest step, takes that step for all of them at once, and releases them.
//
// A claim keeps a partition's records in order when its leader moves: the new leader's
// fetcher waits until the old one has handed over what it got.
type fetcher struct {
	consumer *Consumer
	pool     *fetcherPool
	conn     *broker.Conn
	pacer    pacer
	request  broker.Writer // kept for its memory

	// These describe the present round.
	step     step
	claims   []claim
	maxBytes int // of a fetch
}

// claim is a partition that a fetcher has to itself for a round. Apart from the partition,
// its fields need no lock.
type claim struct {
	partition *partition

	// These are as they were when the round began.
	leaderEpoch int32
	furthest    position // see partition.furthestKnown
	previousErr error

	// These are what the round learns.
	offset int64 // of the next record to fetch
	err    error
}

func newFetcher(pool *fetcherPool, leader string) *fetcher {
	c := pool.consumer
	return &fetcher{
		consumer: c,
		pool:     pool,
		conn:     c.cluster.Conn(leader),
		pacer:    pacer{settings: &c.settings.Client, pace: gather.Pace{Clock: c.settings.Clock}},
	}
}

// run returns when ctx ends, or the broker leads none of our partitions any more.
func (f *fetcher) run(ctx context.Context) {
	defer f.conn.Close()
	for ctx.Err() == nil {
		stillLeads := f.claimPartitions()
		if !stillLeads {
			return
		}
		if len(f.claims) == 0 {
			component.Sleep(ctx, idlePause)
			continue
		}
		if err := f.takeStep(ctx); err != nil {
			f.failClaims(err)
		}
		f.releaseClaims(ctx)
	}
}

// takeStep returns an error that concerns all claims. Others it leaves in theirs.
func (f *fetcher) takeStep(ctx context.Context) error {
	switch f.step {
	case stepFindStart:
		f.findStarts(ctx)
		return nil
	case stepValidate:
		return f.validate(ctx)
	default:
		return f.fetch(ctx)
	}
}

// claimPartitions begins a round. If the broker leads none of ours, it takes the fetcher out
// of the pool, under the same lock, so that route starts another when one is needed.
func (f *fetcher) claimPartitions() (stillLeads bool) {
	c := f.consumer
	c.mu.Lock()
	defer c.mu.Unlock()
	f.claims = f.claims[:0]
	f.step = stepFetch
	f.maxBytes = f.maxBytesLocked()
	now := time.Now()
	for _, p := range c.partitions {
		if p.leader == f.conn.Address {
			stillLeads = true
			f.considerLocked(p, now)
		}
	}
	if !stillLeads {
		delete(f.pool.hasFetcher, f.conn.Address)
		return false
	}

	// A broker fills its answer in this order, so those that have waited go first.
	slices.SortFunc(f.claims, func(a, b claim) int {
		byWait := a.partition.servedAt.Compare(b.partition.servedAt)
		return cmp.Or(byWait, compareNames(a.partition.name, b.partition.name))
	})
	for _, claim := range f.claims {
		claim.partition.claimed = true
		claim.partition.watchedAt = now
	}
	return true
}

// considerLocked adds a partition to the round if no other needs an earlier step.
func (f *fetcher) considerLocked(p *partition, now time.Time) {
	c := f.consumer
	needed := p.nextStep(now)
	if needed == stepWait {
		return
	}
	if p.mayHaveBeenReplaced(now, c.settings.Client.FetchMaxWait) {
		c.metadataWanted.Store(true)
		c.wakeSupervisor()
		return
	}
	if needed < f.step {
		f.step = needed
		f.claims = f.claims[:0]
	}
	if needed == f.step {
		f.claims = append(f.claims, claim{
			partition:   p,
			leaderEpoch: p.leaderEpoch,
			furthest:    p.furthestKnown(),
			previousErr: p.failure.err,
			offset:      p.fetched,
		})
	}
}

func (f *fetcher) maxBytesLocked() int {
	if configured := f.consumer.settings.Client.FetchMaxBytes; configured != nil {
		return *configured
	}
	return max(fetchBudget/len(f.pool.hasFetcher), leastFetch)
}

// releaseClaims ends a round, and records what it has learnt.
func (f *fetcher) releaseClaims(ctx context.Context) {
	c := f.consumer
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	for _, claim := range f.claims {
		p := claim.partition
		p.claimed = false
		if claim.offset != p.fetched {
			p.fetched = claim.offset
			p.servedAt = now
		}
		if ctx.Err() != nil {
			continue // An error is then our own doing.
		}
		// A validation comes after every failure, so its success does not show that the cause is gone.
		recovered := p.failure.err != nil && f.step != stepValidate && !p.mustRewind()
		if claim.err != nil {
			p.noteFailure(claim.err)
			c.wakeSupervisor()
		} else if recovered {
			p.noteRecovery()
			c.wakeSupervisor()
		}
	}
}

func (f *fetcher) failClaims(err error) {
	for i := range f.claims {
		f.claims[i].err = err
	}
}

// findClaim returns the claim on a partition, or nil. Brokers usually answer in the order of
// the request, so it looks first at the place that the partition has in the answer.
func (f *fetcher) findClaim(name TopicPartition, place int) *claim {
	if place < len(f.claims) && f.claims[place].partition.name == name {
		return &f.claims[place]
	}
	for i := range f.claims {
		if f.claims[i].partition.name == name {
			return &f.claims[i]
		}
	}
	return nil
}

func topicOfClaim(c claim) string { return c.partition.name.Topic }
