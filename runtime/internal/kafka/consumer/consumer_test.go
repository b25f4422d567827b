package consumer

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"testing"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/heartbeat"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

func TestHeartbeatErrorsAreSeen(t *testing.T) {
	// size, correlation id, a throttle time of 70,000 ms, and the code
	frame := []byte{0, 0, 0, 10, 0, 0, 0, 1, 0, 1, 0x11, 0x70, 0, 27}
	_, answer, err := protocol.ReadResponse(bytes.NewReader(frame), protocol.Heartbeat, 3)
	if err != nil {
		t.Fatal(err)
	}
	if code := broker.Error(heartbeatCode(answer.(*heartbeat.Response))); code != broker.RebalanceInProgress {
		t.Errorf("got %v", code)
	}
}

func TestAssignors(t *testing.T) {
	for class, want := range map[string]string{
		"org.apache.kafka.clients.consumer.RangeAssignor":      "z[a-0 a-1] x[a-2 b-0 b-1] y[a-3 b-2] ",
		"org.apache.kafka.clients.consumer.RoundRobinAssignor": "z[a-0 a-3] x[a-1 b-0 b-2] y[a-2 b-1] ",
	} {
		members := []*member{{id: "y", topics: []string{"a", "b"}}, {id: "z", instanceID: "lasting", topics: []string{"a"}}, {id: "x", topics: []string{"b", "a"}}}
		chooseAssignors([]string{class})[0].assign(members, map[string]int{"a": 4, "b": 3, "unwanted": 2})
		got := ""
		for _, m := range members {
			assigned, _, err := decodeAssignment(encodeAssignment(m.assigned, nil))
			if err != nil {
				t.Fatal(err)
			}
			got += fmt.Sprintf("%s%v ", m.id, assigned)
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", class, got, want)
		}
	}
}

// counter is a receiver whose marks count events.
type counter struct {
	added, put, safe uint64
	delivered        channel.Spans
}

func (c *counter) spans() channel.Spans { return c.delivered }

func (c *counter) Add(TopicPartition, *records.Record) error { c.added++; return nil }
func (c *counter) Safe() uint64                              { return c.safe }

func (c *counter) Put(context.Context) (Receipt, error) {
	receipt := Receipt{Events: int(c.added - c.put), Mark: c.added}
	c.put = c.added
	return receipt, nil
}

var only = TopicPartition{"t", 0}

// handed returns a consumer that began at offset 10, and has handed over records at some offsets.
func handed(t *testing.T, offsets ...int64) (*Consumer, *counter) {
	receiver := new(counter)
	settings := Settings{Servers: []string{"127.0.0.1:1"}, Topics: []string{"t"}, BatchSize: 4, Delivered: receiver.spans}
	c, err := New(component.NewEnv(component.Channel, "c1", slog.Default(), nil), settings, receiver)
	if err != nil {
		t.Fatal(err)
	}
	c.takeAssignment(map[TopicPartition]groupOffset{only: {position: position{10, broker.NoEpoch}}})
	b := newBatcher(t.Context(), c)
	for _, offset := range offsets {
		b.addLocked(c.partitions[only], &records.Record{Offset: offset})
	}
	b.close()
	return c, receiver
}

func TestOffsetsFollowEachSafeEventAcrossGaps(t *testing.T) {
	c, receiver := handed(t, 10, 11, 15, 16, 17, 30)
	var got []int64
	for receiver.safe = 0; receiver.safe <= 6; receiver.safe++ {
		c.advanceSafeOffsets()
		got = append(got, c.partitions[only].safe)
	}
	if want := []int64{10, 11, 15, 16, 17, 30, 31}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRejoiningNeitherRepeatsNorMovesBack(t *testing.T) {
	for _, c := range []struct{ group, next, safe int64 }{
		{10, 16, 11},            // Nobody else had the partition.
		{unknownOffset, 16, 11}, // The group's offset has expired.
		{13, 16, 13},            // Another member got less far than we had.
		{40, 40, 40},            // It got further.
		{2, 2, 2},               // An operator moved the offset back.
	} {
		consumer, receiver := handed(t, 10, 11, 12, 13, 14, 15)
		consumer.takeAssignment(map[TopicPartition]groupOffset{only: {position: position{c.group, broker.NoEpoch}}})
		receiver.safe = 1
		consumer.advanceSafeOffsets()
		if p := consumer.partitions[only]; p.handed != c.next || p.safe != c.safe {
			t.Errorf("with the group at %d: next %d and safe %d, want %d and %d", c.group, p.handed, p.safe, c.next, c.safe)
		}
	}
}
