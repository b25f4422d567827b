package consumer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/offsetfetch"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

const (
	// offsetFetchWithEpochs is the first version of OffsetFetch whose answer has leader epochs.
	offsetFetchWithEpochs = 5
	// defaultRetention leaves it to the brokers how long offsets are kept.
	defaultRetention = -1
)

// errCommitRefused marks a commit that failed though we are a member in good standing.
var errCommitRefused = errors.New("cannot commit the offset")

// groupOffset is what the group holds for a partition.
type groupOffset struct {
	position
	signature string // see signatureFor
}

// commitScope says which of the safe offsets to commit.
type commitScope int

const (
	// changedOffsets are those that have moved, or that somebody else has committed.
	changedOffsets commitScope = iota
	allOffsets
)

// commit commits safe offsets. If it fails, the coordinator may have taken some of them.
func (c *Consumer) commit(ctx context.Context, scope commitScope) error {
	c.advanceSafeOffsets()
	offsets := c.offsetsToCommit(scope)
	if len(offsets) == 0 {
		return nil
	}
	if c.group.generation == noGeneration {
		return errors.New("the group is rebalancing")
	}
	began := time.Now()
	defer func() { c.metrics.commitMillis.Add(time.Since(began).Milliseconds()) }()
	if err := c.findCoordinator(ctx); err != nil {
		return err
	}
	taken, err := c.sendOffsets(ctx, c.group.generation, offsets)

	c.mu.Lock()
	for name, stored := range taken {
		p := c.partitions[name]
		p.committed = stored.offset
		p.signature = stored.signature
	}
	c.mu.Unlock()
	if c.settings.Observer != nil {
		committed := make(map[TopicPartition]int64, len(taken))
		for name, stored := range taken {
			committed[name] = stored.offset
		}
		c.settings.Observer.Committed(committed)
	}
	return err
}

func (c *Consumer) offsetsToCommit(scope commitScope) map[TopicPartition]groupOffset {
	c.mu.Lock()
	defer c.mu.Unlock()
	offsets := map[TopicPartition]groupOffset{}
	for name, p := range c.partitions {
		if p.safe == unknownOffset || p.deleted {
			continue
		}
		signature := signatureFor(p.topicID)
		changed := p.safe != p.committed || signature != p.signature
		if changed || scope == allOffsets {
			offsets[name] = groupOffset{position: p.positionAt(p.safe), signature: signature}
		}
	}
	return offsets
}

// commitIsUrgent reports whether a partition waits for its first commit, or a flood is not committed.
func (c *Consumer) commitIsUrgent() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	var uncommitted int64
	for _, p := range c.partitions {
		if p.committed == unknownOffset && p.safe != unknownOffset {
			return true
		}
		uncommitted += p.handed - p.committed
	}
	return uncommitted >= floodOffsets
}

// sendOffsets returns those that the coordinator has taken, and an error if that is not all.
func (c *Consumer) sendOffsets(ctx context.Context, generation int32, offsets map[TopicPartition]groupOffset) (map[TopicPartition]groupOffset, error) {
	request := &offsetcommit.Request{
		GroupID:         c.settings.Group,
		GenerationID:    generation,
		MemberID:        c.group.memberID,
		GroupInstanceID: c.settings.Client.InstanceID,
		RetentionTimeMs: defaultRetention,
	}
	for topicName, names := range broker.ByTopic(sortedNames(offsets), topicOf) {
		topic := offsetcommit.RequestTopic{Name: topicName}
		for _, name := range names {
			topic.Partitions = append(topic.Partitions, offsetcommit.RequestPartition{
				PartitionIndex:       name.Index,
				CommittedOffset:      offsets[name].offset,
				CommittedLeaderEpoch: offsets[name].epoch,
				CommittedMetadata:    offsets[name].signature,
			})
		}
		request.Topics = append(request.Topics, topic)
	}
	answer, err := broker.Call[*offsetcommit.Response](ctx, c.group.coordinator, request, 0)
	if err != nil {
		return nil, err
	}

	taken := maps.Clone(offsets)
	for _, topic := range answer.Topics {
		for _, result := range topic.Partitions {
			if result.ErrorCode != 0 {
				name := TopicPartition{topic.Name, result.PartitionIndex}
				delete(taken, name)
				err = c.commitError(name, result.ErrorCode)
			}
		}
	}
	return taken, err
}

// commitError tells an error that joining again would mend from a refusal.
func (c *Consumer) commitError(name TopicPartition, code int16) error {
	err := c.groupError(code)
	mustRejoin := isRoutine(err) || errors.Is(err, broker.RebalanceInProgress) || errors.Is(err, broker.FencedInstanceID)
	if mustRejoin {
		return err
	}
	return fmt.Errorf("%w of %v: %w", errCommitRefused, name, err)
}

func sortedNames(offsets map[TopicPartition]groupOffset) []TopicPartition {
	return slices.SortedFunc(maps.Keys(offsets), compareNames)
}

// fetchCommitted returns the group's offset in each partition, which may be unknownOffset.
func (c *Consumer) fetchCommitted(ctx context.Context, partitions []TopicPartition) (map[TopicPartition]groupOffset, error) {
	offsets := map[TopicPartition]groupOffset{}
	if len(partitions) == 0 {
		return offsets, nil // A request that names none would get all.
	}
	request := &offsetfetch.Request{GroupID: c.settings.Group}
	for topicName, names := range broker.ByTopic(partitions, topicOf) {
		topic := offsetfetch.RequestTopic{Name: topicName}
		for _, name := range names {
			topic.PartitionIndexes = append(topic.PartitionIndexes, name.Index)
		}
		request.Topics = append(request.Topics, topic)
	}
	version, err := c.group.coordinator.Version(ctx, protocol.OffsetFetch)
	if err != nil {
		return nil, err
	}
	answer, err := broker.Call[*offsetfetch.Response](ctx, c.group.coordinator, request, 0)
	if err != nil {
		return nil, err
	}
	if answer.ErrorCode != 0 {
		return nil, c.groupError(answer.ErrorCode)
	}

	for _, topic := range answer.Topics {
		for _, result := range topic.Partitions {
			name := TopicPartition{topic.Name, result.PartitionIndex}
			if result.ErrorCode != 0 {
				return nil, fmt.Errorf("the offset of %v: %w", name, c.groupError(result.ErrorCode))
			}
			at := position{offset: max(result.CommittedOffset, unknownOffset), epoch: broker.NoEpoch}
			if version >= offsetFetchWithEpochs {
				at.epoch = result.ComittedLeaderEpoch
			}
			offsets[name] = groupOffset{position: at, signature: result.Metadata}
		}
	}
	return offsets, nil
}
