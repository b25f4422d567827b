package kafka

import (
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/processor/failover"
	"github.com/flumec/flumec/runtime/sink"
	kafkasink "github.com/flumec/flumec/runtime/sink/kafka"
)

// impatient is a producer whose attempts fail at once.
func impatient() client.Producer {
	p := producer()
	p.DeliveryTimeout = new(time.Duration(0))
	return p
}

func (c *cluster) sink(p client.Producer) sink.Sink {
	return kafkasink.New(kafkasink.Config{Servers: c.ListenAddrs(), Topic: escape.Template{Prefix: topic}, BatchSize: 100, Acks: "all", Producer: p})
}

// eachWriter runs a test for the sink and for the channel, with a broker for each partition.
func eachWriter(t *testing.T, partitions int32, test func(t *testing.T, c *cluster, write func(client.Producer) *run)) {
	t.Parallel()
	t.Run("sink", func(t *testing.T) {
		c := newCluster(t, int(partitions), partitions)
		stateDir := t.TempDir()
		test(t, c, func(p client.Producer) *run {
			return start(t, stateDir, func(r *run) {
				queue := r.Channel("c", memoryChannel())
				r.Sink("k", c.sink(p), queue)
				r.writer = "k"
				r.feedTo(queue)
			})
		})
	})
	t.Run("channel", func(t *testing.T) {
		c := newCluster(t, int(partitions), partitions)
		stateDir := t.TempDir()
		test(t, c, func(p client.Producer) *run {
			config := c.channelConfig()
			config.Producer = p
			return through(t, stateDir, config, nil)
		})
	})
}

// waitSent waits until Kafka has acknowledged all that was put.
func (r *run) waitSent() {
	r.t.Helper()
	agenttest.Eventually(r.t, "an empty channel", func() bool { return agenttest.Metric(r.t, r.Agent, "c", "ChannelSize") == 0 })
}

func TestALostAnswerRepeatsNothing(t *testing.T) {
	eachWriter(t, 2, func(t *testing.T, c *cluster, write func(client.Producer) *run) {
		r := write(impatient())
		r.putIDs(0, 20)
		r.waitSent()

		// The broker writes the batch, and then says this.
		fault := c.refuse(kmsg.Produce, kerr.RequestTimedOut)
		r.putIDs(20, 40)
		r.waitLog("REQUEST_TIMED_OUT")
		for _, g := range c.gates {
			g.setDown(true)
		}
		fault.Remove()
		before := c.gates[0].refusals()
		agenttest.Eventually(t, "more attempts", func() bool { return c.gates[0].refusals() > before+1 })
		for _, g := range c.gates {
			g.setDown(false)
		}
		r.putIDs(40, 60)
		r.waitSent()
		same(t, c.values(), ids(0, 60))
	})
}

func TestWritingOutlastsEachFault(t *testing.T) {
	eachWriter(t, 2, func(t *testing.T, c *cluster, write func(client.Producer) *run) {
		c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.InitProducerID}, Err: kerr.CoordinatorLoadInProgress})
		r := write(producer())
		sent := 0
		for _, err := range []*kerr.Error{
			kerr.NotEnoughReplicasAfterAppend, kerr.NotLeaderForPartition, kerr.NotEnoughReplicas, kerr.OutOfOrderSequenceNumber,
			kerr.UnknownProducerID, kerr.MessageTooLarge, kerr.TopicAuthorizationFailed, kerr.RequestTimedOut,
		} {
			c.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: err})
			r.putIDs(sent, sent+20)
			sent += 20
			r.waitSent()
		}
		same(t, c.values(), ids(0, sent))
	})
}

func TestBrokersThatRefuseIdempotenceAreServedWithout(t *testing.T) {
	eachWriter(t, 1, func(t *testing.T, c *cluster, write func(client.Producer) *run) {
		c.refuse(kmsg.InitProducerID, kerr.ClusterAuthorizationFailed)
		r := write(producer())
		r.putIDs(0, 20)
		r.waitSent()
		r.waitLog("do not allow idempotence")
		r.stop()

		demanding := producer()
		demanding.Idempotent = new(true)
		r = write(demanding)
		r.putIDs(20, 40)
		r.waitLog("no producer id for enable.idempotence")
		same(t, c.values(), ids(0, 20))
	})
}

func TestAThrottledProducerSendsNothing(t *testing.T) {
	eachWriter(t, 1, func(t *testing.T, c *cluster, write func(client.Producer) *run) {
		var requests atomic.Int32
		c.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
			c.KeepControl()
			requests.Add(1)
			answer := request.ResponseKind().(*kmsg.ProduceResponse)
			answer.ThrottleMillis = int32(time.Hour.Milliseconds())
			answer.Topics = []kmsg.ProduceResponseTopic{{Topic: topic, Partitions: []kmsg.ProduceResponseTopicPartition{{}}}}
			return answer, nil, true
		})
		r := write(producer())
		r.putIDs(0, 1)
		r.waitSent()
		r.waitLog("quota holds it back")
		r.putIDs(1, 2)
		time.Sleep(200 * time.Millisecond) // Another request would be made at once.
		r.stop()
		if n := requests.Load(); n != 1 || !strings.Contains(r.log.String(), "saved for the next start") {
			t.Errorf("%d requests, want 1 and the second event saved", n)
		}
	})
}

func TestEventsWithNoKeyGoRoundAPartitionThatIsOffline(t *testing.T) {
	eachWriter(t, 2, func(t *testing.T, c *cluster, write func(client.Producer) *run) {
		p := impatient()
		p.Connection.RequestTimeout = time.Second // It bounds the wait for a batch that is in doubt.
		r := write(p)
		r.putIDs(0, 50)
		r.waitSent()
		c.gates[1].setDown(true)
		for sent := 50; sent < 200; sent += 50 {
			r.putIDs(sent, sent+50)
			r.waitSent()
		}
		c.gates[1].setDown(false)
		same(t, c.values(), ids(0, 200))
	})
}

func TestAStopSavesOnlyWhatAnOfflinePartitionLacks(t *testing.T) {
	eachWriter(t, 2, func(t *testing.T, c *cluster, write func(client.Producer) *run) {
		c.gates[1].setDown(true)
		r := write(impatient())
		var events []event.Event
		for _, id := range ids(0, 50) {
			events = append(events, agenttest.Event(id, "key", id))
		}
		r.put(events...)
		r.waitLog("partition 1 of t")
		r.stop()
		if n := c.size(); n == 0 || n == len(events) {
			t.Fatalf("%d records were written before the stop", n)
		}
		c.gates[1].setDown(false)
		write(producer())
		agenttest.Eventually(t, "every record", func() bool { return c.size() >= len(events) })
		same(t, c.values(), ids(0, 50))
	})
}

func TestASinkGroupFailsOverThoughABatchIsInDoubt(t *testing.T) {
	c := newCluster(t, 1, 1)
	c.refuse(kmsg.Produce, kerr.RequestTimedOut)
	standby := new(destination)
	r := start(t, t.TempDir(), func(r *run) {
		queue := r.Channel("c", memoryChannel())
		r.Group(failover.New(failover.Config{MaxPenalty: time.Minute}), r.Sink("main", c.sink(impatient()), queue), r.Sink("standby", standby, queue))
		r.feedTo(queue)
	})
	r.putIDs(0, 20)
	standby.waitFor(t, 20)
	same(t, standby.got(), ids(0, 20))
}

func TestWritingGoesOnInATopicThatIsMadeAgainWithFewerPartitions(t *testing.T) {
	eachWriter(t, 2, func(t *testing.T, c *cluster, write func(client.Producer) *run) {
		r := write(impatient())
		r.putIDs(0, 50)
		r.waitSent()
		c.remake()
		for i := 50; i < 60; i++ {
			r.put(agenttest.Event(id(i), "key", id(i)))
		}
		r.waitSent()
		same(t, c.values(), ids(50, 60))
	})
}
