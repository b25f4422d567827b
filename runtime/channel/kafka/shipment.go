package kafka

import (
	"context"
	"slices"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/producer"
)

// shipment is the events of some puts on their way to the brokers. An event's id is its index.
// Until it is in Kafka or set aside, it is in just one place: toQueue, the producer, or refusals.
type shipment struct {
	producer *producer.Producer
	topic    []byte
	setAside component.SetAside

	events   []event.Event
	toQueue  []int // in order
	refusals []producer.Refusal
}

// load begins a shipment. The last one is complete.
func (s *shipment) load(puts []channel.Lease) {
	s.events = s.events[:0]
	for _, put := range puts {
		s.events = append(s.events, put.Events...)
	}
	s.toQueue = s.toQueue[:0]
	for id := range s.events {
		s.toQueue = append(s.toQueue, id)
	}
}

// attempt sends what is left, and sets aside what is refused. If it succeeds, the shipment is complete.
func (s *shipment) attempt(ctx context.Context) error {
	err := s.send(ctx)
	s.refusals = append(s.refusals, s.producer.Refusals()...)
	if err == nil {
		return s.setAsideRefused()
	}
	// A batch in doubt stays queued, so that the broker will know it again. Otherwise the
	// partitions are chosen afresh, so that events with no key go round one that is offline.
	if !s.producer.InDoubt() {
		s.unqueue()
	}
	return err
}

func (s *shipment) send(ctx context.Context) error {
	if err := s.producer.Refresh(ctx); err != nil {
		return err
	}
	topic, err := s.producer.Topic(ctx, s.topic)
	if err != nil {
		return err
	}
	for queued, id := range s.toQueue {
		if err := s.producer.Add(ctx, topic, id, &s.events[id]); err != nil {
			s.toQueue = s.toQueue[queued:]
			return err
		}
	}
	s.toQueue = s.toQueue[:0]
	return s.producer.Send(ctx)
}

func (s *shipment) setAsideRefused() error {
	for len(s.refusals) > 0 {
		refusal := s.refusals[0]
		if err := s.setAside(refusal.Reason, s.events[refusal.ID:refusal.ID+1]); err != nil {
			return err
		}
		s.refusals = s.refusals[1:]
	}
	return nil
}

// unqueue takes back from the producer what the brokers have not acknowledged.
func (s *shipment) unqueue() {
	s.producer.Discard(func(id int, _ error) { s.toQueue = append(s.toQueue, id) })
	slices.Sort(s.toQueue)
}

// undelivered gives the shipment up, and returns the parts of its puts that are neither in Kafka nor set aside.
func (s *shipment) undelivered(puts []channel.Lease) (left []channel.Lease) {
	s.unqueue()
	isLeft := make([]bool, len(s.events))
	for _, id := range s.toQueue {
		isLeft[id] = true
	}
	for _, refusal := range s.refusals {
		isLeft[refusal.ID] = true
	}

	id := 0
	for _, put := range puts {
		var events []event.Event
		for _, e := range put.Events {
			if isLeft[id] {
				events = append(events, e)
			}
			id++
		}
		if len(events) > 0 {
			put.Events = events
			put.Bytes = event.Size(events)
			left = append(left, put)
		}
	}
	return left
}
