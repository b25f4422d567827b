package kafka

import (
	"context"
	"errors"
	"sort"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/kafka/producer"
	"github.com/flumec/flumec/runtime/sink"
)

type kafkaSink struct {
	config    Config
	env       sink.Env
	producer  *producer.Producer
	expander  *escape.Expander
	expansion []byte
	rollbacks *atomic.Int64

	// The events of the transaction are numbered from 0.
	batches []written
	added   int
}

type written struct {
	*sink.Batch
	first int
}

// New returns a Kafka sink.
func New(config Config) sink.Sink { return &kafkaSink{config: config} }

func (s *kafkaSink) Open(env sink.Env) (err error) {
	s.env = env
	c := &s.config
	if c.Topic.IsConstant() {
		if err := client.CheckTopic(c.Topic.Prefix); err != nil {
			return err
		}
	}
	format := producer.Format{
		Avro: c.UseFlumeEventFormat, PartitionHeader: c.PartitionHeader, DefaultPartition: c.DefaultPartition,
		TimeHeader: c.TimestampHeader, StringHash: client.Before(c.Flume, 7),
	}
	for _, h := range c.Headers {
		format.Headers = append(format.Headers, producer.Mapping(h))
	}
	s.expander, s.rollbacks = c.Topic.Bind(escape.Options{}), env.Counter("RollbackCount")
	s.producer, err = producer.New(env.Env, producer.Settings{Servers: c.Servers, Client: c.Producer, Acks: c.Acks, Format: format, CanFailOver: env.Grouped})
	return err
}

func (s *kafkaSink) Probe(ctx context.Context) error {
	if topic := s.config.Topic; topic.IsConstant() {
		return s.producer.Probe(ctx, topic.Prefix)
	}
	return s.producer.Probe(ctx)
}

func (s *kafkaSink) BatchSize() int { return s.config.BatchSize }

func (s *kafkaSink) Write(ctx context.Context, b *sink.Batch) error {
	s.batches = append(s.batches, written{b, s.added})
	if err := s.producer.Refresh(ctx); err != nil {
		return s.fail(err)
	}
	var topic *producer.Topic // of the events that share these headers
	var headers []event.Header
	for i := range b.Events {
		e := &b.Events[i]
		var err error
		if topic == nil || !event.SameHeaders(e.Headers, headers) {
			headers = e.Headers
			topic, err = s.topic(ctx, e)
		}
		if err == nil {
			err = s.producer.Add(ctx, topic, s.added, e)
		}
		switch {
		case err == nil:
		case errors.Is(err, producer.ErrTopicName) || errors.Is(err, escape.ErrTimestamp):
			b.Reject(i, err)
		case s.ofOneRoute(err):
			b.Hold(i, err)
		default:
			return s.fail(err)
		}
		if s.added++; s.producer.Full() {
			if err := s.send(ctx); err != nil {
				return err
			}
			topic = nil
		}
	}
	return nil
}

func (s *kafkaSink) topic(ctx context.Context, e *event.Event) (*producer.Topic, error) {
	if name, ok := e.Header(s.config.TopicHeader); ok && s.config.AllowTopicOverride {
		return s.producer.Topic(ctx, name)
	}
	var err error
	if s.expansion, err = s.expander.Append(s.expansion[:0], e); err != nil {
		return nil, err
	}
	return s.producer.Topic(ctx, s.expansion)
}

// ofOneRoute reports whether err concerns only a topic that some events chose.
// Those wait while the others flow. Trouble with the sink's own topic is an outage.
func (s *kafkaSink) ofOneRoute(err error) bool {
	of, ok := errors.AsType[*producer.TopicError](err)
	return ok && (!s.config.Topic.IsConstant() || of.Topic != s.config.Topic.Prefix)
}

func (s *kafkaSink) Flush(ctx context.Context) error {
	if err := s.send(ctx); err != nil {
		return err
	}
	s.forget()
	return nil
}

// insist sends what is queued. While a broker may have some of it, a failure would repeat
// those events, and with no other sink to take over it would gain nothing.
func (s *kafkaSink) insist(ctx context.Context) error {
	err := s.producer.Send(ctx)
	for failures := 1; err != nil && !s.env.Grouped && s.producer.InDoubt() && ctx.Err() == nil; failures++ {
		s.env.Failing(err)
		if !component.Sleep(ctx, component.RetryDelay(failures)) {
			break
		}
		err = s.producer.Refresh(ctx)
		if err == nil {
			err = s.producer.Send(ctx)
		}
	}
	return err
}

func (s *kafkaSink) send(ctx context.Context) error {
	err := s.insist(ctx)
	if err != nil && !producer.IsTopicError(err) {
		return s.fail(err)
	}
	var unsent []int
	s.producer.Discard(func(id int, reason error) {
		if s.ofOneRoute(reason) {
			b, i := s.find(id)
			b.Hold(i, reason)
		} else {
			unsent, err = append(unsent, id), reason
		}
	})
	if len(unsent) > 0 {
		return s.fail(err, unsent...)
	}
	s.reject()
	return nil
}

func (s *kafkaSink) reject() {
	for _, r := range s.producer.Refusals() {
		b, i := s.find(r.ID)
		b.Reject(i, r.Reason)
	}
}

// fail ends the transaction. What Kafka has taken is settled, so that only the
// rest is sent again.
func (s *kafkaSink) fail(err error, unsent ...int) error {
	s.rollbacks.Add(1)
	s.reject()
	again := make([]bool, s.added)
	for _, id := range unsent {
		again[id] = true
	}
	s.producer.Discard(func(id int, _ error) { again[id] = true })
	for _, b := range s.batches {
		for i := range min(len(b.Events), s.added-b.first) {
			if fate, _ := b.Fate(i); fate == sink.Pending && !again[b.first+i] {
				b.Settle(i)
			}
		}
	}
	s.forget()
	return err
}

func (s *kafkaSink) find(id int) (b *sink.Batch, i int) {
	w := s.batches[sort.Search(len(s.batches), func(n int) bool { return s.batches[n].first > id })-1]
	return w.Batch, id - w.first
}

func (s *kafkaSink) forget() { s.batches, s.added = s.batches[:0], 0 }

func (s *kafkaSink) Close(context.Context) error {
	s.producer.Close()
	return nil
}
