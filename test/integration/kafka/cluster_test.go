//go:build integration && unix

package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	kafkago "github.com/segmentio/kafka-go"

	"github.com/flumec/flumec/runtime/agenttest"
)

// cluster reads and changes a cluster through kafka-go's own client, which
// shares no code for records or groups with the agents.
type cluster struct {
	t       testing.TB
	address string // of each broker, with commas
}

// retry calls f with a fresh client until it succeeds.
func (c cluster) retry(what string, f func(*kafkago.Client) error) {
	c.t.Helper()
	for deadline := time.Now().Add(agenttest.Patience); ; time.Sleep(100 * time.Millisecond) {
		transport := &kafkago.Transport{DialTimeout: 2 * time.Second}
		err := f(&kafkago.Client{Addr: kafkago.TCP(strings.Split(c.address, ",")...), Transport: transport, Timeout: 20 * time.Second})
		if transport.CloseIdleConnections(); err == nil {
			return
		} else if time.Now().After(deadline) {
			c.t.Fatalf("%s: %v", what, err)
		}
	}
}

// create makes a topic on every broker, with settings given as name=value.
func (c cluster) create(topic string, partitions int, settings ...string) {
	c.t.Helper()
	config := kafkago.TopicConfig{Topic: topic, NumPartitions: partitions, ReplicationFactor: strings.Count(c.address, ",") + 1}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		config.ConfigEntries = append(config.ConfigEntries, kafkago.ConfigEntry{ConfigName: name, ConfigValue: value})
	}
	c.retry("creating "+topic, func(k *kafkago.Client) error {
		answer, err := k.CreateTopics(c.t.Context(), &kafkago.CreateTopicsRequest{Topics: []kafkago.TopicConfig{config}})
		if err != nil || errors.Is(answer.Errors[topic], kafkago.TopicAlreadyExists) {
			return err
		}
		return answer.Errors[topic]
	})
	c.partitions(topic)
}

func (c cluster) grow(topic string, partitions int32) {
	c.retry("growing "+topic, func(k *kafkago.Client) error {
		request := &kafkago.CreatePartitionsRequest{Topics: []kafkago.TopicPartitionsConfig{{Name: topic, Count: partitions}}}
		answer, err := k.CreatePartitions(c.t.Context(), request)
		if err != nil {
			return err
		}
		return answer.Errors[topic]
	})
}

// allowLarge lifts the topics' limit on the size of a record.
func (c cluster) allowLarge(topics ...string) {
	request := new(kafkago.AlterConfigsRequest)
	for _, topic := range topics {
		request.Resources = append(request.Resources, kafkago.AlterConfigRequestResource{
			ResourceType: kafkago.ResourceTypeTopic, ResourceName: topic, Configs: []kafkago.AlterConfigRequestConfig{{Name: "max.message.bytes", Value: "1000000"}},
		})
	}
	c.retry("changing topics", func(k *kafkago.Client) error {
		answer, err := k.AlterConfigs(c.t.Context(), request)
		if err != nil {
			return err
		}
		return errors.Join(slices.Collect(maps.Values(answer.Errors))...)
	})
	time.Sleep(time.Second) // The broker learns of it from the controller.
}

func (c cluster) partitions(topic string) (partitions []kafkago.Partition) {
	c.t.Helper()
	c.retry("describing "+topic, func(k *kafkago.Client) error {
		answer, err := k.Metadata(c.t.Context(), &kafkago.MetadataRequest{Topics: []string{topic}})
		if err != nil {
			return err
		}
		partitions = answer.Topics[0].Partitions
		return answer.Topics[0].Error
	})
	slices.SortFunc(partitions, func(a, b kafkago.Partition) int { return a.ID - b.ID })
	return partitions
}

// record is a record, with "" for a null key.
type record struct {
	partition  int
	key, value string
	tombstone  bool
	time       int64
	headers    []kafkago.Header
}

func (c cluster) produce(topic string, partition int, codec kafkago.Compression, records ...record) {
	c.t.Helper()
	c.retry("producing to "+topic, func(k *kafkago.Client) error {
		var all []kafkago.Record
		for _, r := range records {
			one := kafkago.Record{Headers: r.headers, Time: time.UnixMilli(cmp.Or(r.time, time.Now().UnixMilli()))}
			if r.key != "" {
				one.Key = kafkago.NewBytes([]byte(r.key))
			}
			if !r.tombstone {
				one.Value = kafkago.NewBytes([]byte(r.value))
			}
			all = append(all, one)
		}
		answer, err := k.Produce(c.t.Context(), &kafkago.ProduceRequest{
			Topic: topic, Partition: partition, RequiredAcks: kafkago.RequireAll, Compression: codec, Records: kafkago.NewRecordReader(all...),
		})
		if err != nil {
			return err
		}
		return answer.Error
	})
}

func (c cluster) send(topic string, partition int, values ...string) {
	c.t.Helper()
	records := make([]record, len(values))
	for i, value := range values {
		records[i].value = value
	}
	c.produce(topic, partition, 0, records...)
}

// read returns a topic's records, a partition at a time.
func (c cluster) read(topic string) (records []record) {
	c.t.Helper()
	partitions := c.partitions(topic)
	c.retry("reading "+topic, func(k *kafkago.Client) error {
		records = nil
		for _, p := range partitions {
			for offset, end := int64(0), int64(1); offset < end; {
				answer, err := k.Fetch(c.t.Context(), &kafkago.FetchRequest{Topic: topic, Partition: p.ID, Offset: offset, MaxBytes: 8 << 20, MaxWait: 5 * time.Second})
				if err != nil {
					return err
				} else if answer.Error != nil {
					return answer.Error
				}
				for end = answer.HighWatermark; ; {
					r, err := answer.Records.ReadRecord()
					if errors.Is(err, io.EOF) {
						break
					} else if err != nil {
						return err
					}
					key, keyErr := kafkago.ReadAll(r.Key)
					value, valueErr := kafkago.ReadAll(r.Value)
					must(c.t, errors.Join(keyErr, valueErr))
					records = append(records, record{p.ID, string(key), string(value), r.Value == nil, r.Time.UnixMilli(), slices.Clone(r.Headers)})
					offset = r.Offset + 1
				}
			}
		}
		return nil
	})
	return records
}

// waitRecords waits until a topic has at least n records, and returns them all.
func (c cluster) waitRecords(topic string, n int) (records []record) {
	c.t.Helper()
	eventually(c.t, fmt.Sprintf("%d records in %s", n, topic), func() bool {
		records = c.read(topic)
		return len(records) >= n
	})
	return records
}

func values(records []record) (all []string) {
	for _, r := range records {
		all = append(all, r.value)
	}
	return all
}

// committed returns the sum of a group's offsets in a topic, and how many partitions have one.
func (c cluster) committed(group, topic string) (sum int64, count int) {
	c.t.Helper()
	var ids []int
	for _, p := range c.partitions(topic) {
		ids = append(ids, p.ID)
	}
	c.retry("the offsets of "+group, func(k *kafkago.Client) error {
		answer, err := k.OffsetFetch(c.t.Context(), &kafkago.OffsetFetchRequest{GroupID: group, Topics: map[string][]int{topic: ids}})
		if err != nil {
			return err
		}
		sum, count = 0, 0
		for _, p := range answer.Topics[topic] {
			if p.CommittedOffset >= 0 {
				sum, count = sum+p.CommittedOffset, count+1
			}
		}
		return answer.Error
	})
	return sum, count
}

func (c cluster) waitCommitted(group, topic string, want int) {
	c.t.Helper()
	eventually(c.t, fmt.Sprintf("group %s to commit %d offsets of %s", group, want, topic), func() bool {
		sum, count := c.committed(group, topic)
		return count > 0 && sum == int64(want)
	})
}

// eventually is for conditions that cost something to test.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	agenttest.Eventually(t, what, func() bool {
		if done() {
			return true
		}
		time.Sleep(100 * time.Millisecond)
		return false
	})
}
