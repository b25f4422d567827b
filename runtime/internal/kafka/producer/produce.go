package producer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

const (
	// From this version of Produce on, a broker with a quota answers at once, and expects
	// us to wait (KIP-219). Before, it held its answer back.
	produceWithClientThrottling = 6
	// With acks = 0, one request in confirmEvery asks for an answer all the same.
	confirmEvery = time.Second
	// noTransactionalID is the length of a null string.
	noTransactionalID = -1
)

var errUnanswered = errors.New("the broker's answer leaves it out")

// produce makes one request, with the first batch of each partition. It dequeues those that are
// taken, and gives the other partitions their errors. If it fails, none is dequeued.
func (p *Producer) produce(ctx context.Context, l *link, parts []*partition) error {
	// A request would lie unread until then, and be written after we had given it up.
	if wait := time.Until(l.throttledUntil); wait > 0 {
		if !component.Sleep(ctx, wait) {
			return ctx.Err()
		}
	}
	version, err := l.conn.Version(ctx, protocol.Produce)
	if err != nil {
		return err
	}
	if err := p.exchange(ctx, l, version, parts); err != nil {
		l.confirmedAt = time.Time{}
		for _, part := range parts {
			part.noteDoubt()
		}
		return err
	}
	for _, part := range parts {
		if part.err == nil {
			b := part.dequeue()
			l.taken = append(l.taken, b)
		} else if !rulesOutAppend(part.err) {
			part.noteDoubt()
		}
	}
	return nil
}

// exchange sends the request, and gives each partition the error that the answer has for it.
func (p *Producer) exchange(ctx context.Context, l *link, version int16, parts []*partition) error {
	acks := p.acks
	if acks == acksNone && time.Since(l.confirmedAt) > confirmEvery {
		acks = acksLeader // Writing to a connection that has died would seem to succeed.
	}
	for _, part := range parts {
		p.chooseOrigin(part)
		records.Stamp(part.batches[0].packed, part.origin)
	}
	retryWouldRepeat := p.identity == nil
	_, err := l.conn.Exchange(ctx, broker.Request{
		Key:        protocol.Produce,
		Version:    version,
		Body:       p.encodeProduce(parts, acks),
		Unanswered: acks == acksNone,
		Patient:    retryWouldRepeat && !p.canFailOver,
	})
	if err != nil || acks == acksNone {
		return err
	}
	answer, err := broker.Decode[*produce.Response](l.conn, version)
	if err != nil {
		return err
	}

	applyAnswer(answer, parts)
	anyFailed := slices.ContainsFunc(parts, func(part *partition) bool { return part.err != nil })
	if !anyFailed {
		l.confirmedAt = time.Now()
	}
	if version >= produceWithClientThrottling && answer.ThrottleTimeMs > 0 {
		p.noteThrottle(l, time.Duration(answer.ThrottleTimeMs)*time.Millisecond)
	}
	return nil
}

// encodeProduce returns a request in pieces, so that no batch is copied.
func (p *Producer) encodeProduce(parts []*partition, acks int16) [][]byte {
	pieces := make([][]byte, 0, 2*len(parts))
	w := make(broker.Writer, 0, 256)
	w.Int16(noTransactionalID)
	w.Int16(acks)
	w.Int32(broker.Millis(p.settings.Connection.RequestTimeout))
	broker.WriteByTopic(&w, parts, topicOfPartition, func(part *partition) {
		packed := part.batches[0].packed
		w.Int32(part.index)
		w.Count(len(packed))
		pieces = append(pieces, w, packed)
		w = w[len(w):] // The next piece begins here.
	})
	return pieces
}

func applyAnswer(answer *produce.Response, parts []*partition) {
	for _, part := range parts {
		part.err = errUnanswered
	}
	for _, topic := range answer.Topics {
		for _, result := range topic.Partitions {
			i := slices.IndexFunc(parts, func(part *partition) bool {
				return part.index == result.Partition && part.topic.name == topic.Topic
			})
			if i >= 0 {
				parts[i].err = resultError(result)
			}
		}
	}
}

func resultError(result produce.ResponsePartition) error {
	code := broker.Error(result.ErrorCode)
	switch {
	case code == broker.NoCode:
		return nil
	case code == broker.DuplicateSequenceNumber:
		return nil // The broker has the batch from an earlier try.
	case len(result.RecordErrors) > 0:
		return fmt.Errorf("%w: %s", code, result.RecordErrors[0].BatchIndexErrorMessage)
	}
	return code
}

// noteThrottle records for how long a broker will read nothing, because of a quota.
func (p *Producer) noteThrottle(l *link, wait time.Duration) {
	l.throttledUntil = time.Now().Add(wait)
	p.throttleMillis.Add(wait.Milliseconds())
	if wait > time.Second {
		p.env.Warn("a broker's quota holds it back", slog.String("broker", l.conn.Address), slog.Duration("wait", wait))
	}
}
