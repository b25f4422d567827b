package producer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

// A batch that a broker finds too large lowers the limit for later ones, but
// not below leastLimit.
const leastLimit = 4 << 10

var errUnanswered = errors.New("the broker's answer leaves it out")

// link is the way to one broker.
type link struct {
	conn           *broker.Conn
	confirmed      time.Time // when it last answered
	throttledUntil time.Time
	partitions     []*partition // to serve in this round
	taken          []*batch
}

// Send delivers what is queued, and follows leaders that move. After an error,
// the rest is still queued. The error is a TopicError only if all are.
func (p *Producer) Send(ctx context.Context) error {
	p.shaper.current = false
	began := time.Now()
	defer func() { p.sendMillis.Add(time.Since(began).Milliseconds()) }()
	for _, part := range p.active {
		part.err, part.topic.stickyRoom = nil, 0
	}
	for retries := 0; len(p.active) > 0; {
		err := p.identify(ctx)
		if err == nil {
			p.round(ctx)
			var divided bool
			divided, err = p.review()
			if divided || err == nil {
				continue
			}
		} else if code, _ := errors.AsType[broker.Error](err); !isStartingUp(code) {
			return err
		}

		p.refreshed = time.Time{}
		retries++
		if OfTopic(err) || retries > p.settings.Retries || time.Since(began) > p.patience() {
			return err
		}
		pause := min(p.backoff()<<min(retries/4, 4), max(p.backoff(), time.Second))
		if !component.Sleep(ctx, pause) {
			return err
		}
		if err := p.Refresh(ctx); err != nil {
			return err
		}
	}
	p.queued = 0
	return nil
}

func (p *Producer) patience() time.Duration {
	switch {
	case p.settings.DeliveryTimeout != nil:
		return *p.settings.DeliveryTimeout
	case p.demandsIdempotence():
		return 2 * time.Minute
	}
	return 2 * time.Second
}

// round sends each partition's batches until one fails. Brokers are served side by side.
func (p *Producer) round(ctx context.Context) {
	slices.SortFunc(p.active, func(a, b *partition) int { return cmp.Compare(a.topic.name, b.topic.name) })
	var busy []*link
	for _, part := range p.active {
		if part.err = nil; part.topic.err != nil {
			part.err = part.topic.trouble(part.topic.err)
			continue
		} else if part.leader == "" {
			part.err = broker.LeaderNotAvailable
			continue
		}
		for _, b := range part.batches {
			if b.packed == nil {
				b.packed = b.Pack(p.compressor, &b.compressed)
			}
		}
		l := p.links[part.leader]
		if l == nil {
			l = &link{conn: p.cluster.Conn(part.leader)}
			p.links[part.leader] = l
		}
		if l.partitions = append(l.partitions, part); len(l.partitions) == 1 {
			busy = append(busy, l)
		}
	}

	var others sync.WaitGroup
	for i, l := range busy {
		if i < len(busy)-1 {
			others.Go(func() { p.serve(ctx, l) })
		} else {
			p.serve(ctx, l)
		}
	}
	others.Wait()
	for _, l := range busy {
		for _, b := range l.taken {
			p.recycle(b)
		}
		l.taken = slices.Delete(l.taken, 0, len(l.taken))
	}
}

func (p *Producer) serve(ctx context.Context, l *link) {
	for len(l.partitions) > 0 {
		n, size := 1, len(l.partitions[0].batches[0].packed)
		for ; n < len(l.partitions); n++ {
			if size += len(l.partitions[n].batches[0].packed); size > p.settings.MaxRequestBytes {
				break
			}
		}
		if err := p.request(ctx, l, l.partitions[:n]); err != nil {
			for _, part := range l.partitions {
				part.err = err
			}
		}
		l.partitions = slices.DeleteFunc(l.partitions, func(part *partition) bool { return part.err != nil || len(part.batches) == 0 })
	}
}

// request sends the first batch of each partition, and dequeues those that are taken.
func (p *Producer) request(ctx context.Context, l *link, parts []*partition) error {
	// A request would lie unread until then, and be written after we had given it up.
	if wait := time.Until(l.throttledUntil); wait > 0 && !component.Sleep(ctx, wait) {
		return ctx.Err()
	}
	version, err := l.conn.Version(ctx, protocol.Produce)
	if err != nil {
		return err
	}
	acks := p.acks
	if acks == 0 && time.Since(l.confirmed) > time.Second {
		acks = 1 // Writing to a connection that has died would seem to succeed.
	}
	request := broker.Request{
		Key: protocol.Produce, Version: version, Body: p.encode(parts, acks), Unanswered: acks == 0, Patient: !p.hasty && p.identity == nil,
	}
	var answer *produce.Response
	_, err = l.conn.Exchange(ctx, request)
	if err == nil && acks != 0 {
		answer, err = broker.Decode[*produce.Response](l.conn, version)
	}
	if err != nil {
		l.confirmed = time.Time{}
		for _, part := range parts {
			part.inDoubt = part.origin != records.Anonymous
		}
		return err
	}
	if answer != nil {
		if judge(parts, answer) {
			l.confirmed = time.Now()
		}
		p.throttle(l, version, answer)
	}
	for _, part := range parts {
		if part.err == nil {
			l.taken = append(l.taken, part.dequeue())
		} else if !rulesOutAppend(part.err) {
			part.inDoubt = part.origin != records.Anonymous
		}
	}
	return nil
}

// throttle notes for how long a broker will read nothing, because of a quota (KIP-219).
func (p *Producer) throttle(l *link, version int16, answer *produce.Response) {
	// With earlier versions, the broker has held its answer back for that time.
	if version < 6 || answer.ThrottleTimeMs <= 0 {
		return
	}
	wait := time.Duration(answer.ThrottleTimeMs) * time.Millisecond
	l.throttledUntil = time.Now().Add(wait)
	p.throttleMillis.Add(wait.Milliseconds())
	if wait > time.Second {
		p.env.Warn("a broker's quota holds it back", slog.String("broker", l.conn.Address), slog.Duration("wait", wait))
	}
}

// dequeue removes the first batch, which the broker has taken.
func (part *partition) dequeue() *batch {
	b := part.batches[0]
	part.batches = slices.Delete(part.batches, 0, 1)
	if part.origin != records.Anonymous {
		part.origin.Sequence = (part.origin.Sequence + int32(len(b.ids))) & math.MaxInt32
	}
	part.inDoubt = false
	part.offlineSince = time.Time{}
	part.shunnedUntil = time.Time{}
	return b
}

// encode returns a Produce request in pieces, so that no batch is copied.
func (p *Producer) encode(parts []*partition, acks int16) [][]byte {
	nameOf := func(part *partition) string { return part.topic.name }
	topics := 0
	broker.ByTopic(parts, nameOf, func(string, []*partition) { topics++ })

	pieces, w := make([][]byte, 0, 2*len(parts)), make(broker.Writer, 0, 256)
	w.Int16(-1) // no transactional id
	w.Int16(acks)
	w.Int32(broker.Millis(p.settings.Connection.RequestTimeout))
	w.Count(topics)
	broker.ByTopic(parts, nameOf, func(topic string, run []*partition) {
		w.Text(topic)
		w.Count(len(run))
		for _, part := range run {
			packed := part.batches[0].packed
			p.adoptIdentity(part)
			records.Stamp(packed, part.origin)
			w.Int32(part.index)
			w.Count(len(packed))
			pieces, w = append(pieces, w, packed), w[len(w):]
		}
	})
	return pieces
}

// judge gives each partition its error, and reports whether none has one.
func judge(parts []*partition, answer *produce.Response) bool {
	for _, part := range parts {
		part.err = errUnanswered
	}
	for _, topic := range answer.Topics {
		for _, result := range topic.Partitions {
			i := slices.IndexFunc(parts, func(part *partition) bool { return part.index == result.Partition && part.topic.name == topic.Topic })
			switch code := broker.Error(result.ErrorCode); {
			case i < 0:
			case code == 0 || code == broker.DuplicateSequenceNumber:
				parts[i].err = nil
			case len(result.RecordErrors) > 0:
				parts[i].err = fmt.Errorf("%w: %s", code, result.RecordErrors[0].BatchIndexErrorMessage)
			default:
				parts[i].err = code
			}
		}
	}
	return !slices.ContainsFunc(parts, func(part *partition) bool { return part.err != nil })
}

// review acts on the errors of a round. It reports whether a batch was divided
// or refused, which is progress, and else what stands in the way.
func (p *Producer) review() (divided bool, obstacle error) {
	for _, part := range p.active {
		code, _ := errors.AsType[broker.Error](part.err)
		switch {
		case part.err == nil || OfTopic(part.err):
		case code == broker.MessageTooLarge || code == broker.RecordListTooLarge || code == broker.InvalidRecord ||
			code == broker.CorruptMessage || code == broker.InvalidTimestamp && part.batches[0].ownTime:
			p.divide(part, code)
			divided = true
		case code == broker.TopicAuthorizationFailed || code == broker.InvalidTopic:
			part.err = part.topic.trouble(part.err)
		default:
			p.reviewIdentity(part, code)
			part.noteOffline(code == 0 || code == broker.LeaderNotAvailable)
			part.err = fmt.Errorf("partition %d of %s: %w", part.index, part.topic.name, part.err)
		}
		if part.err != nil && (obstacle == nil || OfTopic(obstacle)) {
			obstacle = part.err
		}
	}
	p.active = slices.DeleteFunc(p.active, func(part *partition) bool { return len(part.batches) == 0 })
	return divided, obstacle
}

func (part *partition) noteOffline(offline bool) {
	if !offline {
		part.offlineSince = time.Time{}
	} else if part.offlineSince.IsZero() {
		part.offlineSince = time.Now()
	}
}

// divide halves a batch that a broker has refused as a whole. Only an event
// that is refused alone is to blame.
func (p *Producer) divide(part *partition, code broker.Error) {
	b := part.batches[0]
	if half := len(b.ids) / 2; half == 0 {
		reason := fmt.Errorf("topic %s refuses its record of %d bytes: %w", part.topic.name, len(b.packed), part.err)
		p.refusals = append(p.refusals, Refusal{int(b.ids[0]), reason})
		part.batches = slices.Delete(part.batches, 0, 1)
	} else {
		head, tail := p.newBatch(), p.newBatch()
		b.Split(half, &head.Builder, &tail.Builder)
		head.inherit(b, b.ids[:half])
		tail.inherit(b, b.ids[half:])
		part.batches = slices.Replace(part.batches, 0, 1, head, tail)
		if code == broker.MessageTooLarge || code == broker.RecordListTooLarge {
			part.topic.batchLimit = min(part.topic.batchLimit, max(b.Len()/2, leastLimit))
		}
	}
	part.err = nil
	if part.inDoubt {
		p.abandonSequence(part)
	}
	p.recycle(b)
}

func (b *batch) inherit(whole *batch, ids []int32) {
	b.ids = append(b.ids, ids...)
	b.ownTime = whole.ownTime
	b.pinned = whole.pinned
}
