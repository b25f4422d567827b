package kafka

import (
	"bytes"
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	kafkasource "github.com/flumec/flumec/runtime/source/kafka"
)

// oldOffsets stands in for a ZooKeeper that has an offset for partition 0.
type oldOffsets struct {
	offset int64
	down   atomic.Bool
}

func (*oldOffsets) Brokers(context.Context, string) ([]string, error) {
	return nil, errors.New("the brokers are listed in the settings")
}

func (z *oldOffsets) Offsets(context.Context, string, string) (map[int32]int64, error) {
	if z.down.Load() {
		return nil, errors.New("it is down")
	}
	return map[int32]int64{0: z.offset}, nil
}

func TestOffsetsInZooKeeperAreAwaitedAndCopiedOnce(t *testing.T) {
	c := newCluster(t, 1, 1)
	zooKeeper := &oldOffsets{offset: 30}
	config := c.sourceConfig("latest")
	config.ZooKeeper = zooKeeper
	config.MigrateOffsets = true
	to := new(destination)
	c.send(0, 0, 50)

	zooKeeper.down.Store(true)
	r := consume(t, t.TempDir(), kafkasource.New(config), to)
	r.waitLog("its old ones cannot be read")
	zooKeeper.down.Store(false)
	r.finish(c, to, 20)

	zooKeeper.down.Store(true)
	c.send(0, 50, 60)
	consume(t, t.TempDir(), kafkasource.New(config), to).finish(c, to, 30)
	same(t, to.got(), ids(30, 60))
}

// prefix is a pattern for the topics whose names begin with it.
type prefix string

func (p prefix) Match(name []byte) (bool, error) { return bytes.HasPrefix(name, []byte(p)), nil }

func TestAPatternReadsANewTopicFromItsStart(t *testing.T) {
	c := newCluster(t, 1, 1)
	config := c.sourceConfig("latest")
	config.Pattern = prefix(topic)
	config.Consumer.Connection.MetadataAge = 0
	to := new(destination)
	c.send(0, 0, 10)
	r := consume(t, t.TempDir(), kafkasource.New(config), to)
	c.waitCommitted(10)

	client := c.client()
	defer client.Close()
	for _, name := range []string{"other", topic + "-new"} {
		must(t, c.CreateTopic(name, 1, nil))
		must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: name, Value: []byte(name)}).FirstErr())
	}
	r.finish(c, to, 1)
	same(t, to.got(), []string{topic + "-new"})
}
