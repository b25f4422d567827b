package kafka

import (
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
)

func TestOnlyTheEventsThatAreTooLargeAreSetAside(t *testing.T) {
	eachWriter(t, 1, func(t *testing.T, c *cluster, write func(client.Producer) *run) {
		must(t, c.DeleteTopic(topic))
		must(t, c.CreateTopic(topic, 1, map[string]string{"max.message.bytes": "2000"}))
		settings := producer()
		settings.MaxRequestBytes = 10_000
		overTopics := agenttest.Event(strings.Repeat("x", 3000))
		overRequests := agenttest.Event(strings.Repeat("x", 20_000))

		r := write(settings)
		r.put(slices.Concat(agenttest.Lines(ids(0, 13)...), []event.Event{overTopics, overRequests}, agenttest.Lines(ids(13, 30)...))...)
		r.waitSent()
		if got := c.values(); !slices.Equal(got, ids(0, 30)) {
			t.Errorf("the topic has %.200s", strings.Join(got, " "))
		}
		r.waitMetric(r.writer, "EventSetAsideCount", 2)
	})
}

func TestARecordThatIsNotAvroIsSetAsideAndPassed(t *testing.T) {
	c := newCluster(t, 1, 1)
	config := c.channelConfig()
	config.ParseAsFlumeEvent = true
	to := new(destination)
	r := through(t, t.TempDir(), config, to)
	r.putIDs(0, 10)
	to.waitFor(t, 10)

	client := c.client()
	defer client.Close()
	must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic, Key: []byte("k"), Value: []byte("plain text")}).FirstErr())
	// No event follows it yet, and its offset must be committed all the same.
	c.waitCommitted(11)
	r.waitMetric("c", "EventSetAsideCount", 1)
	r.putIDs(10, 20)
	r.finish(c, to, 20)
	same(t, to.got(), ids(0, 20))
}
