package kafka

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/kafka/consumer"
	"github.com/flumec/flumec/runtime/internal/kafka/producer"
)

const (
	// keepAlive is how long a sender that gets an answer waits for room.
	keepAlive = 10 * time.Second
	// readBatch is the most events that the consumer hands over at once.
	readBatch = 1000
)

// kafkaChannel gets the methods that sources use from its writer, and those that sinks use from its reader.
type kafkaChannel struct {
	*writer
	*reader

	config   Config
	setAside component.SetAside
	health   health

	consumer      *consumer.Consumer // nil if no sink takes from the channel
	startConsumer func()             // does nothing after its first call
	stopConsumer  context.CancelFunc
	consuming     sync.WaitGroup
}

// New returns a Kafka channel.
func New(config Config) channel.Channel {
	return &kafkaChannel{writer: new(writer), reader: new(reader), config: config}
}

func (c *kafkaChannel) UseSetAside(setAside component.SetAside) { c.setAside = setAside }

func (c *kafkaChannel) Limits() channel.Limits {
	return channel.Limits{TransactionCapacity: math.MaxInt32, KeepAlive: keepAlive, Durable: true}
}

func (c *kafkaChannel) Open(env channel.Env) error {
	config := &c.config
	if err := client.CheckTopic(config.Topic); err != nil {
		return err
	}
	c.health.env = env.Env
	p, err := producer.New(env.Env, producer.Settings{
		Servers:   config.Servers,
		ZooKeeper: config.ZooKeeper,
		Client:    config.Producer,
		Acks:      config.Acks,
		Format: producer.Format{
			Avro:             config.ParseAsFlumeEvent || client.Before(config.Flume, 7),
			PartitionHeader:  config.PartitionHeader,
			DefaultPartition: config.DefaultPartition,
		},
	})
	if err != nil {
		return err
	}
	c.openReader(env)
	if env.Consumed {
		if err := c.openConsumer(env); err != nil {
			return err
		}
	}
	c.startWriter(&shipment{producer: p, topic: []byte(config.Topic), setAside: c.setAside}, env.Wake, c.health.reportWriting)
	return nil
}

func (c *kafkaChannel) openConsumer(env channel.Env) (err error) {
	config := &c.config
	settings := consumer.Settings{
		Servers:        config.Servers,
		ZooKeeper:      config.ZooKeeper,
		MigrateOffsets: config.MigrateOffsets,
		Client:         config.Consumer,
		Group:          config.Group,
		Reset:          config.resetPolicy(),
		Topics:         []string{config.Topic},
		BatchSize:      readBatch,
		Clock:          env.Clock,
		Delivered:      c.deliveredSpans,
		SetAside:       c.setAside,
		Report:         c.health.reportReading,
	}
	c.consumer, err = consumer.New(env.Env, settings, &receiver{reader: c.reader, avro: config.ParseAsFlumeEvent})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	c.stopConsumer = cancel
	c.startConsumer = sync.OnceFunc(func() {
		c.consuming.Go(func() { c.consumer.Run(ctx) })
	})
	return nil
}

func (c *Config) resetPolicy() consumer.ResetPolicy {
	if c.Reset != "" {
		return consumer.ResetPolicy(c.Reset)
	}
	if c.ReadSmallestOffset != nil && !*c.ReadSmallestOffset {
		return consumer.ResetLatest
	}
	return consumer.ResetEarliest
}

// Take joins the group when a sink first asks, so that an agent that only checks
// its settings, or fails to start, disturbs no other member.
func (c *kafkaChannel) Take(limit int) (channel.Lease, bool) {
	c.startConsumer()
	return c.take(limit)
}

// Resume implements channel.Bookmarker.
func (c *kafkaChannel) Resume(bookmark []byte) {
	if c.consumer != nil {
		c.consumer.Resume(bookmark, 0)
	}
}

// Bookmark implements channel.Bookmarker.
func (c *kafkaChannel) Bookmark() []byte {
	if c.consumer == nil {
		return nil
	}
	return c.consumer.Bookmark()
}

// Probe tests the side that the sinks use or, if there are none, that of the sources.
func (c *kafkaChannel) Probe(ctx context.Context) error {
	if c.consumer != nil {
		return c.consumer.Probe(ctx)
	}
	return c.shipment.producer.Probe(ctx, c.config.Topic)
}

// Len counts the events on their way to the topic, and those in this member's
// partitions that have not been delivered.
func (c *kafkaChannel) Len() int {
	undelivered := c.countUndelivered()
	if c.consumer != nil {
		undelivered = max(undelivered, int(c.consumer.Lag()))
	}
	return c.countUnsent() + undelivered
}

// Close closes both sides at once, since each may wait for brokers that are down.
func (c *kafkaChannel) Close() error {
	var closing sync.WaitGroup
	if c.consumer != nil {
		closing.Go(c.closeConsumer)
	}
	c.stopWriter()
	closing.Wait()
	return nil
}

func (c *kafkaChannel) closeConsumer() {
	c.stopConsumer()
	c.consuming.Wait()
	c.consumer.Close()
}
