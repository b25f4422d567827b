package consumer

// A generation is the time from one rebalance of the group to the next, during
// which this member has a fixed set of partitions.

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

const (
	// maxHandover is how long a rebalance waits for events to become safe.
	maxHandover = 5 * time.Second
	// handoverPoll is how often it looks meanwhile.
	handoverPoll = 10 * time.Millisecond
)

var errTopicsChanged = errors.New("the topics have changed")

// isRebalance reports whether a generation has ended in the ordinary way, with nothing broken.
func isRebalance(err error) bool {
	return errors.Is(err, errTopicsChanged) || errors.Is(err, broker.RebalanceInProgress)
}

// runGeneration joins the group, and reads until there is reason to join again. It returns that reason.
func (c *Consumer) runGeneration(ctx context.Context) error {
	if err := c.startGeneration(ctx); err != nil {
		return err
	}
	for {
		pool := c.startFetchers(ctx)
		err := c.supervise(ctx, pool)
		pool.stop()
		c.applyRewinds()
		if errors.Is(err, errRewind) {
			continue
		}
		if isRebalance(err) {
			c.awaitSafety(ctx)
		}
		return err
	}
}

func (c *Consumer) startGeneration(ctx context.Context) error {
	if err := c.findCoordinator(ctx); err != nil {
		return err
	}
	// This is the last chance to commit for partitions that we are about to lose. If the
	// old generation is already over, the offsets of those that we keep go with the new one.
	_ = c.commit(ctx, changedOffsets)

	metadata, err := c.loadMetadata(ctx)
	if err != nil {
		return err
	}
	toMigrate, err := c.offsetsToMigrate(ctx, metadata)
	if err != nil {
		return err
	}
	generation, assigned, err := c.join(ctx, metadata)
	if err != nil {
		return err
	}
	if err := c.migrate(ctx, generation, toMigrate); err != nil {
		return err
	}
	committed, err := c.fetchCommitted(ctx, assigned)
	if err != nil {
		return err
	}
	c.takeAssignment(committed)

	// This allows commits, so it must not come before c.partitions holds only what is ours.
	c.group.generation = generation
	c.env.Log.Info("joined the group", "group", c.settings.Group, "generation", generation,
		"partitions", fmt.Sprintf("%.500s", fmt.Sprint(assigned)))
	return nil
}

// takeAssignment makes the assigned partitions ours, given the group's offset in each.
func (c *Consumer) takeAssignment(committed map[TopicPartition]groupOffset) {
	c.announce(c.replacePartitions(committed))
}

// announce tells the observer where some partitions begin.
func (c *Consumer) announce(starts []Start) {
	if c.settings.Observer != nil && len(starts) > 0 {
		c.settings.Observer.Begin(starts)
	}
}

// replacePartitions returns the starts of those that do not go on where they were.
func (c *Consumer) replacePartitions(committed map[TopicPartition]groupOffset) (starts []Start) {
	c.mu.Lock()
	defer c.mu.Unlock()
	assigned := make(map[TopicPartition]*partition, len(committed))
	for name, stored := range committed {
		p := c.takePartitionLocked(name, stored)
		assigned[name] = p
		if p != c.partitions[name] {
			signed := p.signature == signatureFor(p.topicID)
			starts = append(starts, Start{TopicPartition: name, TopicID: p.topicID.Topic, Offset: p.committed, Signed: signed})
		}
	}
	c.partitions = assigned
	c.applySkipsLocked()

	// Another member may have got further meanwhile, and offsets never move back.
	c.checkpoints = slices.DeleteFunc(c.checkpoints, func(point checkpoint) bool {
		stillOurs := assigned[point.partition.name] == point.partition
		return !stillOurs || point.offset <= point.partition.committed
	})
	for i := range c.checkpoints {
		point := &c.checkpoints[i]
		point.runLength = min(point.runLength, uint64(point.offset-point.partition.committed))
	}
	return starts
}

// takePartitionLocked returns the state of an assigned partition. One that we had before goes on
// where it was, so that events which still wait in the channel are not read twice.
func (c *Consumer) takePartitionLocked(name TopicPartition, stored groupOffset) *partition {
	topicID := c.topicIDs[name.Topic]
	if isOfEarlierTopic(stored.signature, topicID) {
		stored = groupOffset{position: unknownPosition}
		c.treatAsNewLocked(name.Topic)
	}
	p := c.partitions[name]
	if p == nil || !p.canGoOnFrom(stored.offset) {
		p = newPartition(name, stored.position)
	}
	p.topicID = topicID
	p.committed = stored.offset
	p.signature = stored.signature
	p.safe = max(p.safe, stored.offset)
	return p
}

// awaitSafety gives the events on their way time to become safe, so that the next
// owner of their partitions need not read them again.
func (c *Consumer) awaitSafety(ctx context.Context) {
	settings := &c.settings.Client
	deadline := time.Now().Add(min(maxHandover, settings.SessionTimeout/2, settings.RebalanceTimeout/2))
	for {
		allSafe := c.advanceSafeOffsets()
		if allSafe || time.Now().After(deadline) {
			return
		}
		if !component.Sleep(ctx, handoverPoll) {
			return
		}
	}
}
