package producer

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// link is the way to one broker.
type link struct {
	conn           *broker.Conn
	confirmedAt    time.Time // when the broker last said that it had taken a whole request
	throttledUntil time.Time

	// These describe the present round.
	partitions []*partition // that are still to be served
	taken      []*batch     // by the broker
}

// Send delivers what is queued, and follows leaders that move. After an error,
// the rest is still queued. The error is a TopicError only if all are.
func (p *Producer) Send(ctx context.Context) error {
	began := time.Now()
	defer func() { p.sendMillis.Add(time.Since(began).Milliseconds()) }()
	p.template.release()
	for _, part := range p.active {
		part.err = nil
		part.topic.stickyRoom = 0 // Small transactions take turns too.
	}

	retries := 0
	for len(p.active) > 0 {
		obstacle := p.obtainIdentity(ctx)
		if obstacle != nil && !isStartingUp(broker.CodeOf(obstacle)) {
			return obstacle
		}
		if obstacle == nil {
			p.sendRound(ctx)
			obstacle = p.reviewRound()
		}
		if obstacle == nil {
			continue
		}

		p.refreshedAt = time.Time{} // The leaders may have moved.
		retries++
		outOfTries := retries > p.settings.Retries || time.Since(began) > p.deliveryTimeout()
		if IsTopicError(obstacle) || outOfTries {
			return obstacle
		}
		if !component.Sleep(ctx, p.retryPause(retries)) {
			return obstacle
		}
		if err := p.Refresh(ctx); err != nil {
			return err
		}
	}
	p.queuedBytes = 0
	return nil
}

// deliveryTimeout is short by default, so that a sink group fails over soon. The caller tries again.
func (p *Producer) deliveryTimeout() time.Duration {
	switch {
	case p.settings.DeliveryTimeout != nil:
		return *p.settings.DeliveryTimeout
	case p.requiresIdempotence():
		return 2 * time.Minute
	}
	return 2 * time.Second
}

func (p *Producer) backoff() time.Duration {
	return max(p.settings.Connection.RetryBackoff, 10*time.Millisecond)
}

// retryPause doubles with every fourth retry, up to a second.
func (p *Producer) retryPause(retries int) time.Duration {
	doublings := min(retries/4, 4)
	longest := max(p.backoff(), time.Second)
	return min(p.backoff()<<doublings, longest)
}

// sendRound sends each partition's batches until one fails, which leaves the partition with an error.
func (p *Producer) sendRound(ctx context.Context) {
	links := p.routePartitions()
	if len(links) == 0 {
		return
	}
	// Brokers are served side by side. With only one, no goroutine is started.
	var others sync.WaitGroup
	for _, l := range links[1:] {
		others.Go(func() { p.serveLink(ctx, l) })
	}
	p.serveLink(ctx, links[0])
	others.Wait()

	for _, l := range links {
		for _, b := range l.taken {
			p.batches.put(b)
		}
		clear(l.taken)
		l.taken = l.taken[:0]
	}
}

// routePartitions seals the batches, and gives each partition to its leader's link. It returns the links that have any.
func (p *Producer) routePartitions() (links []*link) {
	// A request lists its partitions by topic.
	slices.SortFunc(p.active, func(a, b *partition) int { return cmp.Compare(a.topic.name, b.topic.name) })
	for _, part := range p.active {
		part.err = part.whyUnreachable()
		if part.err != nil {
			continue
		}
		for _, b := range part.batches {
			b.seal(p.compressor)
		}
		l := p.linkTo(part.leader)
		if len(l.partitions) == 0 {
			links = append(links, l)
		}
		l.partitions = append(l.partitions, part)
	}
	return links
}

func (part *partition) whyUnreachable() error {
	if part.topic.err != nil {
		return part.topic.wrap(part.topic.err)
	}
	if part.leader == "" {
		return broker.LeaderNotAvailable
	}
	return nil
}

func (p *Producer) linkTo(address string) *link {
	l := p.links[address]
	if l == nil {
		l = &link{conn: p.cluster.Conn(address)}
		p.links[address] = l
	}
	return l
}

// serveLink makes requests until each of the link's partitions is empty or has failed.
func (p *Producer) serveLink(ctx context.Context, l *link) {
	for len(l.partitions) > 0 {
		if err := p.produce(ctx, l, p.nextRequest(l)); err != nil {
			for _, part := range l.partitions {
				part.err = err
			}
		}
		l.partitions = slices.DeleteFunc(l.partitions, func(part *partition) bool {
			return part.err != nil || len(part.batches) == 0
		})
	}
}

// nextRequest returns as many partitions as have first batches that fit in a request, and at least one.
func (p *Producer) nextRequest(l *link) []*partition {
	size := 0
	for i, part := range l.partitions {
		size += len(part.batches[0].packed)
		if i > 0 && size > p.settings.MaxRequestBytes {
			return l.partitions[:i]
		}
	}
	return l.partitions
}
