//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go"

	"github.com/flumec/flumec/internal/harness"
)

var toHDFS = workload{
	name: "to_hdfs",
	config: fileChannel + `
a1.sources = r1
a1.sources.r1.type = org.apache.flume.source.kafka.KafkaSource
a1.sources.r1.kafka.bootstrap.servers = ${sys:broker}
a1.sources.r1.kafka.topics = ${sys:topic}
a1.sources.r1.kafka.consumer.group.id = ${sys:topic}
a1.sources.r1.kafka.consumer.auto.offset.reset = earliest
a1.sources.r1.batchSize = 1000
a1.sources.r1.channels = c1
a1.sinks = k1
a1.sinks.k1.type = hdfs
a1.sinks.k1.hdfs.path = hdfs://${sys:namenode}/${sys:topic}/%Y-%m-%d/%H
a1.sinks.k1.hdfs.fileType = DataStream
a1.sinks.k1.hdfs.batchSize = 1000
a1.sinks.k1.hdfs.minBlockReplicas = 1
a1.sinks.k1.hdfs.rollCount = 0
a1.sinks.k1.hdfs.rollSize = 0
a1.sinks.k1.hdfs.rollInterval = 3600
a1.sinks.k1.channel = c1
`,
	jars:    "hadoop",
	servers: startWarehouse,
	prepare: func(ctx context.Context, t *trial) error {
		last, _ := t.blocksAfter(0)
		t.properties["lastBlock"] = strconv.FormatInt(last, 10)
		return createTopic(ctx, t)
	},
	feed:     feedTopic,
	progress: progressOfBlocks,
	verify:   verifyHDFS,
}

// startWarehouse starts Kafka and HDFS. The property "namenode" is an address,
// and "cluster" is a folder.
func startWarehouse(ctx context.Context, dir string) (properties map[string]string, stop func() error, err error) {
	properties, stopKafka, err := startKafka(ctx, filepath.Join(dir, "kafka"))
	if err != nil {
		return nil, nil, err
	}
	var daemons []*process
	stop = func() error {
		for _, p := range daemons {
			p.stop()
		}
		return errors.Join(stopKafka(), os.RemoveAll(dir))
	}
	cluster, port := filepath.Join(dir, "hdfs"), 20000+rand.IntN(10000)
	if output, err := exec.CommandContext(ctx, harness.Script("hdfs"), cluster, "format", strconv.Itoa(port), "plain").CombinedOutput(); err != nil {
		return nil, nil, errors.Join(fmt.Errorf("%w: %s", err, output), stop())
	}
	for _, daemon := range [][2]string{{"namenode", "RPC up"}, {"datanode", "Successfully sent block report"}} {
		home := &trial{dir: filepath.Join(cluster, daemon[0]), env: []string{"JIT_LEVEL=4"}}
		if err := os.Mkdir(home.dir, 0o777); err != nil {
			return nil, nil, errors.Join(err, stop())
		}
		p, err := home.start(contender{name: daemon[0], command: func(*trial) *exec.Cmd { return exec.Command(harness.Script("hdfs"), cluster, daemon[0], "1") }})
		if err != nil {
			return nil, nil, errors.Join(err, stop())
		}
		daemons = append(daemons, p)
		if err := p.waitLog(ctx, daemon[1]); err != nil {
			return nil, nil, errors.Join(p.explain(err), stop())
		}
	}
	maps.Copy(properties, map[string]string{"cluster": cluster, "namenode": "127.0.0.1:" + strconv.Itoa(port+1)})
	return properties, stop, nil
}

// feedTopic deals batches of lines to the topic's partitions.
func feedTopic(ctx context.Context, t *trial, p part) error {
	client, topic := t.kafka()
	var (
		records []kafka.Record
		batches int
		failure error
	)
	send := func() {
		if len(records) > 0 && failure == nil {
			var answer *kafka.ProduceResponse
			if answer, failure = client.Produce(ctx, &kafka.ProduceRequest{
				Topic: topic, Partition: batches % kafkaPartitions, RequiredAcks: kafka.RequireOne, Records: kafka.NewRecordReader(records...),
			}); failure == nil {
				failure = answer.Error
			}
		}
		records, batches = records[:0], batches+1
	}
	err := eachLineOf(p.path, func(line []byte) {
		if records = append(records, kafka.Record{Value: kafka.NewBytes(bytes.Clone(line))}); len(records) == 3000 {
			send()
		}
	})
	send()
	return errors.Join(err, failure)
}

// blocksAfter returns the highest id of the datanode's blocks, and the size of those
// above an id. A namenode would not know the length of an open file.
func (t *trial) blocksAfter(id int64) (last, size int64) {
	sizes := map[int64]int64{} // A block that is finished meanwhile may be met twice.
	_ = filepath.WalkDir(filepath.Join(t.properties["cluster"], "data-1"), func(path string, _ fs.DirEntry, _ error) error {
		if n, err := strconv.ParseInt(strings.TrimPrefix(filepath.Base(path), "blk_"), 10, 64); err == nil && n > id {
			if info, err := os.Stat(path); err == nil {
				sizes[n], last = info.Size(), max(last, n)
			}
		}
		return nil
	})
	for _, n := range sizes {
		size += n
	}
	return last, size
}

func progressOfBlocks(_ context.Context, t *trial, parts []part) (float64, error) {
	before, err := strconv.ParseInt(t.properties["lastBlock"], 10, 64)
	_, size := t.blocksAfter(before)
	return float64(size) / float64(parts[len(parts)-1].want.bytes), err
}

// verifyHDFS reads the files with Hadoop's own client, and then deletes them and the topic.
func verifyHDFS(ctx context.Context, t *trial, parts []part) error {
	shell := func(args ...string) *exec.Cmd {
		cmd := exec.CommandContext(ctx, harness.Script("hdfs"), append([]string{t.properties["cluster"], "java", "org.apache.hadoop.fs.FsShell"}, args...)...)
		cmd.Stderr = os.Stderr
		return cmd
	}
	client, topic := t.kafka()
	cat := shell("-cat", "/"+topic+"/*/*/*")
	output, err := cat.StdoutPipe()
	if err = errors.Join(err, cat.Start()); err != nil {
		return err
	}
	var got digest
	if err := errors.Join(eachLine(output, got.add), cat.Wait()); err != nil {
		return err
	}
	want := parts[len(parts)-1].want
	if got.ordered = want.ordered; got != want {
		return fmt.Errorf("wrong output: %+v, and not %+v", got, want)
	}
	_, err = client.DeleteTopics(ctx, &kafka.DeleteTopicsRequest{Topics: []string{topic}})
	return errors.Join(err, shell("-rm", "-r", "/"+topic).Run())
}
