package consumer

// Flume 1.6 kept a group's offsets in ZooKeeper. They are copied once, if Kafka has none.

import (
	"context"
	"errors"
	"fmt"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// offsetsToMigrate returns the group's offsets in ZooKeeper, if Kafka has none for the topic.
func (c *Consumer) offsetsToMigrate(ctx context.Context, metadata topicMetadata) (map[TopicPartition]groupOffset, error) {
	if c.migrationDone {
		return nil, nil
	}
	topic := c.settings.Topics[0] // Only a single topic is migrated.
	var partitions []TopicPartition
	for index := range metadata.topics[topic].Leaders {
		partitions = append(partitions, TopicPartition{topic, int32(index)})
	}
	if len(partitions) == 0 {
		return nil, nil // The topic's arrival will bring another join.
	}
	inKafka, err := c.hasAnyCommitted(ctx, partitions)
	if err != nil {
		return nil, err
	}
	if inKafka {
		c.migrationDone = true
		return nil, nil
	}

	inZooKeeper, err := c.settings.ZooKeeper.Offsets(ctx, c.settings.Group, topic)
	if err != nil {
		return nil, fmt.Errorf("group %s has no offsets in Kafka, and its old ones cannot be read (set migrateZookeeperOffsets = false if there are none): %w",
			c.settings.Group, err)
	}
	offsets := map[TopicPartition]groupOffset{}
	for _, name := range partitions {
		offset, found := inZooKeeper[name.Index]
		if found && offset >= 0 {
			offsets[name] = groupOffset{position: position{offset: offset, epoch: broker.NoEpoch}}
		}
	}
	c.migrationDone = len(offsets) == 0
	return offsets, nil
}

// migrate commits what offsetsToMigrate returned, unless another member just has. Only
// a member may commit for a group that is in use, so this follows the join.
func (c *Consumer) migrate(ctx context.Context, generation int32, offsets map[TopicPartition]groupOffset) error {
	if len(offsets) == 0 {
		return nil
	}
	doneByAnother, err := c.hasAnyCommitted(ctx, sortedNames(offsets))
	if err != nil {
		return err
	}
	if !doneByAnother {
		if _, err := c.sendOffsets(ctx, generation, offsets); err != nil {
			return err
		}
		c.env.Log.Info("copied offsets from ZooKeeper", "group", c.settings.Group, "topic", c.settings.Topics[0], "partitions", len(offsets))
	}
	c.migrationDone = true
	return nil
}

func (c *Consumer) hasAnyCommitted(ctx context.Context, partitions []TopicPartition) (bool, error) {
	offsets, err := c.fetchCommitted(ctx, partitions)
	if errors.Is(err, broker.GroupIDNotFound) {
		return false, nil // Some brokers say so of a group that nobody has joined yet.
	}
	if err != nil {
		return false, err
	}
	for _, stored := range offsets {
		if stored.offset != unknownOffset {
			return true, nil
		}
	}
	return false, nil
}
