package producer

import (
	"log/slog"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

func TestHashesAreJavas(t *testing.T) {
	for key, want := range map[string][2]int32{
		"": {275646681, 0}, "a": {-1563381124, 97}, "ab": {316155434, 3105}, "abc": {479470107, 96354}, "user-42": {1459644460, -147182656}, "é€😀": {-232818566, 16752006},
	} {
		if got := [2]int32{int32(murmur2([]byte(key))), int32(stringHash([]byte(key)))}; got != want {
			t.Errorf("%q: got %v, want %v", key, got, want)
		}
	}
}

func offline(t testing.TB, format Format, leaders ...string) (*Producer, *Topic) {
	p, err := New(component.NewEnv(component.Sink, "k1", slog.Default(), nil), Settings{
		Servers: []string{"127.0.0.1:1"}, Format: format, Client: client.Producer{BatchBytes: 16384, MaxRequestBytes: 1 << 20},
	})
	if err != nil {
		t.Fatal(err)
	}
	topic := &Topic{name: "t", batchLimit: p.batchLimit()}
	topic.update(broker.Topic{Leaders: leaders})
	return p, topic
}

func addAll(t testing.TB, p *Producer, topic *Topic, events []event.Event) {
	ctx := t.Context()
	for i := range events {
		if err := p.Add(ctx, topic, i, &events[i]); err != nil {
			t.Fatal(err)
		}
	}
}

func lines(n int, headers ...string) []event.Event {
	events := make([]event.Event, n)
	for i := range events {
		events[i] = agenttest.Event(string(make([]byte, 220)), headers...)
	}
	return events
}

func TestEventsWithNoKeyAvoidAPartitionWithNoLeader(t *testing.T) {
	p, topic := offline(t, Format{}, "a", "", "b")
	addAll(t, p, topic, lines(1000))
	if parts := topic.partitions; len(parts[0].batches) == 0 || len(parts[1].batches) > 0 || len(parts[2].batches) == 0 {
		t.Errorf("batches: %d, %d and %d", len(parts[0].batches), len(parts[1].batches), len(parts[2].batches))
	}
}

func TestNoAllocationForAnEvent(t *testing.T) {
	p, topic := offline(t, Format{Avro: true, PartitionHeader: "p", TimeHeader: "t", Headers: []Mapping{{"key", "k"}}}, "a", "b")
	events := lines(1000, "key", "k", "p", "1", "t", "1700000000000")
	if n := testing.AllocsPerRun(10, func() {
		addAll(t, p, topic, events)
		p.Discard(func(int, error) {})
	}); n > 5 {
		t.Errorf("%v allocations for 1000 events", n)
	}
}

func BenchmarkAdd(b *testing.B) {
	p, topic := offline(b, Format{}, "a", "b", "c")
	events := lines(1000)
	for b.Loop() {
		addAll(b, p, topic, events)
		p.Discard(func(int, error) {})
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(events)), "ns/event")
}

func TestAForgottenTopicsSequenceNumbersAreNotUsedAgain(t *testing.T) {
	p, topic := offline(t, Format{}, "a")
	p.topics[topic.name] = topic
	p.identity = &records.Origin{Producer: 7}
	if err := p.Refresh(t.Context()); err != nil {
		t.Fatal(err)
	}
	if len(p.topics) > 0 || p.identity != nil {
		t.Errorf("the topics are %v, and the id is %v", p.topics, p.identity)
	}
}
