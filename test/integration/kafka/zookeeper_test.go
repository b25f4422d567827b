//go:build integration && unix

package kafka

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	kafkago "github.com/segmentio/kafka-go"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
)

// keep stores an offset as Flume 1.6's consumer did.
func (c *oldCluster) keep(group, topic string, partition, offset int) {
	conn, _, err := zk.Connect([]string{c.zooKeeper}, 10*time.Second, zk.WithLogInfo(false))
	must(c.t, err)
	defer conn.Close()
	path := "/kafka"
	for _, node := range []string{"consumers", group, "offsets", topic} {
		path += "/" + node
		_, _ = conn.Create(path, nil, 0, zk.WorldACL(zk.PermAll)) // It may be there.
	}
	_, err = conn.Create(fmt.Sprint(path, "/", partition), []byte(strconv.Itoa(offset)), 0, zk.WorldACL(zk.PermAll))
	must(c.t, err)
}

func TestKeysOfFlume16OnAClusterWithZooKeeper(t *testing.T) {
	t.Parallel()
	c := newOldCluster(t)
	zooKeeper := "zookeeperConnect=" + c.connect
	config := func(who string) *file {
		return new(file).consume("r", zooKeeper, "topic=old", "groupId="+who, "kafka.consumer.timeout.ms=100")
	}
	// The source "formats" keeps the group in use while offsets are copied into it.
	binary := harness.Build(t, config("ours").
		consume("unmigrated", zooKeeper, "topic=old", "kafka.group.id=unmigrated", "migrateZookeeperOffsets=false", "kafka.auto.offset.reset=smallest").
		consume("formats", "kafka.bootstrap.servers="+c.address, "kafka.topics=format-0,format-1", "groupId=ours", "kafka.consumer.auto.offset.reset=earliest").
		add("channels", "c", kafkaChannel, zooKeeper, "topic=old", "groupId=channel", "parseAsFlumeEvent=false").roll("c", "c").
		add("channels", "to", kafkaChannel, zooKeeper, "topic=written", "parseAsFlumeEvent=false").tail("to").String())

	c.broker.start(t).wait()
	c.create("old", 2)
	for partition := range 2 {
		for _, id := range ids(partition*5, partition*5+5) {
			c.produce("old", partition, 0, record{value: id, time: 1000})
		}
		for _, group := range []string{"ours", "flume", "unmigrated", "channel"} {
			c.keep(group, "old", partition, 3+partition)
		}
	}
	var formats []string
	for format, version := range []string{"0.9.0", "0.10.2"} {
		topic := fmt.Sprint("format-", format)
		c.create(topic, 1, "message.format.version="+version)
		for codec := range 3 + format { // The lz4 of format 0 is not the standard's.
			c.produce(topic, 0, kafkago.Compression(codec), record{value: "first", key: "k"}, record{value: "second"})
			formats = append(formats, fmt.Sprintf("key=k, offset=%d, partition=0 %s} first", 2*codec, topic), fmt.Sprintf("offset=%d, partition=0 %s} second", 2*codec+1, topic))
		}
	}

	began := time.Now().UnixMilli()
	ours, flume := newRun(t, "line").agent(binary), newRun(t).flume(config("flume"))
	unread := []string{"id-0000003", "id-0000004", "id-0000009"}
	equal(t, "Flume", sorted(bodies(flume.waitOut("r", 3))), unread)
	equal(t, "source", sorted(bodies(ours.waitOut("r", 3))), unread)
	equal(t, "channel", sorted(bodies(ours.waitOut("c", 3))), unread)
	equal(t, "unmigrated", sorted(bodies(ours.waitOut("unmigrated", 10))), ids(0, 10))
	equal(t, "written", values(c.waitRecords("written", 1)), []string{"line"})
	c.waitCommitted("unmigrated", "old", 10)
	for _, line := range ours.out("r") {
		if timestampOf(line) < began {
			t.Errorf("not the time of consumption: %s", line)
		}
	}
	var got []string
	for _, line := range ours.waitOut("formats", len(formats)) {
		got = append(got, strings.Replace(line[1:], fmt.Sprintf(", timestamp=%d, topic=", timestampOf(line)), " ", 1))
	}
	equal(t, "old formats", sorted(got), sorted(formats))

	// Once Kafka has offsets, ZooKeeper's are stale.
	c.send("old", 0, "later")
	c.waitCommitted("ours", "old", 11)
	ours.stop()
	c.send("old", 1, "last")
	equal(t, "after a restart", bodies(newRun(t).agent(binary).waitOut("r", 1)), []string{"last"})
}

func timestampOf(line string) (millis int64) {
	_, rest, _ := strings.Cut(line, "timestamp=")
	_, _ = fmt.Sscanf(rest, "%d", &millis) // 0 fails the test.
	return millis
}

func TestTheFlumeFlagPicksOlderMeanings(t *testing.T) {
	b := sharedBroker(t)
	b.create("versions", 1)
	b.create("hashed", 7)
	b.produce("versions", 0, 0, record{value: "x", time: 1000})
	config := new(file).consume("r", "kafka.bootstrap.servers="+b.address, "topic=versions", "groupId=${env:GROUP}", "kafka.consumer.auto.offset.reset=earliest").
		tail("k").produce("k", b.address, "topic=hashed").String()
	for version, input := range map[string][]string{"1.9": nil, "1.6": {"[hello   ]"}} {
		r := newRun(t, input...).agent(harness.BuildWith(t, config, compiler.Options{FlumeVersion: version}), "GROUP=version"+version)
		if line := r.waitOut("r", 1)[0]; timestampOf(line) <= 1000 || strings.Contains(line, "offset=") != (version == "1.9") {
			t.Errorf("under %s: %s", version, line)
		}
	}
	const javaHash = 99162322 // of "hello"
	if got := b.waitRecords("hashed", 1)[0].partition; got != javaHash%7 {
		t.Errorf("the key went to partition %d, want %d", got, javaHash%7)
	}
}
