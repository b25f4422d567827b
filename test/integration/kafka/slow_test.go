//go:build integration && slow && unix

package kafka

import (
	"strings"
	"syscall"
	"testing"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/flumec/flumec/internal/harness"
)

func TestLeaderOfThreeBrokersHangs(t *testing.T) { loseLeaderOfThree(t, syscall.SIGSTOP) }

func TestAMissingTopicHoldsUpOnlyItsOwnEvents(t *testing.T) {
	t.Parallel()
	c := newOldCluster(t, "auto.create.topics.enable=false")
	binary := harness.Build(t, new(file).tail("k").produce("k", c.address, "topic=present", "kafka.producer.max.block.ms=200").String())
	c.broker.start(t).wait()
	c.create("present", 1)
	r := newRun(t, "first", "[ absent  ] waits", "second").agent(binary)
	r.WaitLog("topic absent: it does not exist")
	r.append("third")
	equal(t, "present", values(c.waitRecords("present", 3)), []string{"first", "second", "third"})
	c.create("absent", 1)
	equal(t, "absent", values(c.waitRecords("absent", 1)), []string{"[ absent  ] waits"})
}

func TestAQuotaRepeatsNothing(t *testing.T) {
	b := sharedBroker(t)
	b.create("quota", 1)
	b.retry("setting a quota", func(k *kafkago.Client) error {
		answer, err := k.AlterClientQuotas(t.Context(), &kafkago.AlterClientQuotasRequest{Entries: []kafkago.AlterClientQuotaEntry{{
			Entities: []kafkago.AlterClientQuotaEntity{{EntityType: "client-id", EntityName: "limited"}},
			Ops:      []kafkago.AlterClientQuotaOps{{Key: "producer_byte_rate", Value: 10_000}},
		}}})
		if err != nil {
			return err
		}
		return answer.Entries[0].Error
	})
	// With acks = 1 there is no idempotence to hide a retry.
	input := []string{strings.Repeat("x", 250_000), "held back"}
	r := newRun(t, input[0]).agent(harness.Build(t, new(file).tail("k").
		produce("k", b.address, "topic=quota", under("kafka.producer.", "client.id=limited", "acks=1", "request.timeout.ms=5000")).String()))
	r.WaitLog("quota holds it back")
	r.append(input[1])
	b.waitRecords("quota", 2)
	if strings.Contains(r.stop().Log(), "will retry") {
		t.Error("the quota caused an outage")
	}
	equal(t, "records", values(b.read("quota")), input)
}

func TestEventsWithNoKeyGoRoundAPartitionThatIsOffline(t *testing.T) {
	c, nodes := threeBrokers(t)
	first, _, _ := strings.Cut(c.address, ",")
	for _, topic := range []string{"by-sink", "by-channel"} {
		cluster{t, first}.create(topic, 3) // with one replica
	}
	r := newRun(t, ids(0, 10_000)...).agent(harness.Build(t, new(file).tail("k", "c").produce("k", c.address, "topic=by-sink").
		consume("r", "kafka.bootstrap.servers="+c.address, "topic=by-sink", "kafka.consumer.auto.offset.reset=earliest").
		add("channels", "c", kafkaChannel, "brokerList="+c.address, "topic=by-channel", "groupId=offline", quick).roll("c", "c").String()))
	r.waitOut("r", 10_000)
	r.waitOut("c", 10_000)
	nodes[2].Kill()
	r.append(ids(10_000, 20_000)...)
	for _, sink := range []string{"r", "c"} {
		audit(t, 20_000, func() []string { return bodies(r.out(sink)) })
	}
}
