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

const defaultGroup = "flume"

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

// behavesAs16 reports whether the source behaves as Flume 1.6's did.
func (c *Config) behavesAs16() bool { return len(c.Servers) == 0 || client.Before(c.Flume, 7) }

func (c *Config) group() string {
	if c.behavesAs16() {
		return cmp.Or(c.Group, c.OldGroup, defaultGroup)
	}
	return cmp.Or(c.Group, defaultGroup)
}

func (c *Config) resetPolicy() consumer.ResetPolicy {
	if c.Reset != "" {
		return consumer.ResetPolicy(c.Reset)
	}
	oldKeySaysEarliest := c.OldReset == "smallest" || c.OldReset == "earliest"
	if c.behavesAs16() && oldKeySaysEarliest {
		return consumer.ResetEarliest
	}
	return consumer.ResetLatest
}

func (s *kafkaSource) Open(env *component.Env, out source.Output) error {
	config := &s.config
	clock := gather.Of(out).Clock()
	clock.Delay = min(clock.Delay, config.BatchDuration)
	settings := consumer.Settings{
		Servers:        config.Servers,
		ZooKeeper:      config.ZooKeeper,
		MigrateOffsets: config.MigrateOffsets,
		Client:         config.Consumer,
		Group:          config.group(),
		Reset:          config.resetPolicy(),
		Topics:         config.Topics,
		Pattern:        config.Pattern,
		BatchSize:      config.BatchSize,
		Clock:          clock,
		SetAside:       s.setAside,
		Report: func(trouble error) {
			if trouble != nil {
				env.Failing(trouble)
			} else {
				env.Working()
			}
		},
	}
	receiver := newReceiver(config, out)
	receiver.claims = newClaims(out, settings.Group)
	if receiver.claims != nil {
		settings.Observer = receiver.claims
	}
	var err error
	s.consumer, err = consumer.New(env, settings, receiver)
	if err != nil {
		return err
	}
	if s.bookmark != nil {
		s.consumer.Resume(s.bookmark, uint64(s.resumeMark))
	}
	return nil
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
