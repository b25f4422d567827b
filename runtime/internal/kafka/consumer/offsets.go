package consumer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
	"github.com/segmentio/kafka-go/protocol/offsetcommit"
	"github.com/segmentio/kafka-go/protocol/offsetfetch"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// The times that stand for the ends of a partition.
const (
	latest   = -1
	earliest = -2
)

// groupOffset is what the group holds for a partition.
type groupOffset struct {
	position
	signature string
}

// errRefused marks a commit that failed though we are a member in good standing.
var errRefused = errors.New("cannot commit the offset")

func byName(a, b Partition) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
}

func (p Partition) String() string { return fmt.Sprintf("%s-%d", p.Topic, p.Index) }

// fetchOffsets returns the group's offset in each partition, which may be unknown.
func (c *Consumer) fetchOffsets(ctx context.Context, partitions []Partition) (map[Partition]groupOffset, error) {
	offsets := map[Partition]groupOffset{}
	if len(partitions) == 0 {
		return offsets, nil
	}
	request := &offsetfetch.Request{GroupID: c.settings.Group}
	broker.ByTopic(partitions, topicOf, func(name string, run []Partition) {
		topic := offsetfetch.RequestTopic{Name: name}
		for _, p := range run {
			topic.PartitionIndexes = append(topic.PartitionIndexes, p.Index)
		}
		request.Topics = append(request.Topics, topic)
	})
	version, err := c.group.coordinator.Version(ctx, protocol.OffsetFetch)
	if err != nil {
		return nil, err
	}
	answer, err := broker.Call[*offsetfetch.Response](ctx, c.group.coordinator, request, 0)
	if err != nil {
		return nil, err
	} else if answer.ErrorCode != 0 {
		return nil, c.groupError(answer.ErrorCode)
	}
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			name := Partition{topic.Name, p.PartitionIndex}
			if p.ErrorCode != 0 {
				return nil, fmt.Errorf("the offset of %v: %w", name, c.groupError(p.ErrorCode))
			}
			if version < 5 {
				p.ComittedLeaderEpoch = broker.NoEpoch
			}
			offsets[name] = groupOffset{position{max(p.CommittedOffset, unknown), p.ComittedLeaderEpoch}, p.Metadata}
		}
	}
	return offsets, nil
}

// commit commits the safe offsets that have moved, or that somebody else has committed.
func (c *Consumer) commit(ctx context.Context) error { return c.commitIf(ctx, false) }

func (c *Consumer) commitIf(ctx context.Context, unmoved bool) error {
	c.settle()
	offsets := map[Partition]groupOffset{}
	c.mu.Lock()
	for name, p := range c.partitions {
		signature := sign(p.id)
		if p.safe != unknown && !p.deleted && (unmoved || p.safe != p.committed || p.signature != signature) {
			offsets[name] = groupOffset{position{p.safe, p.epochs.before(p.safe)}, signature}
		}
	}
	c.mu.Unlock()
	if len(offsets) == 0 {
		return nil
	} else if c.group.generation == 0 {
		return errors.New("the group is rebalancing")
	}
	began := time.Now()
	defer func() { c.commitMillis.Add(time.Since(began).Milliseconds()) }()
	if err := c.locate(ctx); err != nil {
		return err
	}
	err := c.store(ctx, c.group.generation, offsets)
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, stored := range offsets {
		p := c.partitions[name]
		p.committed = stored.offset
		p.signature = stored.signature
	}
	return err
}

// store sends offsets to the coordinator, and leaves in the map those that it took.
func (c *Consumer) store(ctx context.Context, generation int32, offsets map[Partition]groupOffset) error {
	request := &offsetcommit.Request{
		GroupID: c.settings.Group, GenerationID: generation, MemberID: c.group.id, GroupInstanceID: c.settings.Client.InstanceID, RetentionTimeMs: -1,
	}
	broker.ByTopic(slices.SortedFunc(maps.Keys(offsets), byName), topicOf, func(name string, run []Partition) {
		topic := offsetcommit.RequestTopic{Name: name}
		for _, p := range run {
			topic.Partitions = append(topic.Partitions, offsetcommit.RequestPartition{
				PartitionIndex: p.Index, CommittedOffset: offsets[p].offset, CommittedLeaderEpoch: offsets[p].epoch, CommittedMetadata: offsets[p].signature,
			})
		}
		request.Topics = append(request.Topics, topic)
	})
	answer, err := broker.Call[*offsetcommit.Response](ctx, c.group.coordinator, request, 0)
	if err != nil {
		clear(offsets)
		return err
	}
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			if name := (Partition{topic.Name, p.PartitionIndex}); p.ErrorCode != 0 {
				delete(offsets, name)
				err = c.groupError(p.ErrorCode)
				if code := broker.Error(p.ErrorCode); !routine(code) && code != broker.RebalanceInProgress && code != broker.FencedInstanceID {
					err = fmt.Errorf("%w of %v: %w", errRefused, name, err)
				}
			}
		}
	}
	return err
}

// oldOffsets returns the group's offsets in ZooKeeper, if Kafka has none for the topic.
func (c *Consumer) oldOffsets(ctx context.Context, view map[string]broker.Topic) (map[Partition]groupOffset, error) {
	if c.migrated {
		return nil, nil
	}
	topic := c.settings.Topics[0]
	var partitions []Partition
	for i := range view[topic].Leaders {
		partitions = append(partitions, Partition{topic, int32(i)})
	}
	var err error
	if c.migrated, err = c.anyCommitted(ctx, partitions); err != nil || c.migrated || len(partitions) == 0 {
		return nil, err
	}
	old, err := c.settings.ZooKeeper.Offsets(ctx, c.settings.Group, topic)
	if err != nil {
		return nil, fmt.Errorf("group %s has no offsets in Kafka, and its old ones cannot be read (set migrateZookeeperOffsets = false if there are none): %w",
			c.settings.Group, err)
	}
	offsets := map[Partition]groupOffset{}
	for _, p := range partitions {
		if offset, ok := old[p.Index]; ok && offset >= 0 {
			offsets[p] = groupOffset{position: position{offset, broker.NoEpoch}}
		}
	}
	c.migrated = len(offsets) == 0
	return offsets, nil
}

func (c *Consumer) anyCommitted(ctx context.Context, partitions []Partition) (bool, error) {
	offsets, err := c.fetchOffsets(ctx, partitions)
	return slices.ContainsFunc(slices.Collect(maps.Values(offsets)), func(stored groupOffset) bool { return stored.offset != unknown }), err
}

// migrate commits what oldOffsets returned, unless another member just has. Only
// a member may commit for a group that is in use, so this follows the join.
func (c *Consumer) migrate(ctx context.Context, generation int32, offsets map[Partition]groupOffset) error {
	if len(offsets) == 0 {
		return nil
	}
	done, err := c.anyCommitted(ctx, slices.SortedFunc(maps.Keys(offsets), byName))
	if err == nil && !done {
		if err = c.store(ctx, generation, offsets); err == nil {
			c.env.Log.Info("copied offsets from ZooKeeper", "group", c.settings.Group, "topic", c.settings.Topics[0], "partitions", len(offsets))
		}
	}
	c.migrated = err == nil
	return err
}

// bound asks a leader for the earliest or the latest offset of some of its partitions, or for
// the first at or after a time in milliseconds. It returns those that it could tell, and an error if that is not all.
func (c *Consumer) bound(ctx context.Context, leader *broker.Conn, partitions []Partition, which int64) (map[Partition]int64, error) {
	request := &listoffsets.Request{ReplicaID: -1, IsolationLevel: c.isolation()}
	broker.ByTopic(slices.SortedFunc(slices.Values(partitions), byName), topicOf, func(name string, run []Partition) {
		topic := listoffsets.RequestTopic{Topic: name}
		for _, p := range run {
			topic.Partitions = append(topic.Partitions, listoffsets.RequestPartition{Partition: p.Index, CurrentLeaderEpoch: -1, Timestamp: which})
		}
		request.Topics = append(request.Topics, topic)
	})
	answer, err := broker.Call[*listoffsets.Response](ctx, leader, request, 0)
	if err != nil {
		return nil, err
	}
	offsets := map[Partition]int64{}
	err = broker.OffsetOutOfRange
	for _, topic := range answer.Topics {
		for _, p := range topic.Partitions {
			if p.ErrorCode != 0 {
				err = broker.Error(p.ErrorCode)
			} else if p.Offset >= 0 {
				offsets[Partition{topic.Topic, p.Partition}] = p.Offset
			}
		}
	}
	if len(offsets) == len(partitions) {
		err = nil
	}
	return offsets, err
}

func (c *Consumer) isolation() int8 {
	if c.settings.Client.Isolation == "read_committed" {
		return 1
	}
	return 0
}
