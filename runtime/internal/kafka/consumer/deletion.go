package consumer

// A topic that is deleted and made again has other records at the same offsets, all of
// which are new to us. It is known by its id. Brokers before Kafka 2.8 have none, and there
// the signs are that the topic was missing, or that the group's offsets went with it.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

const (
	// signer is the first word of a signature.
	signer = "flumec"
	// A fetch names its topic and not the id. While fetches follow one another, a deletion
	// makes one of them fail. After a gap of maxFetchGap, metadata must come first.
	maxFetchGap = 2 * time.Second
)

// mayHaveBeenReplaced reports whether the partition's topic could have been made again unnoticed.
func (p *partition) mayHaveBeenReplaced(now time.Time, fetchMaxWait time.Duration) bool {
	return now.Sub(p.watchedAt) > maxFetchGap+fetchMaxWait
}

// signatureFor returns the metadata for the offsets that we commit in a topic. Kafka's tools commit
// none, so an offset that an operator has set is told from ours even if the number is the same.
// And the id exposes a commit that reached the group after the topic's successor was made.
func signatureFor(id broker.TopicID) string {
	if !id.Known() {
		return signer
	}
	return signer + " " + id.Topic + " " + id.Cluster
}

// isOfEarlierTopic reports whether a signature was made for an earlier topic of the same
// name. One from another cluster was not: a mirror copies it along with an offset of its own.
func isOfEarlierTopic(signature string, present broker.TopicID) bool {
	words := strings.SplitN(signature, " ", 3)
	if !present.Known() || len(words) != 3 || words[0] != signer {
		return false
	}
	signed := broker.TopicID{Topic: words[1], Cluster: words[2]}
	return signed.Cluster == present.Cluster && signed.Topic != present.Topic
}

// noticeDeletions compares metadata with what came before.
func (c *Consumer) noticeDeletions(metadata topicMetadata) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, oldID := range c.topicIDs {
		topic, listed := metadata.topics[name]
		missing := !listed || errors.Is(topic.Err, broker.UnknownTopicOrPartition)
		replaced := oldID.Known() && topic.ID.Known() && topic.ID != oldID
		if missing || replaced {
			c.forgetTopicLocked(name)
		}
	}
	for _, name := range metadata.subscribed {
		topic := metadata.topics[name]
		if topic.Err == nil && !c.topicIDs[name].Known() {
			c.topicIDs[name] = topic.ID
		}
	}
}

// noticeDroppedOffsets finds whether a failing partition's topic, which has no id, was deleted.
func (c *Consumer) noticeDroppedOffsets(ctx context.Context) error {
	suspects := c.namesOfPartitions(func(p *partition) bool {
		return p.failure.err != nil && p.committed != unknownOffset && !p.topicID.Known()
	})
	slices.SortFunc(suspects, compareNames)
	offsets, err := c.fetchCommitted(ctx, suspects)
	if err != nil {
		return err
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	for name, stored := range offsets {
		if stored.offset == unknownOffset {
			c.forgetTopicLocked(name.Topic)
		}
	}
	return nil
}

// forgetTopicLocked acts on a deletion. If the topic was only out of sight, no harm is
// done, since the group still has its offsets.
func (c *Consumer) forgetTopicLocked(topic string) {
	delete(c.topicIDs, topic)
	c.treatAsNewLocked(topic)
	for _, p := range c.partitions {
		if p.name.Topic == topic {
			p.deleted = true
			c.mustSaveMark = c.lastMark // Events that are still on their way are the only copies.
		}
	}
}
