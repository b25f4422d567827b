package broker

import (
	"bytes"
	"slices"
	"testing"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/metadata"
)

func oldMetadata(t testing.TB, version int16) []byte {
	var frame bytes.Buffer
	err := protocol.WriteResponse(&frame, version, 1, &metadata.Response{
		Brokers: []metadata.ResponseBroker{{NodeID: 7, Host: "one", Port: 9092, Rack: "r"}},
		Topics: []metadata.ResponseTopic{{Name: "t", Partitions: []metadata.ResponsePartition{
			{PartitionIndex: 1, LeaderID: 7, LeaderEpoch: 3, ReplicaNodes: []int32{7, 8}, IsrNodes: []int32{7}, OfflineReplicas: []int32{8}},
			{PartitionIndex: 0, LeaderID: -1},
		}}, {Name: "absent", ErrorCode: int16(UnknownTopicOrPartition)}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return frame.Bytes()[8:]
}

func TestMetadataOfOlderBrokers(t *testing.T) {
	for version := int16(4); version < compactMetadata; version++ {
		_, view, err := decodeMetadata(version, oldMetadata(t, version))
		topic := view["t"]
		if err != nil || view["absent"].Err == nil || topic.ID.Known() ||
			!slices.Equal(topic.Leaders, []string{"", "one:9092"}) || !slices.Equal(topic.Epochs, []int32{NoEpoch, NoEpoch}) {
			t.Errorf("version %d: %+v, %v", version, view, err)
		}
	}
}

func FuzzMetadata(f *testing.F) {
	f.Add(uint8(4), oldMetadata(f, 8))
	f.Add(uint8(6), []byte("\x01\x00\x02ab\x00\x00\x00\x00\x01\x02c\x00\x00\x00\x00\x02\x00\x00\x02t"))
	f.Fuzz(func(t *testing.T, version uint8, answer []byte) {
		_, view, _ := decodeMetadata(4+int16(version%7), answer)
		for _, topic := range view {
			if len(topic.Leaders) != len(topic.Epochs) {
				t.Errorf("%d leaders with %d epochs", len(topic.Leaders), len(topic.Epochs))
			}
		}
	})
}
