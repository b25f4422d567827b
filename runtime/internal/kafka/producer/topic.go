package producer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

const (
	// recheck is how long "no such topic" and "no such partition" are believed.
	recheck = time.Second
	// A topic that has not been used for maxIdle is forgotten.
	maxIdle = 5 * time.Minute
)

// ErrTopicName marks an error that is due to a topic's name, and will not pass.
var ErrTopicName = errors.New("bad topic")

// Topic is a topic that events can be added to.
type Topic struct {
	name       string
	partitions []*partition
	err        error // why it cannot be used
	asked      time.Time
	used       time.Time // as of the last refresh
	touched    bool      // used since then
	batchLimit int

	sticky     int // the partition for events with no key
	stickyRoom int // in bytes, until the next one's turn
}

// rotate gives the turn to the next partition that has a leader, and if it can to one that
// has not failed of late.
func (t *Topic) rotate(room int) {
	t.stickyRoom = room
	last := t.sticky
	for i := range t.partitions {
		next := (last + 1 + i) % len(t.partitions)
		part := t.partitions[next]
		if part.leader == "" {
			continue
		}
		if part.shunnedUntil.IsZero() || time.Now().After(part.shunnedUntil) {
			t.sticky = next
			return
		}
		// The one that failed longest ago is the best of a bad choice.
		if best := t.partitions[t.sticky]; best.leader == "" || part.shunnedUntil.Before(best.shunnedUntil) {
			t.sticky = next
		}
	}
}

// Refresh renews what is known of the topics in use, if that is due. Call it
// before each run of events.
func (p *Producer) Refresh(ctx context.Context) error {
	now := time.Now()
	if now.Sub(p.refreshed) < p.settings.Connection.MetadataAge {
		return nil
	}
	for _, part := range p.active {
		part.topic.touched = true
	}
	for name, t := range p.topics {
		if t.touched {
			t.used, t.touched = now, false
		}
		if now.Sub(t.used) > maxIdle {
			delete(p.topics, name)
			p.identity = nil // Its sequence numbers go with it, and the brokers remember them.
		}
		t.batchLimit = p.batchLimit()
	}
	if len(p.topics) > 0 {
		// Only a topic that an event needs is created, not one that was deleted after use.
		if err := p.fetch(ctx, slices.Collect(maps.Keys(p.topics)), false); err != nil {
			for _, part := range p.active {
				part.offlineSince = time.Time{} // The others are no better off.
			}
			return err
		}
	}
	p.refreshed = now
	return nil
}

func (p *Producer) batchLimit() int {
	return min(max(p.settings.BatchBytes, minBatch), p.settings.MaxRequestBytes)
}

// Topic returns the topic of that name, which brokers may create. It is valid
// until the next Refresh or Send.
func (p *Producer) Topic(ctx context.Context, name []byte) (*Topic, error) {
	t := p.topics[string(name)]
	if t == nil {
		if err := client.CheckTopic(string(name)); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrTopicName, err)
		}
		t = &Topic{name: string(name), err: broker.UnknownTopicOrPartition, batchLimit: p.batchLimit()}
		p.topics[t.name] = t
		if err := p.await(ctx, t); err != nil {
			delete(p.topics, t.name)
			return nil, err
		}
	} else if t.err != nil && time.Since(t.asked) > recheck {
		if err := p.ask(ctx, t); err != nil {
			return nil, err
		}
	}
	switch t.touched = true; {
	case t.err == nil:
		return t, nil
	case errors.Is(t.err, broker.InvalidTopic):
		return nil, fmt.Errorf("%w: %s: %w", ErrTopicName, t.name, t.err)
	}
	return nil, t.trouble(t.err)
}

func (t *Topic) trouble(err error) error {
	if errors.Is(err, broker.UnknownTopicOrPartition) {
		err = fmt.Errorf("it does not exist, and the brokers have not created it (%w)", err)
	}
	return &TopicError{t.name, err}
}

// await asks for a topic until it has been created, or max.block.ms has passed.
func (p *Producer) await(ctx context.Context, t *Topic) error {
	for deadline := time.Now().Add(p.settings.MaxBlock); ; {
		if err := p.ask(ctx, t); err != nil {
			return err
		}
		absent := errors.Is(t.err, broker.UnknownTopicOrPartition) || errors.Is(t.err, broker.LeaderNotAvailable)
		if !absent || time.Until(deadline) <= 0 {
			return nil
		}
		if !component.Sleep(ctx, p.backoff()) {
			return ctx.Err()
		}
	}
}

func (p *Producer) backoff() time.Duration {
	return max(p.settings.Connection.RetryBackoff, 10*time.Millisecond)
}

func (p *Producer) ask(ctx context.Context, t *Topic) error {
	err := p.fetch(ctx, []string{t.name}, true)
	t.asked = time.Now()
	return err
}

func (p *Producer) fetch(ctx context.Context, names []string, create bool) error {
	return p.cluster.Any(ctx, func(conn *broker.Conn) error {
		view, err := p.cluster.Metadata(ctx, conn, names, create)
		if err != nil {
			return err
		}
		for _, name := range names {
			t := p.topics[name]
			before := len(t.partitions)
			t.update(view[name])
			if len(t.partitions) < before {
				p.identity = nil // As for a topic that is forgotten.
			}
		}
		return nil
	})
}

func (t *Topic) update(news broker.Topic) {
	if t.err = news.Err; t.err != nil {
		return
	}
	for _, gone := range t.partitions[min(len(news.Leaders), len(t.partitions)):] {
		gone.leader = ""
	}
	t.partitions = t.partitions[:min(len(news.Leaders), len(t.partitions))]
	for i, leader := range news.Leaders {
		if i == len(t.partitions) {
			t.partitions = append(t.partitions, &partition{topic: t, index: int32(i), origin: records.Anonymous})
		}
		t.partitions[i].leader = leader
	}
	t.sticky, t.stickyRoom = rand.IntN(len(t.partitions)), 0
}
