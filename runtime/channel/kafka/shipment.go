package kafka

import (
	"context"
	"slices"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/producer"
)

// shipment is the events of some puts on their way to the brokers. Each is known by its index.
type shipment struct {
	*writer
	events   []event.Event
	waiting  []int // to be queued in the producer, in order
	refusals []producer.Refusal
}

func (s *shipment) load(puts []channel.Lease) {
	s.events = s.events[:0]
	for _, put := range puts {
		s.events = append(s.events, put.Events...)
	}
	s.waiting = s.waiting[:0]
	for i := range s.events {
		s.waiting = append(s.waiting, i)
	}
}

// attempt sends what is left, and sets aside what is refused.
func (s *shipment) attempt(ctx context.Context) error {
	err := s.send(ctx)
	s.refusals = append(s.refusals, s.producer.Refusals()...)
	if err != nil {
		// Their partitions are then chosen afresh, so events with no key go round one that is offline.
		if !s.producer.InDoubt() {
			s.unqueue()
		}
		return err
	}
	for len(s.refusals) > 0 {
		r := s.refusals[0]
		if err := s.setAside(r.Reason, s.events[r.ID:r.ID+1]); err != nil {
			return err
		}
		s.refusals = s.refusals[1:]
	}
	return nil
}

func (s *shipment) send(ctx context.Context) error {
	if err := s.producer.Refresh(ctx); err != nil {
		return err
	}
	topic, err := s.producer.Topic(ctx, s.topic)
	if err != nil {
		return err
	}
	for n, i := range s.waiting {
		if err := s.producer.Add(ctx, topic, i, &s.events[i]); err != nil {
			s.waiting = s.waiting[n:]
			return err
		}
	}
	s.waiting = s.waiting[:0]
	return s.producer.Send(ctx)
}

// unqueue takes back from the producer what the brokers have not acknowledged.
func (s *shipment) unqueue() {
	s.producer.Discard(func(i int, _ error) { s.waiting = append(s.waiting, i) })
	slices.Sort(s.waiting)
}

// rest ends the shipment, and returns the parts of its puts that are not in Kafka.
func (s *shipment) rest(puts []channel.Lease) (rest []channel.Lease) {
	s.unqueue()
	unsent := make([]bool, len(s.events))
	for _, i := range s.waiting {
		unsent[i] = true
	}
	for _, r := range s.refusals {
		unsent[r.ID] = true
	}
	for _, put := range puts {
		var events []event.Event
		for i, e := range put.Events {
			if unsent[i] {
				events = append(events, e)
			}
		}
		unsent = unsent[len(put.Events):]
		if len(events) > 0 {
			put.Events = events
			put.Bytes = event.Size(events)
			rest = append(rest, put)
		}
	}
	return rest
}
