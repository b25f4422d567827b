package kafka

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/kafka/producer"
	"github.com/flumec/flumec/runtime/sink"
)

type kafkaSink struct {
	config      Config
	env         sink.Env
	producer    *producer.Producer
	transaction transaction
	expander    *escape.Expander
	topicName   []byte // kept for its memory
	rollbacks   *atomic.Int64
}

// New returns a Kafka sink.
func New(config Config) sink.Sink { return &kafkaSink{config: config} }

func (s *kafkaSink) Open(env sink.Env) (err error) {
	config := &s.config
	if config.Topic.IsConstant() {
		if err := client.CheckTopic(config.Topic.Prefix); err != nil {
			return err
		}
	}
	s.env = env
	s.expander = config.Topic.Bind(escape.Options{})
	s.rollbacks = env.Counter("RollbackCount")
	s.producer, err = producer.New(env.Env, producer.Settings{
		Servers:     config.Servers,
		Client:      config.Producer,
		Acks:        config.Acks,
		Format:      config.format(),
		CanFailOver: env.Grouped,
	})
	return err
}

func (c *Config) format() producer.Format {
	format := producer.Format{
		Avro:             c.UseFlumeEventFormat,
		PartitionHeader:  c.PartitionHeader,
		DefaultPartition: c.DefaultPartition,
		TimeHeader:       c.TimestampHeader,
		StringHash:       client.Before(c.Flume, 7),
	}
	for _, h := range c.Headers {
		format.Headers = append(format.Headers, producer.Mapping(h))
	}
	return format
}

func (s *kafkaSink) Probe(ctx context.Context) error {
	if topic := s.config.Topic; topic.IsConstant() {
		return s.producer.Probe(ctx, topic.Prefix)
	}
	return s.producer.Probe(ctx)
}

func (s *kafkaSink) BatchSize() int { return s.config.BatchSize }

func (s *kafkaSink) Write(ctx context.Context, b *sink.Batch) error {
	s.transaction.addBatch(b)
	if err := s.producer.Refresh(ctx); err != nil {
		return s.abort(err, nil)
	}
	// A run of events that share their headers has one topic.
	var topic *producer.Topic
	var topicHeaders []event.Header
	for i := range b.Events {
		e := &b.Events[i]
		var err error
		if topic == nil || !event.SameHeaders(e.Headers, topicHeaders) {
			topicHeaders = e.Headers
			topic, err = s.topicOf(ctx, e)
		}
		if err == nil {
			err = s.producer.Add(ctx, topic, s.transaction.handled, e)
		}
		switch {
		case err == nil:
		case errors.Is(err, producer.ErrTopicName) || errors.Is(err, escape.ErrTimestamp):
			b.Reject(i, err)
		case s.concernsChosenTopic(err):
			b.Hold(i, err)
		default:
			return s.abort(err, nil)
		}
		s.transaction.handled++

		if s.producer.Full() {
			if err := s.send(ctx); err != nil {
				return err
			}
			topic = nil // It is valid only until a send.
		}
	}
	return nil
}

func (s *kafkaSink) topicOf(ctx context.Context, e *event.Event) (*producer.Topic, error) {
	if name, ok := e.Header(s.config.TopicHeader); ok && s.config.AllowTopicOverride {
		return s.producer.Topic(ctx, name)
	}
	var err error
	s.topicName, err = s.expander.Append(s.topicName[:0], e)
	if err != nil {
		return nil, err
	}
	return s.producer.Topic(ctx, s.topicName)
}

// concernsChosenTopic reports whether err concerns only a topic that some events chose.
// Those wait while the others flow. Trouble with the sink's own topic is an outage.
func (s *kafkaSink) concernsChosenTopic(err error) bool {
	topicErr, ok := errors.AsType[*producer.TopicError](err)
	if !ok {
		return false
	}
	isOwnTopic := s.config.Topic.IsConstant() && topicErr.Topic == s.config.Topic.Prefix
	return !isOwnTopic
}

func (s *kafkaSink) Flush(ctx context.Context) error {
	if err := s.send(ctx); err != nil {
		return err
	}
	s.transaction.reset()
	return nil
}

// send empties the producer. Each event is then in Kafka, held or rejected, or else the transaction is aborted.
func (s *kafkaSink) send(ctx context.Context) error {
	err := s.sendUntilCertain(ctx)
	if err != nil && !producer.IsTopicError(err) {
		return s.abort(err, nil)
	}
	// What is still queued is for topics that are in trouble.
	var unsent []int
	s.producer.Discard(func(id int, reason error) {
		if s.concernsChosenTopic(reason) {
			b, i := s.transaction.find(id)
			b.Hold(i, reason)
			return
		}
		unsent = append(unsent, id)
		err = reason
	})
	if len(unsent) > 0 {
		return s.abort(err, unsent)
	}
	s.rejectRefused()
	return nil
}

// sendUntilCertain sends what is queued. While a broker may have some of it, a failure would
// repeat those events, and with no other sink to take over it would gain nothing.
func (s *kafkaSink) sendUntilCertain(ctx context.Context) error {
	err := s.producer.Send(ctx)
	for failures := 1; err != nil; failures++ {
		worthWaiting := !s.env.Grouped && s.producer.InDoubt() && ctx.Err() == nil
		if !worthWaiting {
			return err
		}
		s.env.Failing(err)
		if !component.Sleep(ctx, component.RetryDelay(failures)) {
			return err
		}
		err = s.producer.Refresh(ctx)
		if err == nil {
			err = s.producer.Send(ctx)
		}
	}
	return nil
}

func (s *kafkaSink) rejectRefused() {
	for _, refusal := range s.producer.Refusals() {
		b, i := s.transaction.find(refusal.ID)
		b.Reject(i, refusal.Reason)
	}
}

// abort ends the transaction, and returns its cause. What Kafka has taken is settled, so that
// only the rest is sent again: what is still queued, and the unsent events that no longer are.
func (s *kafkaSink) abort(cause error, unsent []int) error {
	s.rollbacks.Add(1)
	s.rejectRefused()
	s.producer.Discard(func(id int, _ error) { unsent = append(unsent, id) })
	s.transaction.settleAllBut(unsent)
	s.transaction.reset()
	return cause
}

func (s *kafkaSink) Close(context.Context) error {
	s.producer.Close()
	return nil
}
