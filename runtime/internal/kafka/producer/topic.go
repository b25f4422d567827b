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
	// askAgainAfter is how long "no such topic" and "no such partition" are believed.
	askAgainAfter = time.Second
	// A topic that has not been used for maxTopicIdle is forgotten.
	maxTopicIdle = 5 * time.Minute
	// A record batch may grow to at least minBatchLimit, whatever batch.size says.
	minBatchLimit = 256 << 10
)

// ErrTopicName marks an error that is due to a topic's name, and will not pass.
var ErrTopicName = errors.New("bad topic")

// TopicError is trouble with one topic, which may pass while others work.
type TopicError struct {
	Topic string
	Err   error
}

func (e *TopicError) Error() string { return fmt.Sprintf("topic %s: %v", e.Topic, e.Err) }

func (e *TopicError) Unwrap() error { return e.Err }

// IsTopicError reports whether err is a TopicError, or wraps one.
func IsTopicError(err error) bool {
	_, ok := errors.AsType[*TopicError](err)
	return ok
}

// Topic is a topic that events can be added to.
type Topic struct {
	name       string
	partitions []*partition
	err        error // why it cannot be used
	askedAt    time.Time
	batchLimit int // in bytes

	// Use is noted without reading the clock, and dated at the next refresh.
	usedSinceRefresh bool
	lastUsed         time.Time

	sticky     int // the partition for events with no key
	stickyRoom int // in bytes, until the next one's turn
}

// Topic returns the topic of that name, which brokers may create. It is valid
// until the next Refresh or Send.
func (p *Producer) Topic(ctx context.Context, name []byte) (*Topic, error) {
	t := p.topics[string(name)]
	var err error
	if t == nil {
		t, err = p.addTopic(ctx, string(name))
	} else if t.err != nil && t.mayAskAgain() {
		err = p.askForTopic(ctx, t)
	}
	if err != nil {
		return nil, err
	}

	t.usedSinceRefresh = true
	if t.err == nil {
		return t, nil
	}
	if errors.Is(t.err, broker.InvalidTopic) {
		return nil, fmt.Errorf("%w: %s: %w", ErrTopicName, t.name, t.err)
	}
	return nil, t.wrap(t.err)
}

// addTopic fails if the name is illegal or no broker answers. What a broker says against the topic is its err.
func (p *Producer) addTopic(ctx context.Context, name string) (*Topic, error) {
	if err := client.CheckTopic(name); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrTopicName, err)
	}
	t := &Topic{name: name, err: broker.UnknownTopicOrPartition, batchLimit: p.batchLimit()}
	p.topics[name] = t
	if err := p.awaitCreation(ctx, t); err != nil {
		delete(p.topics, name)
		return nil, err
	}
	return t, nil
}

func (p *Producer) batchLimit() int {
	return min(max(p.settings.BatchBytes, minBatchLimit), p.settings.MaxRequestBytes)
}

// awaitCreation asks for a topic until it exists, or max.block.ms has passed.
func (p *Producer) awaitCreation(ctx context.Context, t *Topic) error {
	deadline := time.Now().Add(p.settings.MaxBlock)
	for {
		if err := p.askForTopic(ctx, t); err != nil {
			return err
		}
		absent := errors.Is(t.err, broker.UnknownTopicOrPartition) || errors.Is(t.err, broker.LeaderNotAvailable)
		if !absent || !time.Now().Before(deadline) {
			return nil
		}
		if !component.Sleep(ctx, p.backoff()) {
			return ctx.Err()
		}
	}
}

func (t *Topic) mayAskAgain() bool { return time.Since(t.askedAt) > askAgainAfter }

// askForTopic updates a topic that an event needs, and lets the brokers create it.
func (p *Producer) askForTopic(ctx context.Context, t *Topic) error {
	err := p.updateTopics(ctx, []string{t.name}, true)
	t.askedAt = time.Now()
	return err
}

// Refresh renews what is known of the topics in use, if that is due. Call it
// before each run of events.
func (p *Producer) Refresh(ctx context.Context) error {
	now := time.Now()
	if now.Sub(p.refreshedAt) < p.settings.Connection.MetadataAge {
		return nil
	}
	p.forgetIdleTopics(now)
	for _, t := range p.topics {
		t.batchLimit = p.batchLimit() // A broker's lower limit may have been raised.
	}
	if len(p.topics) > 0 {
		// A topic that was deleted after use is not created again until an event needs it.
		names := slices.Collect(maps.Keys(p.topics))
		if err := p.updateTopics(ctx, names, false); err != nil {
			for _, part := range p.active {
				part.offlineSince = time.Time{} // The others are no better off.
			}
			return err
		}
	}
	p.refreshedAt = now
	return nil
}

func (p *Producer) forgetIdleTopics(now time.Time) {
	for _, part := range p.active {
		part.topic.usedSinceRefresh = true
	}
	for name, t := range p.topics {
		if t.usedSinceRefresh {
			t.lastUsed = now
			t.usedSinceRefresh = false
		}
		if now.Sub(t.lastUsed) > maxTopicIdle {
			delete(p.topics, name)
			p.noteForgottenSequences()
		}
	}
}

func (p *Producer) updateTopics(ctx context.Context, names []string, create bool) error {
	return p.cluster.WithAnyBroker(ctx, func(conn *broker.Conn) error {
		byName, err := p.cluster.Metadata(ctx, conn, names, create)
		if err != nil {
			return err
		}
		for _, name := range names {
			t := p.topics[name]
			sizeBefore := len(t.partitions)
			t.update(byName[name])
			if len(t.partitions) < sizeBefore {
				p.noteForgottenSequences()
			}
		}
		return nil
	})
}

// update keeps the queues of the partitions that still exist.
func (t *Topic) update(metadata broker.Topic) {
	t.err = metadata.Err
	if t.err != nil {
		return
	}
	size := len(metadata.Leaders)
	if size < len(t.partitions) {
		// The topic has been made again. What is queued for the others fails, and is discarded.
		for _, gone := range t.partitions[size:] {
			gone.leader = ""
		}
		t.partitions = t.partitions[:size]
	}
	for len(t.partitions) < size {
		index := int32(len(t.partitions))
		t.partitions = append(t.partitions, &partition{topic: t, index: index, origin: records.Anonymous})
	}
	for index, leader := range metadata.Leaders {
		t.partitions[index].leader = leader
	}
	t.sticky = rand.IntN(size)
	t.stickyRoom = 0
}

// wrap returns a TopicError.
func (t *Topic) wrap(err error) error {
	if errors.Is(err, broker.UnknownTopicOrPartition) {
		err = fmt.Errorf("it does not exist, and the brokers have not created it (%w)", err)
	}
	return &TopicError{Topic: t.name, Err: err}
}
