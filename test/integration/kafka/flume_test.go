//go:build integration && unix

package kafka

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/flumec/flumec/internal/harness"
)

var codecs = []string{"gzip", "snappy", "lz4", "zstd"}

// canonical returns an Avro event's headers in order, and its body.
func canonical(value string) string {
	p := []byte(value)
	long := func() int {
		n, size := binary.Varint(p)
		p = p[size:]
		return int(n)
	}
	text := func() (s string) {
		n := long()
		s, p = string(p[:n]), p[n:]
		return s
	}
	var headers []string
	for n := long(); n != 0; n = long() {
		for range n {
			headers = append(headers, text()+"="+text())
		}
	}
	return fmt.Sprint(sorted(headers), text(), len(p))
}

func TestSinkWritesWhatFlumeWrites(t *testing.T) {
	b := sharedBroker(t)
	var input []string
	for i := range 300 {
		key, part := fmt.Sprint(strings.Repeat("é€😀", i%3), strings.Repeat("k", i%7), i), ""
		if i%2 == 0 {
			part = fmt.Sprint(i % 5)
		}
		input = append(input, fmt.Sprintf("[%s sink-%d %s %d] line %d", key, i%2, part, 1700000000000+i*(i%3-1), i))
	}
	config := func(who string) *file {
		f, channels := new(file), []string{"keys", "placed", "escaped"}
		b.create(who+"-keys", 7)
		b.create(who+"-placed", 5)
		f.produce("keys", b.address, "topic="+who+"-keys", "allowTopicOverride=false", "requiredAcks=-1", "batchSize=7")
		f.produce("placed", b.address, "kafka.topic="+who+"-placed", "topicHeader=absent", "useFlumeEventFormat=true", "kafka.producer.enable.idempotence=true",
			"kafka.producer.acks=all", "partitionIdHeader=part", "defaultPartitionId=3", "timestampHeader=time", "header.part=p")
		f.produce("escaped", b.address, "kafka.topic="+who+"-%{topic}", "topicHeader=absent", "kafka.producer.acks=0")
		for _, codec := range codecs {
			channels = append(channels, codec)
			f.produce(codec, b.address, "kafka.topic="+who+"-"+codec, "allowTopicOverride=false", "kafka.producer.compression.type="+codec)
		}
		return f.tail(channels...)
	}
	theirs := config("flume")
	// Flume also reads what we compressed.
	theirs.consume("back", "kafka.bootstrap.servers="+b.address, "kafka.topics=ours-"+strings.Join(codecs, ",ours-"),
		"kafka.consumer.group.id=back", "kafka.consumer.auto.offset.reset=earliest")
	newRun(t, input...).agent(harness.Build(t, config("ours").String()))
	flume := newRun(t, input...).flume(theirs)

	for _, topic := range append([]string{"keys", "placed", "sink-0", "sink-1"}, codecs...) {
		describe := func(who string) (all []string) {
			n := len(input)
			if strings.HasPrefix(topic, "sink") {
				n /= 2
			}
			for _, r := range b.waitRecords(who+"-"+topic, n) {
				if topic == "placed" {
					r.value = fmt.Sprint(canonical(r.value), r.time)
				}
				all = append(all, fmt.Sprint(r.partition, r.key, r.value, r.headers))
			}
			return all
		}
		equal(t, topic, describe("ours"), describe("flume"))
	}
	equal(t, "read by Flume", sorted(bodies(flume.waitOut("back", 4*len(input)))), sorted(slices.Repeat(input, 4)))
}

func TestSourceReadsWhatFlumeReadsAndEachResumesFromTheOther(t *testing.T) {
	b := sharedBroker(t)
	b.create("mixed", 5)
	b.create("framed", 1)
	for codec := range 5 {
		b.produce("mixed", codec, kafkago.Compression(codec),
			record{value: "plain " + strings.Repeat("é", 50_000), time: 1700000000001},
			record{key: "k€y", value: "keyed", time: 1600000000000},
			record{key: "gone", tombstone: true},
			record{value: "headed", headers: []kafkago.Header{{Key: "a", Value: []byte("1")}, {Key: "b", Value: []byte("2")}, {Key: "a", Value: []byte("3")}}})
	}
	b.produce("framed", 0, 0,
		record{value: "\x00\x08bare"},
		record{key: "outer", value: "\x08\x06key\x0ainner\x12timestamp\x027\x0coffset\x029\x02h\x02v\x00\x08full"})
	config := func(group string) *file {
		common := "kafka.bootstrap.servers=" + b.address + "\nkafka.consumer.auto.offset.reset=earliest"
		return new(file).consume("mixed", common, "kafka.topics=mixed", "kafka.consumer.group.id="+group, "header.x=a", "batchSize=3").
			consume("framed", common, "kafka.topics.regex=fr.med", "groupId=framed-"+group, "useFlumeEventFormat=true", "topicHeader=t")
	}
	binary := harness.Build(t, config("${env:GROUP}").String())
	ours, flume := newRun(t).agent(binary, "GROUP=first"), newRun(t).flume(config("second"))
	for sink, n := range map[string]int{"mixed": 20, "framed": 2} {
		equal(t, sink, sorted(ours.waitOut(sink, n)), sorted(flume.waitOut(sink, n)))
	}
	b.waitCommitted("second", "mixed", 20)
	flume.Stop()
	ours.stop()

	b.send("mixed", 2, "later")
	ours, flume = newRun(t).agent(binary, "GROUP=second"), newRun(t).flume(config("first"))
	b.waitCommitted("first", "mixed", 21)
	b.waitCommitted("second", "mixed", 21)
	equal(t, "after Flume", bodies(ours.waitOut("mixed", 1)), []string{"later"})
	equal(t, "after us", bodies(flume.waitOut("mixed", 1)), []string{"later"})
}

func TestChannelsReadEachOthersEvents(t *testing.T) {
	b := sharedBroker(t)
	input := []string{"no headers", "[k1 t  ] keyed", "[k2  1 5] placed", ""}
	config := func(self, other string) *file {
		f := new(file)
		for _, format := range []string{"true", "false"} {
			b.create("channel-"+self+format, 2)
			common := kafkaChannel + "\nparseAsFlumeEvent=" + format
			f.add("channels", "to"+format, common, "brokerList="+b.address, "topic=channel-"+self+format, "partitionIdHeader=part", "defaultPartitionId=0")
			f.add("channels", "from"+format, common, "kafka.bootstrap.servers="+b.address, "kafka.topic=channel-"+other+format, "groupId="+self+format, quick)
			f.roll(format, "from"+format)
		}
		f.add("channels", "both", kafkaChannel, "brokerList="+b.address, "topic=channel-"+self, "groupId="+self, quick).roll("both", "both")
		return f.tail("totrue", "tofalse", "both")
	}
	ourConfig, theirConfig := config("ours", "flume"), config("flume", "ours")
	ours, flume := newRun(t, input...).agent(harness.Build(t, ourConfig.String())), newRun(t, input...).flume(theirConfig)
	for _, sink := range []string{"true", "false", "both"} {
		equal(t, "sink "+sink, sorted(ours.waitOut(sink, len(input))), sorted(flume.waitOut(sink, len(input))))
	}
	equal(t, "placed", values(b.read("channel-oursfalse")), values(b.read("channel-flumefalse")))
	b.waitCommitted("ours", "channel-ours", len(input))
}

// A fleet moves one host at a time. Each side leads the group in turn.
func TestRebalancesUnderLoadWithFlumeInTheGroup(t *testing.T) {
	b := sharedBroker(t)
	b.create("fleet", 4)
	config := new(file).consume("r", "kafka.bootstrap.servers="+b.address, "kafka.topics=fleet", "groupId=fleet", "kafka.consumer.auto.offset.reset=earliest")
	binary := harness.Build(t, config.String())
	load := startLoad(t, func(round int, ids []string) { b.send("fleet", round%4, ids...) })

	first := newRun(t).agent(binary)
	first.waitOut("r", 1)
	flume := newRun(t).flume(config)
	flume.waitOut("r", 1)
	first.holds(2)
	first.stop()
	flume.WaitLog("fleet-0, fleet-1, fleet-2, fleet-3")
	second := newRun(t).agent(binary)
	second.holds(2)
	second.waitOut("r", 500)
	flume.waitOut("r", len(flume.out("r"))+500)

	n := load.end()
	b.waitCommitted("fleet", "fleet", n)
	all := func() []string { return bodies(slices.Concat(first.out("r"), flume.out("r"), second.out("r"))) }
	// Flume repeats the batch that it holds when a rebalance begins.
	if repeats := audit(t, n, all); repeats > 3*1000 {
		t.Errorf("%d events were repeated", repeats)
	}
	flume.Signal(syscall.SIGTERM)
	second.holds(4)
}
