//go:build integration && unix

package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

// block makes a run's file_roll sink fail until the returned function is called.
func (r *run) block(sink string) (unblock func()) {
	path := filepath.Join(r.dir, "out", sink)
	harness.WriteFile(r.t, path, "")
	return func() { must(r.t, os.Remove(path)) }
}

func TestThreeAgentsSplitATopicAndOneIsKilled(t *testing.T) {
	b := sharedBroker(t)
	b.create("split", 6)
	binary := harness.Build(t, new(file).consume("r", "kafka.bootstrap.servers="+b.address, "kafka.topics=split", "groupId=split",
		"kafka.consumer.partition.assignment.strategy=org.apache.kafka.clients.consumer.RoundRobinAssignor").String())
	program, err := os.ReadFile(binary)
	must(t, err)
	for _, unasked := range []string{"gokrb5", "go-zookeeper", "xdg-go/scram", "internal/keystore", "sasl/oauthbearer"} {
		if strings.Contains(string(program), unasked+"/") || strings.Contains(string(program), unasked+".") {
			t.Errorf("a plain agent links %s", unasked)
		}
	}
	agents := []*run{newRun(t).agent(binary)}
	eventually(t, "the first offsets", func() bool { _, n := b.committed("split", "split"); return n == 6 })
	load := startLoad(t, func(round int, ids []string) { b.send("split", round%6, ids...) })
	all := func() (lines []string) {
		for _, a := range agents {
			lines = append(lines, a.out("r")...)
		}
		return bodies(lines)
	}
	agents[0].waitOut("r", 1000)
	agents = append(agents, newRun(t).agent(binary), newRun(t).agent(binary))
	for _, a := range agents {
		a.holds(2)
		a.waitOut("r", len(a.out("r"))+500)
	}
	if got := sorted(all()); len(got) != len(slices.Compact(got)) {
		t.Error("an orderly rebalance repeated events")
	}
	agents[0].Kill()
	agents[1].holds(3)
	agents[2].holds(3)
	audit(t, load.end(), all)
}

func TestKillLosesNothingThatAMemoryChannelHeld(t *testing.T) {
	b := sharedBroker(t)
	b.create("held", 2)
	b.send("held", 0, "before the group began")
	binary := harness.Build(t, new(file).consume("r", "kafka.bootstrap.servers="+b.address, "kafka.topics=held", "groupId=held",
		"kafka.consumer.group.instance.id=one").String())
	r := newRun(t)
	unblock := r.block("r")
	r.agent(binary)
	eventually(t, "the first offsets", func() bool { _, n := b.committed("held", "held"); return n == 2 })
	b.send("held", 0, ids(0, 8000)...)
	b.send("held", 1, ids(8000, 16000)...)
	r.WaitLog("full, so its sources wait")
	r.Kill()
	if sum, _ := b.committed("held", "held"); sum != 1 {
		t.Errorf("the group's offsets add up to %d, though nothing was delivered", sum)
	}

	// With the channel full, the member keeps its place, and sees its lag grow.
	r.agent(binary).WaitLog("full, so its sources wait")
	b.send("held", 1, ids(16000, 16500)...)
	time.Sleep(7 * time.Second)
	r.Stop()
	if lag, joins := r.counter("source=r", "KafkaConsumerLag"), strings.Count(r.Log(), "joined the group"); lag != 16500 || joins != 1 {
		t.Errorf("lag %d after %d joins, want 16500 after 1", lag, joins)
	}

	unblock()
	r.agent(binary)
	if repeats := audit(t, 16500, func() []string { return bodies(r.out("r")) }); repeats != 0 {
		t.Errorf("%d events were repeated", repeats)
	}
	if lag := r.stop().counter("source=r", "KafkaConsumerLag"); lag != 0 {
		t.Errorf("lag %d at the end", lag)
	}
}

func TestKillLosesNothingWithDurableChannels(t *testing.T) {
	b := sharedBroker(t)
	b.create("durable", 2)
	const n = 200_000
	for i := 0; i < n; i += 10_000 {
		b.send("durable", i/10_000%2, ids(i, i+10_000)...)
	}
	common := "kafka.bootstrap.servers=" + b.address + "\nkafka.consumer.auto.offset.reset=earliest\nkafka.consumer.group.instance.id=one"
	binary := harness.Build(t, new(file).
		add("sources", "r", kafkaSource, common, "topic=durable", "groupId=durable", "channels=disk topic", "batchDurationMillis=50").
		add("channels", "disk", "type=file", "checkpointDir=./checkpoint", "dataDirs=./data").roll("disk", "disk").
		add("channels", "topic", kafkaChannel, common, "topic=durable-channel", "groupId=durable-channel").roll("topic", "topic").String())
	r := newRun(t)
	for i := range 4 {
		r.agent(binary).WaitLog("joined the group source=r")
		time.Sleep(time.Duration(i) * 100 * time.Millisecond)
		r.Kill()
	}
	r.agent(binary)
	for _, sink := range []string{"disk", "topic"} {
		audit(t, n, func() []string { return bodies(r.out(sink)) })
	}
}

func TestNewTopicsAndPartitionsAreReadFromTheirStart(t *testing.T) {
	b := sharedBroker(t)
	b.create("new-a", 1)
	b.create("not-new-a", 1)
	servers := "kafka.bootstrap.servers=" + b.address
	r := newRun(t).agent(harness.Build(t, new(file).consume("pattern", servers, "kafka.topics.regex=new-[ab]", "groupId=pattern").
		consume("listed", servers, "kafka.topics=new-a, new-b", "groupId=listed", "kafka.consumer.allow.auto.create.topics=false").String()))
	b.waitCommitted("pattern", "new-a", 0)
	r.WaitLog("topic new-b does not exist yet")

	b.send("not-new-a", 0, "unwanted")
	b.create("new-b", 1)
	b.send("new-b", 0, "in a new topic")
	b.grow("new-a", 2)
	b.send("new-a", 1, "in a new partition")
	for _, sink := range []string{"pattern", "listed"} {
		equal(t, sink, sorted(bodies(r.waitOut(sink, 2))), []string{"in a new partition", "in a new topic"})
	}
	r.WaitLog("recovered")
}

func TestALastingMemberNoticesWhatChangedWhileItWasAway(t *testing.T) {
	b := sharedBroker(t)
	b.create("away", 1)
	binary := harness.Build(t, new(file).consume("r", "kafka.bootstrap.servers="+b.address, "topic=away", "groupId=away",
		"kafka.consumer.group.instance.id=one", "kafka.consumer.session.timeout.ms=60000").String())
	r := newRun(t).agent(binary)
	r.holds(1)
	r.stop().agent(binary).WaitLog("generation=1 ")
	r.stop()
	b.grow("away", 2)
	b.send("away", 1, "the broker knows of the partition")
	r.agent(binary).holds(2)
}

func TestTransactionsRetentionAndBadRecords(t *testing.T) {
	b := sharedBroker(t)
	for _, topic := range []string{"transacted", "expired", "undecodable"} {
		b.create(topic, 1)
	}
	b.tool("transact", "transacted")
	b.send("expired", 0, ids(0, 10)...)
	b.send("undecodable", 0, "\x00\x021", "not Avro", "\x00\x022")
	common := "kafka.bootstrap.servers=" + b.address + "\nkafka.consumer.auto.offset.reset=earliest"
	binary := harness.Build(t, new(file).
		consume("all", common, "topic=transacted", "groupId=all").
		consume("committed", common, "topic=transacted", "groupId=committed", "kafka.consumer.isolation.level=read_committed").
		consume("expired", common, "topic=expired", "groupId=expired").
		consume("source", common, "topic=undecodable", "groupId=source", "useFlumeEventFormat=true").
		add("channels", "c", kafkaChannel, common, "topic=undecodable", "groupId=channel").roll("channel", "c").String())
	check := harness.Start(t, binary, harness.Options{Args: []string{"--check"}, Env: []string{"HOME=" + t.TempDir()}})
	if check.Wait() != 0 || strings.Contains(check.Log(), "joined") {
		t.Error("--check failed, or joined a group")
	}
	r := newRun(t).agent(binary)
	b.waitCommitted("all", "transacted", 8)
	b.waitCommitted("committed", "transacted", 8)
	b.waitCommitted("expired", "expired", 10)
	equal(t, "read_uncommitted", bodies(r.out("all")), []string{"kept 1", "aborted 1", "kept 2", "aborted 2"})
	equal(t, "read_committed", bodies(r.out("committed")), []string{"kept 1", "kept 2"})
	for _, name := range []string{"source", "channel"} {
		b.waitCommitted(name, "undecodable", 3)
		equal(t, name, bodies(r.out(name)), []string{"1", "2"})
	}
	r.stop()
	if got := fmt.Sprint(r.counter("source=source", "EventSetAsideCount"), r.counter("channel=c", "EventSetAsideCount")); got != "1 1" {
		t.Errorf("set aside: %s", got)
	}

	b.send("expired", 0, ids(10, 20)...)
	b.tool("delete", "expired", "17")
	r = newRun(t).agent(binary)
	equal(t, "after retention", bodies(r.waitOut("expired", 3)), ids(17, 20))
	if lost := r.stop().counter("source=expired", "KafkaOffsetsLostCount"); lost != 7 {
		t.Errorf("%d offsets lost, want 7", lost)
	}
}

func TestChannelRepeatsNothingAfterAStopAndLosesNothingToAKill(t *testing.T) {
	b := sharedBroker(t)
	b.create("queue", 3)
	binary := harness.Build(t, new(file).tail("c").roll("k", "c").
		add("channels", "c", kafkaChannel, "brokerList="+b.address, "topic=queue", "groupId=queue", quick, "kafka.consumer.group.instance.id=one").String())
	r := newRun(t, ids(0, 200_000)...)
	out := func() []string { return bodies(r.out("k")) }
	for range 3 {
		r.agent(binary).WaitLog("joined the group")
		time.Sleep(30 * time.Millisecond)
		r.stop()
	}
	r.agent(binary)
	if repeats := audit(t, 200_000, out); repeats != 0 {
		t.Errorf("%d events were repeated", repeats)
	}

	r.append(ids(200_000, 400_000)...)
	for range 3 {
		time.Sleep(40 * time.Millisecond)
		r.Kill()
		r.agent(binary).WaitLog("joined the group")
	}
	audit(t, 400_000, out)
}

func TestStopsWithOneOfTwoChannelsDownRepeatNothing(t *testing.T) {
	b := sharedBroker(t)
	b.create("stopped", 2)
	binary := harness.Build(t, new(file).
		add("sources", "r", kafkaSource, "kafka.bootstrap.servers="+b.address, "topic=stopped", "groupId=stopped", "channels=up down",
			"batchDurationMillis=50", "kafka.consumer.auto.offset.reset=earliest").
		memory("up").roll("up", "up").memory("down").roll("down", "down").String())
	r := newRun(t)
	unblock := r.block("down")
	for turn := range 2 {
		b.send("stopped", turn, ids(1000*turn, 1000*turn+1000)...)
		r.Process = harness.StartAgent(t, binary, harness.Options{Dir: r.dir, Args: []string{"--stop-timeout=100ms"}})
		r.waitOut("up", 1000*turn+1000)
		r.stop()
		if sum, _ := b.committed("stopped", "stopped"); sum != 0 {
			t.Errorf("the group's offsets add up to %d, though one channel has delivered nothing", sum)
		}
	}
	unblock()
	r.agent(binary)
	b.waitCommitted("stopped", "stopped", 2000)
	r.stop()
	for _, sink := range []string{"up", "down"} {
		equal(t, sink, sorted(bodies(r.out(sink))), ids(0, 2000))
	}
}
