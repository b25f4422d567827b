// Package kafka tests the Kafka source, sink and channel under scripted faults, against
// kfake. That real brokers speak the same way is for test/integration/kafka to show.
package kafka

import (
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/flumec/flumec/runtime/agenttest"
)

const (
	topic = "t"
	group = "g"
)

// cluster is a fake cluster with one topic, whose partition n is led by broker n if
// there is one.
type cluster struct {
	*kfake.Cluster
	t     *testing.T
	gates []*gate // by broker
}

// newCluster marks the test as parallel.
func newCluster(t *testing.T, brokers int, partitions int32, options ...kfake.Opt) *cluster {
	t.Parallel()
	c := &cluster{t: t}
	listen := func(network, address string) (net.Listener, error) {
		listener, err := net.Listen(network, address)
		g := &gate{Listener: listener}
		c.gates = append(c.gates, g)
		return g, err
	}
	var err error
	c.Cluster, err = kfake.NewCluster(append(options, kfake.NumBrokers(brokers), kfake.ListenFn(listen), kfake.SeedTopics(partitions, topic))...)
	must(t, err)
	t.Cleanup(c.Close)
	for p := range partitions {
		must(t, c.MoveTopicPartition(topic, p, p%int32(brokers)))
	}
	return c
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// client returns a client that shares no code with the agent's. The caller closes it.
func (c *cluster) client(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(c.ListenAddrs()...), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	must(c.t, err)
	return client
}

// send writes the ids from one number up to another to a partition.
func (c *cluster) send(partition int32, from, to int) {
	c.t.Helper()
	var records []*kgo.Record
	for _, id := range ids(from, to) {
		records = append(records, &kgo.Record{Topic: topic, Partition: partition, Value: []byte(id)})
	}
	client := c.client()
	defer client.Close()
	must(c.t, client.ProduceSync(c.t.Context(), records...).FirstErr())
}

func ids(from, to int) (all []string) {
	for i := from; i < to; i++ {
		all = append(all, id(i))
	}
	return all
}

func id(n int) string { return fmt.Sprintf("id-%05d", n) }

// size returns how many records the topic has.
func (c *cluster) size() (n int) {
	for _, p := range c.PartitionInfos(topic) {
		n += int(p.HighWatermark - p.LogStartOffset)
	}
	return n
}

// values returns those of the topic's records.
func (c *cluster) values() (all []string) {
	c.t.Helper()
	client := c.client(kgo.ConsumeTopics(topic), kgo.FetchMaxWait(20*time.Millisecond))
	defer client.Close()
	for n := c.size(); len(all) < n; {
		fetches := client.PollFetches(c.t.Context())
		must(c.t, fetches.Err())
		for _, r := range fetches.Records() {
			all = append(all, string(r.Value))
		}
	}
	return all
}

// committed returns the sum of the group's offsets, or -1 if it has none.
func (c *cluster) committed() (sum int) {
	info := c.GroupInfo(group)
	if info == nil || len(info.Commits[topic]) == 0 {
		return -1
	}
	for _, commit := range info.Commits[topic] {
		sum += int(commit.Offset)
	}
	return sum
}

func (c *cluster) waitCommitted(sum int) {
	c.t.Helper()
	agenttest.Eventually(c.t, fmt.Sprint("offsets that add up to ", sum), func() bool { return c.committed() == sum })
}

// commit sets the offset of partition 0 from outside the group. Kafka's tools give no metadata.
func (c *cluster) commit(offset int64, metadata string) {
	c.t.Helper()
	partition := kmsg.NewOffsetCommitRequestTopicPartition()
	partition.Offset = offset
	partition.Metadata = &metadata
	request := kmsg.NewPtrOffsetCommitRequest()
	request.Group = group
	request.Topics = []kmsg.OffsetCommitRequestTopic{{
		Topic: topic, TopicID: c.TopicInfo(topic).TopicID, Partitions: []kmsg.OffsetCommitRequestTopicPartition{partition},
	}}
	client := c.client()
	defer client.Close()
	answer, err := request.RequestWith(c.t.Context(), client)
	must(c.t, err)
	must(c.t, kerr.ErrorForCode(answer.Topics[0].Partitions[0].ErrorCode))
}

// grow gives the topic more partitions.
func (c *cluster) grow(partitions int32) {
	c.t.Helper()
	request := kmsg.NewPtrCreatePartitionsRequest()
	request.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: partitions}}
	client := c.client()
	defer client.Close()
	answer, err := request.RequestWith(c.t.Context(), client)
	must(c.t, err)
	must(c.t, kerr.ErrorForCode(answer.Topics[0].ErrorCode))
}

func (c *cluster) deleteGroup() {
	c.t.Helper()
	request := kmsg.NewPtrDeleteGroupsRequest()
	request.Groups = []string{group}
	client := c.client()
	defer client.Close()
	answer, err := request.RequestWith(c.t.Context(), client)
	must(c.t, err)
	must(c.t, kerr.ErrorForCode(answer.Groups[0].ErrorCode))
}

// refuse answers each request of a kind with an error, until the fault is removed.
func (c *cluster) refuse(key kmsg.Key, err *kerr.Error) *kfake.FaultHandle {
	return c.Fault(kfake.Fault{Keys: []kmsg.Key{key}, Err: err, Count: -1})
}

// gate is a broker's listener. While it is down, it closes every connection.
type gate struct {
	net.Listener

	mu      sync.Mutex
	down    bool
	conns   []net.Conn
	refused int
}

func (g *gate) Accept() (net.Conn, error) {
	conn, err := g.Listener.Accept()
	if err != nil {
		return nil, err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.conns = append(g.conns, conn)
	if g.down {
		g.refused++
		g.cut()
	}
	return conn, nil
}

func (g *gate) refusals() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.refused
}

func (g *gate) setDown(down bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.down = down
	if down {
		g.cut()
	}
}

func (g *gate) cut() {
	for _, conn := range g.conns {
		_ = conn.Close() // The broker may have closed it.
	}
	g.conns = nil
}
