package kafka

import (
	"cmp"
	"context"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/internal/kafka/consumer"
	"github.com/flumec/flumec/runtime/source"
)

type kafkaSource struct {
	config   Config
	setAside component.SetAside
	consumer *consumer.Consumer

	bookmark   []byte
	resumeMark source.Mark
}

// New returns a Kafka source.
func New(config Config) source.Source { return &kafkaSource{config: config} }

func (s *kafkaSource) UseSetAside(setAside component.SetAside) { s.setAside = setAside }

// asOf16 reports whether the source behaves as Flume 1.6's did.
func (c *Config) asOf16() bool { return len(c.Servers) == 0 || client.Before(c.Flume, 7) }

func (s *kafkaSource) Open(env *component.Env, out source.Output) (err error) {
	c := &s.config
	group, reset := c.Group, c.Reset
	if c.asOf16() {
		group = cmp.Or(group, c.OldGroup)
		if reset == "" && (c.OldReset == "smallest" || c.OldReset == "earliest") {
			reset = "earliest"
		}
	}
	clock := gather.Of(out).Clock()
	clock.Delay = min(clock.Delay, c.BatchDuration)
	s.consumer, err = consumer.New(env, consumer.Settings{
		Servers: c.Servers, ZooKeeper: c.ZooKeeper, MigrateOffsets: c.MigrateOffsets, Client: c.Consumer,
		Group: cmp.Or(group, "flume"), Reset: consumer.ResetPolicy(cmp.Or(reset, "latest")), Topics: c.Topics, Pattern: c.Pattern,
		BatchSize: c.BatchSize, Clock: clock, SetAside: s.setAside,
		Report: func(trouble error) {
			if trouble != nil {
				env.Failing(trouble)
			} else {
				env.Working()
			}
		},
	}, newReceiver(c, out))
	if err == nil && s.bookmark != nil {
		s.consumer.Resume(s.bookmark, uint64(s.resumeMark))
	}
	return err
}

// ReadsAgain implements source.Rereader.
func (s *kafkaSource) ReadsAgain() bool { return true }

// Resume implements source.Rereader.
func (s *kafkaSource) Resume(data []byte, m source.Mark) {
	s.bookmark = data
	s.resumeMark = m
}

// Bookmark implements source.Rereader. As few events as can be are saved, since
// another member may get their partitions, and read them again.
func (s *kafkaSource) Bookmark(reached source.Mark) source.Bookmark {
	data, mark := s.consumer.BookmarkAt(uint64(reached))
	return source.Bookmark{Mark: source.Mark(mark), Data: data}
}

func (s *kafkaSource) Probe(ctx context.Context) error { return s.consumer.Probe(ctx) }

func (s *kafkaSource) Run(ctx context.Context) error {
	s.consumer.Run(ctx)
	return nil
}

func (s *kafkaSource) Close() error {
	s.consumer.Close()
	return nil
}
