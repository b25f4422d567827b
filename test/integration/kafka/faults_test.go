//go:build integration && unix

package kafka

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

func TestBadEventsAreSetAsideAndTheRestFlowOnce(t *testing.T) {
	b := sharedBroker(t)
	b.create("small", 1, "max.message.bytes=20000")
	b.create("small-channel", 1, "max.message.bytes=20000")
	b.create("compacted", 1, "cleanup.policy=compact")
	good := ids(0, 9000)
	input := slices.Concat(good[:3000], []string{strings.Repeat("x", 30_000)}, good[3000:6000], []string{
		strings.Repeat("y", 150_000), "[  1 ] no such partition", "[  x ] not a number",
	}, good[6000:])
	routed := []string{"[k compacted  ] routed", "[ compacted  ] no key", "[ bad/name  ] illegal"}
	limits := "partitionIdHeader=part\nkafka.producer.max.request.size=100000"
	r := newRun(t, append(input, routed...)...).agent(harness.Build(t, new(file).tail("k", "c").produce("k", b.address, "topic=small", limits).
		add("channels", "c", kafkaChannel, "brokerList="+b.address, "topic=small-channel", "parseAsFlumeEvent=false", limits).String()))
	b.waitRecords("small-channel", len(good)+len(routed))
	b.waitRecords("compacted", 1)
	r.stop()

	equal(t, "sink", values(b.read("small")), good)
	equal(t, "routed", values(b.read("compacted")), routed[:1])
	equal(t, "channel", values(b.read("small-channel")), append(good, routed...))
	if sink, channel := r.counter("sink=k", "EventSetAsideCount"), r.counter("channel=c", "EventSetAsideCount"); sink != 6 || channel != 4 {
		t.Errorf("the sink set aside %d and the channel %d, want 6 and 4", sink, channel)
	}

	b.allowLarge("small", "small-channel")
	if replay := harness.Start(t, r.Path, harness.Options{Dir: r.dir, Args: []string{"channel", "replay"}, Env: []string{"HOME=" + r.dir}}); replay.Wait() != 0 {
		t.Fatal("replay failed")
	}
	r.agent(r.Path)
	for topic, n := range map[string]int{"small": len(good), "small-channel": len(good) + len(routed)} {
		equal(t, "replayed to "+topic, values(b.waitRecords(topic, n+1)[n:]), input[3000:3001])
	}
}

func TestLeaderOfThreeBrokersIsKilled(t *testing.T) { loseLeaderOfThree(t, syscall.SIGKILL) }

// loseLeaderOfThree is not parallel: three brokers need both cores to start.
func loseLeaderOfThree(t *testing.T, signal syscall.Signal) {
	c, nodes := threeBrokers(t)
	c.create("ledger", 3)
	c.create("queue", 3)
	r := newRun(t).agent(harness.Build(t, new(file).tail("k", "c").
		produce("k", c.address, "topic=ledger", "kafka.producer.acks=all", "kafka.producer.enable.idempotence=true").
		consume("r", "kafka.bootstrap.servers="+c.address, "topic=ledger", "kafka.consumer.auto.offset.reset=earliest").
		add("channels", "c", kafkaChannel, "brokerList="+c.address, "topic=queue", "groupId=queue", quick).roll("c", "c").String()))
	load := startLoad(t, func(_ int, ids []string) { r.append(ids...) })
	flowing := func() {
		sent := int(load.sent.Load())
		r.waitOut("r", sent+1000)
		r.waitOut("c", sent+1000)
	}
	flowing()

	// This one leads a partition of each topic, and coordinates both groups.
	victim := nodes[c.partitions("__consumer_offsets")[0].Leader.ID-1]
	victim.Signal(signal)
	flowing()
	n := load.end()
	if repeats := audit(t, n, func() []string { return bodies(r.out("r")) }); repeats != 0 {
		t.Errorf("%d events were repeated between an idempotent sink and a source", repeats)
	}
	audit(t, n, func() []string { return bodies(r.out("c")) })
	if lag := r.stop().counter("source=r", "KafkaConsumerLag"); lag != 0 {
		t.Errorf("lag %d at the end", lag)
	}
}

func TestOutagesHealAndASinkGroupFailsOver(t *testing.T) {
	standby := sharedBroker(t)
	standby.create("standby", 1)
	c := newOldCluster(t)
	binary := harness.Build(t, new(file).tail("main", "c").produce("main", c.address, "topic=main").
		add("sinks", "standby", kafkaSink, "channel=main", "brokerList="+standby.address, "topic=standby").
		add("sinkgroups", "g", "sinks=main standby", "processor.type=failover", "processor.priority.main=2", "processor.priority.standby=1", "processor.maxpenalty=1000").
		consume("r", "kafka.bootstrap.servers="+c.address, "topic=main", "kafka.consumer.auto.offset.reset=earliest").
		add("channels", "c", kafkaChannel, "brokerList="+c.address, "topic=queue", "groupId=queue", quick).roll("c", "c").String())
	r, n := newRun(t).agent(binary), 0
	one := func() string {
		n++
		r.append(ids(n-1, n)...)
		return ids(n-1, n)[0]
	}
	failsOver := func() {
		id := one()
		eventually(t, "a failover", func() bool { return slices.Contains(values(standby.read("standby")), id) })
	}
	comesBack := func() {
		before := ids(n, n+1)[0]
		eventually(t, "the main sink's return", func() bool {
			one()
			return slices.ContainsFunc(bodies(r.out("r")), func(id string) bool { return id >= before })
		})
		audit(t, n, func() []string { return bodies(r.out("c")) })
	}

	failsOver()
	r.WaitLog("connection refused")
	c.broker.start(t).wait()
	comesBack()

	c.broker.Signal(syscall.SIGSTOP)
	began := time.Now()
	failsOver()
	t.Logf("failed over from a broker that hangs in %v", time.Since(began))
	r.WaitLog("stopped answering")
	c.broker.Signal(syscall.SIGCONT)
	comesBack()

	c.broker.Stop()
	failsOver()
	c.broker.start(t).wait()
	comesBack()
	audit(t, n, func() []string { return append(bodies(r.out("r")), values(standby.read("standby"))...) })

	r.stop()
	state := r.ProcessState
	t.Logf("%v of CPU, and this log:\n%s", state.UserTime()+state.SystemTime(), r.Log())
	if lines := strings.Count(r.Log(), "\n"); lines > 80 {
		t.Errorf("%d log lines", lines)
	}
}
