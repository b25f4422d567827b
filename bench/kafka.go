//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/flumec/flumec/internal/harness"
)

const kafkaPartitions = 3

var toKafka = workload{
	name: "to_kafka",
	config: bigTail + bigMemory + `
a1.sinks = k1
a1.sinks.k1.type = org.apache.flume.sink.kafka.KafkaSink
a1.sinks.k1.kafka.bootstrap.servers = ${sys:broker}
a1.sinks.k1.kafka.topic = ${sys:topic}
a1.sinks.k1.flumeBatchSize = 1000
a1.sinks.k1.kafka.producer.acks = 1
a1.sinks.k1.kafka.producer.batch.size = 262144
a1.sinks.k1.kafka.producer.linger.ms = 5
a1.sinks.k1.channel = c1
`,
	servers: func(ctx context.Context, dir string) (map[string]string, func() error, error) {
		return startKafka(ctx, dir)
	},
	prepare:  createTopic,
	progress: progressOfTopic,
	verify:   verifyTopic,
}

// startKafka starts a broker, whose address is the property "broker".
func startKafka(ctx context.Context, dir string, settings ...string) (properties map[string]string, stop func() error, err error) {
	var ports [2]string
	for i := range ports {
		port, err := harness.ReservePort()
		if err != nil {
			return nil, nil, err
		}
		ports[i] = strconv.Itoa(port)
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, nil, err
	}
	// With the optimizing compiler, the broker takes less of the cores that it shares.
	home := &trial{dir: dir, env: []string{"KAFKA_JIT_LEVEL=4"}}
	p, err := home.start(contender{name: "Kafka", command: func(*trial) *exec.Cmd {
		return exec.Command(harness.Script("kafka"), append([]string{dir, ports[0], ports[1], "log.segment.delete.delay.ms=1000"}, settings...)...)
	}})
	if err != nil {
		return nil, nil, err
	}
	stop = func() error {
		p.stop()
		return os.RemoveAll(dir)
	}
	if err := p.waitLog(ctx, "Kafka Server started"); err != nil {
		return nil, nil, errors.Join(p.explain(err), stop())
	}
	return map[string]string{"broker": "127.0.0.1:" + ports[0]}, stop, nil
}

var kafkaTransport = &kafka.Transport{MetadataTTL: time.Second}

func (t *trial) kafka() (client *kafka.Client, topic string) {
	return &kafka.Client{Addr: kafka.TCP(t.properties["broker"]), Transport: kafkaTransport, Timeout: time.Minute}, t.properties["topic"]
}

// createTopic gives the trial a topic of its own, in the property "topic".
func createTopic(ctx context.Context, t *trial) error {
	t.properties["topic"] = fmt.Sprint("trial-", time.Now().UnixNano())
	client, topic := t.kafka()
	answer, err := client.CreateTopics(ctx, &kafka.CreateTopicsRequest{
		Topics: []kafka.TopicConfig{{Topic: topic, NumPartitions: kafkaPartitions, ReplicationFactor: 1}},
	})
	if err != nil {
		return err
	} else if err := answer.Errors[topic]; err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(100 * time.Millisecond) {
		if _, err := t.topicEnds(ctx); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (t *trial) topicEnds(ctx context.Context) (ends [kafkaPartitions]int64, err error) {
	client, topic := t.kafka()
	var requests []kafka.OffsetRequest
	for partition := range kafkaPartitions {
		requests = append(requests, kafka.LastOffsetOf(partition))
	}
	answer, err := client.ListOffsets(ctx, &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{topic: requests}})
	if err != nil {
		return ends, err
	}
	for _, p := range answer.Topics[topic] {
		ends[p.Partition], err = p.LastOffset, errors.Join(err, p.Error)
	}
	return ends, err
}

func progressOfTopic(ctx context.Context, t *trial, parts []part) (float64, error) {
	ends, err := t.topicEnds(ctx)
	var records int64
	for _, end := range ends {
		records += end
	}
	return float64(records) / float64(parts[len(parts)-1].want.lines), err
}

// verifyTopic reads the topic back, and then deletes it.
func verifyTopic(ctx context.Context, t *trial, parts []part) error {
	client, topic := t.kafka()
	ends, err := t.topicEnds(ctx)
	if err != nil {
		return err
	}
	var got digest
	for partition, end := range ends {
		for offset := int64(0); offset < end; {
			request := &kafka.FetchRequest{Topic: topic, Partition: partition, Offset: offset, MaxBytes: 8 << 20, MaxWait: time.Minute}
			if offset, err = fetch(ctx, client, request, got.add); err != nil {
				return err
			}
		}
	}
	want := parts[len(parts)-1].want
	if got.ordered = want.ordered; got != want {
		return fmt.Errorf("wrong output: %+v, and not %+v", got, want)
	}
	_, err = client.DeleteTopics(ctx, &kafka.DeleteTopicsRequest{Topics: []string{topic}})
	return err
}

// fetch calls f with the value of each record of one answer, and returns the next offset.
func fetch(ctx context.Context, client *kafka.Client, request *kafka.FetchRequest, f func(value []byte)) (next int64, err error) {
	answer, err := client.Fetch(ctx, request)
	if err != nil {
		return 0, err
	}
	for next, err = request.Offset, answer.Error; err == nil; {
		var record *kafka.Record
		if record, err = answer.Records.ReadRecord(); err == nil {
			var value []byte
			value, err = kafka.ReadAll(record.Value)
			f(value)
			next = record.Offset + 1
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return next, err
}
