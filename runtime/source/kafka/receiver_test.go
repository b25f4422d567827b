package kafka

import (
	"context"
	"testing"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/consumer"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/source"
)

// discard is an output that keeps nothing.
type discard struct {
	source.Output
	batch *event.Batch
}

func (d *discard) NewBatch() *event.Batch { return d.batch }

func (d *discard) Put(_ context.Context, b *event.Batch) (source.Receipt, error) {
	b.Events = b.Events[:0]
	return source.Receipt{}, nil
}

func TestNoAllocationForARecord(t *testing.T) {
	config := &Config{Servers: []string{"127.0.0.1:1"}, SetTopicHeader: true, TopicHeader: "topic", UseFlumeEventFormat: true}
	r, record := newReceiver(config, &discard{batch: event.Of()}), &records.Record{Key: []byte("k"), Value: []byte("\x02\x02h\x02v\x00\x08body")}
	if n := testing.AllocsPerRun(20, func() {
		for range 1000 {
			record.Offset++
			record.Time++
			if err := r.Add(consumer.TopicPartition{Topic: "t", Index: 3}, record); err != nil {
				t.Fatal(err)
			}
		}
		if got, want := r.batch.Events[999].Value("partition"), "3"; string(got) != want {
			t.Errorf("partition %s", got)
		}
		if _, err := r.Put(t.Context()); err != nil {
			t.Fatal(err)
		}
	}); n > 2 {
		t.Errorf("%v allocations for 1000 records", n)
	}
}
