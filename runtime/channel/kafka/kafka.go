package kafka

import (
	"cmp"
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

// keepAlive is how long a sender that gets an answer waits for room.
const keepAlive = 10 * time.Second

type topic struct {
	config   Config
	env      channel.Env
	setAside component.SetAside
	writer
	reader

	consumer    *consumer.Consumer // nil if no sink takes from the channel
	join        func()             // has it begin, once
	stopReading context.CancelFunc
	reading     sync.WaitGroup

	health                    sync.Mutex
	writeTrouble, readTrouble error
}

// New returns a Kafka channel.
func New(config Config) channel.Channel { return &topic{config: config} }

func (t *topic) UseSetAside(setAside component.SetAside) { t.setAside = setAside }

func (t *topic) Limits() channel.Limits {
	return channel.Limits{TransactionCapacity: math.MaxInt32, KeepAlive: keepAlive, Durable: true}
}

func (t *topic) Open(env channel.Env) error {
	c := &t.config
	if err := client.CheckTopic(c.Topic); err != nil {
		return err
	}
	t.env = env
	p, err := producer.New(env.Env, producer.Settings{
		Servers: c.Servers, ZooKeeper: c.ZooKeeper, Client: c.Producer, Acks: c.Acks,
		Format: producer.Format{
			Avro: c.ParseAsFlumeEvent || client.Before(c.Flume, 7), PartitionHeader: c.PartitionHeader, DefaultPartition: c.DefaultPartition,
		},
	})
	if err != nil {
		return err
	}
	t.openReader(env, c.ParseAsFlumeEvent)
	if env.Consumed {
		if err := t.prepareReading(); err != nil {
			return err
		}
	}
	t.startWriter(env, p, c.Topic, t.setAside, t.reporter(&t.writeTrouble))
	return nil
}

func (t *topic) prepareReading() (err error) {
	c, reset := &t.config, "earliest"
	if c.ReadSmallestOffset != nil && !*c.ReadSmallestOffset {
		reset = "latest"
	}
	t.consumer, err = consumer.New(t.env.Env, consumer.Settings{
		Servers: c.Servers, ZooKeeper: c.ZooKeeper, MigrateOffsets: c.MigrateOffsets, Client: c.Consumer,
		Group: c.Group, Reset: consumer.ResetPolicy(cmp.Or(c.Reset, reset)), Topics: []string{c.Topic},
		BatchSize: readBatch, Clock: t.env.Clock, Delivered: t.deliveredSpans, SetAside: t.setAside, Report: t.reporter(&t.readTrouble),
	}, receiver{&t.reader})
	if err != nil {
		return err
	}
	var ctx context.Context
	ctx, t.stopReading = context.WithCancel(context.Background())
	t.join = sync.OnceFunc(func() { t.reading.Go(func() { t.consumer.Run(ctx) }) })
	return nil
}

// Take joins the group when a sink first asks, so that an agent that only checks
// its settings, or fails to start, disturbs no other member.
func (t *topic) Take(limit int) (channel.Lease, bool) {
	t.join()
	return t.take(limit)
}

// Resume implements channel.Bookmarker.
func (t *topic) Resume(bookmark []byte) {
	if t.consumer != nil {
		t.consumer.Resume(bookmark, 0)
	}
}

// Bookmark implements channel.Bookmarker.
func (t *topic) Bookmark() []byte {
	if t.consumer == nil {
		return nil
	}
	return t.consumer.Bookmark()
}

// Probe tests the side that the sinks use or, if there are none, that of the sources.
func (t *topic) Probe(ctx context.Context) error {
	if t.consumer != nil {
		return t.consumer.Probe(ctx)
	}
	return t.producer.Probe(ctx, t.config.Topic)
}

// reporter returns how one side tells of its trouble. The channel works when both do.
func (t *topic) reporter(side *error) func(error) {
	return func(trouble error) {
		t.health.Lock()
		defer t.health.Unlock()
		if *side = trouble; trouble != nil {
			t.env.Failing(trouble)
		} else if t.writeTrouble == nil && t.readTrouble == nil {
			t.env.Working()
		}
	}
}

// Len counts the events on their way to the topic, and those in this member's
// partitions that have not been delivered.
func (t *topic) Len() int {
	held := t.held()
	if t.consumer != nil {
		held = max(held, int(t.consumer.Lag()))
	}
	return t.unsent() + held
}

func (t *topic) Close() error {
	var leaving sync.WaitGroup
	defer leaving.Wait()
	if t.consumer != nil {
		leaving.Go(func() {
			t.stopReading()
			t.reading.Wait()
			t.consumer.Close()
		})
	}
	t.stopWriter()
	return nil
}
