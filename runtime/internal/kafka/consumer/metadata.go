package consumer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// topicMetadata is what the brokers said at one time of the topics that concern us.
type topicMetadata struct {
	topics map[string]broker.Topic
	// subscribed names, in order, those of them that this member should read.
	subscribed []string
}

// loadMetadata asks for the topics, and notices those that have been deleted.
func (c *Consumer) loadMetadata(ctx context.Context) (topicMetadata, error) {
	settings := &c.settings
	// With a pattern no topic is named, so this gets all of them.
	topics, err := c.cluster.Metadata(ctx, c.group.coordinator, settings.Topics, settings.Client.CreateTopics)
	if err != nil {
		return topicMetadata{}, err
	}
	metadata := topicMetadata{topics: topics, subscribed: settings.Topics}
	if settings.Pattern != nil {
		metadata.subscribed = c.matchingTopics(topics)
	} else if err := c.addTopicsOfOtherMembers(ctx, metadata); err != nil {
		return topicMetadata{}, err
	}
	c.noticeDeletions(metadata)
	c.rememberInitialSizes(metadata)
	return metadata, nil
}

func (c *Consumer) matchingTopics(topics map[string]broker.Topic) (names []string) {
	for name, topic := range topics {
		matches, err := c.settings.Pattern.Match([]byte(name))
		if err != nil {
			c.env.Warn("kafka.topics.regex cannot judge a topic", slog.String("topic", name), component.Err(err))
			continue
		}
		excluded := topic.Internal && c.settings.Client.ExcludeInternal
		if matches && !excluded {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// addTopicsOfOtherMembers is for the group's leader, which must notice when any topic
// that it has divided gains a partition.
func (c *Consumer) addTopicsOfOtherMembers(ctx context.Context, metadata topicMetadata) error {
	var others []string
	for name := range c.group.topicSizes {
		if !slices.Contains(metadata.subscribed, name) {
			others = append(others, name)
		}
	}
	if len(others) == 0 {
		return nil
	}
	topics, err := c.cluster.Metadata(ctx, c.group.coordinator, others, false)
	if err != nil {
		return err
	}
	maps.Copy(metadata.topics, topics)
	return nil
}

// rememberInitialSizes does nothing after its first call.
func (c *Consumer) rememberInitialSizes(metadata topicMetadata) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.initialSizes != nil {
		return
	}
	c.initialSizes = metadata.subscribedSizes()
	for _, name := range metadata.subscribed {
		// A topic that we may not see shows no partitions, though they may be of any age.
		if errors.Is(metadata.topics[name].Err, broker.TopicAuthorizationFailed) {
			c.initialSizes[name] = math.MaxInt32
		}
	}
	c.applyMemoryLocked()
}

// isNewLocked reports whether a partition has appeared while this consumer ran, or since its last stop.
func (c *Consumer) isNewLocked(name TopicPartition) bool {
	return int(name.Index) >= c.initialSizes[name.Topic]
}

// treatAsNewLocked makes that true of all of a topic's partitions.
func (c *Consumer) treatAsNewLocked(topic string) { delete(c.initialSizes, topic) }

// subscribedSizes returns the number of partitions in each subscribed topic.
func (m topicMetadata) subscribedSizes() map[string]int {
	sizes := map[string]int{}
	for _, name := range m.subscribed {
		sizes[name] = len(m.topics[name].Leaders)
	}
	return sizes
}

// leaderOf returns the address of a partition's leader, which is empty if it has none, and its epoch.
func (m topicMetadata) leaderOf(name TopicPartition) (address string, epoch int32) {
	topic := m.topics[name.Topic]
	if name.Index < 0 || int(name.Index) >= len(topic.Leaders) {
		return "", broker.NoEpoch
	}
	return topic.Leaders[name.Index], topic.Epochs[name.Index]
}

// firstUnreadable says why one of the subscribed topics cannot be read, if that is so.
func (m topicMetadata) firstUnreadable() error {
	for _, name := range m.subscribed {
		err := m.topics[name].Err
		if errors.Is(err, broker.UnknownTopicOrPartition) {
			return fmt.Errorf("topic %s does not exist yet (%w)", name, err)
		}
		if err != nil {
			return fmt.Errorf("topic %s: %w", name, err)
		}
	}
	return nil
}
