package consumer

import (
	"context"
	"slices"

	"github.com/segmentio/kafka-go/protocol/listoffsets"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// The times that stand for the ends of a log.
const (
	logEnd   int64 = -1
	logStart int64 = -2
)

// notAReplica is the replica id with which a consumer asks.
const notAReplica = -1

// listOffsets asks a leader for the offset at logStart or logEnd in some of its partitions, or for
// the first at or after a time in milliseconds. It returns those that the leader could tell, and an
// error if that is not all. That is OffsetOutOfRange if there just is no such record.
func (c *Consumer) listOffsets(ctx context.Context, leader *broker.Conn, partitions []TopicPartition, at int64) (map[TopicPartition]int64, error) {
	request := &listoffsets.Request{ReplicaID: notAReplica, IsolationLevel: c.settings.isolationLevel()}
	sorted := slices.SortedFunc(slices.Values(partitions), compareNames)
	for topicName, names := range broker.ByTopic(sorted, topicOf) {
		topic := listoffsets.RequestTopic{Topic: topicName}
		for _, name := range names {
			topic.Partitions = append(topic.Partitions, listoffsets.RequestPartition{
				Partition:          name.Index,
				CurrentLeaderEpoch: broker.NoEpoch,
				Timestamp:          at,
			})
		}
		request.Topics = append(request.Topics, topic)
	}
	answer, err := broker.Call[*listoffsets.Response](ctx, leader, request, 0)
	if err != nil {
		return nil, err
	}

	offsets := map[TopicPartition]int64{}
	whyMissing := broker.OffsetOutOfRange
	for _, topic := range answer.Topics {
		for _, result := range topic.Partitions {
			if result.ErrorCode != 0 {
				whyMissing = broker.Error(result.ErrorCode)
			} else if result.Offset >= 0 {
				offsets[TopicPartition{topic.Topic, result.Partition}] = result.Offset
			}
		}
	}
	if len(offsets) != len(partitions) {
		return offsets, whyMissing
	}
	return offsets, nil
}
