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
	signer = "flumec"
	// A fetch names its topic and not the id. While fetches follow one another, a deletion
	// makes one of them fail. After a gap of maxBlindTime, a survey comes first.
	maxBlindTime = 2 * time.Second
)

// isUnwatched reports whether the partition's topic could have been replaced unnoticed.
func (c *Consumer) isUnwatched(p *partition, now time.Time) bool {
	return now.Sub(p.watchedAt) > maxBlindTime+c.settings.Client.FetchMaxWait
}

// sign returns the metadata for the offsets that we commit in a topic. Kafka's tools commit
// none, so an offset that an operator has set is told from ours even if the number is the same.
// And the id exposes a commit that reached the group after the topic's successor was made.
func sign(id broker.TopicID) string {
	if !id.Known() {
		return signer
	}
	return signer + " " + id.Topic + " " + id.Cluster
}

// isOfPredecessor reports whether a signature was made for an earlier topic of the same
// name. One from another cluster is not: a mirror copies it along with an offset of its own.
func isOfPredecessor(signature string, id broker.TopicID) bool {
	words := strings.SplitN(signature, " ", 3)
	return id.Known() && len(words) == 3 && words[0] == signer && words[1] != id.Topic && words[2] == id.Cluster
}

// noticeDeletions compares a survey with the earlier ones.
func (c *Consumer) noticeDeletions(view map[string]broker.Topic, topics []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, before := range c.ids {
		topic, listed := view[name]
		missing := !listed || errors.Is(topic.Err, broker.UnknownTopicOrPartition)
		if missing || before.Known() && topic.ID.Known() && topic.ID != before {
			c.forgetTopic(name)
		}
	}
	for _, name := range topics {
		if topic := view[name]; topic.Err == nil && !c.ids[name].Known() {
			c.ids[name] = topic.ID
		}
	}
}

// noticeDroppedOffsets finds whether a failing partition's topic, which has no id, was deleted.
func (c *Consumer) noticeDroppedOffsets(ctx context.Context) error {
	var suspects []Partition
	c.mu.Lock()
	for name, p := range c.partitions {
		if p.err != nil && p.committed != unknown && !p.id.Known() {
			suspects = append(suspects, name)
		}
	}
	c.mu.Unlock()
	slices.SortFunc(suspects, byName)
	offsets, err := c.fetchOffsets(ctx, suspects)

	c.mu.Lock()
	defer c.mu.Unlock()
	for name, stored := range offsets {
		if stored.offset == unknown {
			c.forgetTopic(name.Topic)
		}
	}
	return err
}

// forgetTopic makes a topic count as one that has appeared while we watched. If it was
// only out of sight, the group still has its offsets. The mutex is held.
func (c *Consumer) forgetTopic(name string) {
	delete(c.ids, name)
	delete(c.original, name)
	for _, p := range c.partitions {
		if p.Topic == name {
			p.deleted = true
			c.keepMark = c.lastMark // Events that are still on their way are the only copies.
		}
	}
}

func (c *Consumer) anyDeleted() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		if p.deleted {
			return true
		}
	}
	return false
}
