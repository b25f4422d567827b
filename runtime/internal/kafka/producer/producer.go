// Package producer writes events to Kafka, for the sink and the channel.
//
// Add encodes events into a queue of record batches for each partition, and Send
// empties the queues. A partition has one batch in flight, so a retry never
// changes the order of its records.
package producer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

const (
	// A record batch may grow to at least minBatch, whatever batch.size says.
	minBatch = 256 << 10
	// Once fullAt bytes are queued, they should be sent.
	fullAt = 2 << 20
	// maxSpare bounds the memory of the batches that are kept for reuse.
	maxSpare = 8 << 20
	// Events with no key keep away for shunTime from a partition that has failed.
	shunTime = 30 * time.Second

	allReplicas = -1 // as acks
)

// Settings say where and how to produce.
type Settings struct {
	Servers   []string
	ZooKeeper client.ZooKeeper
	Client    client.Producer
	Acks      string // 0, 1, -1 or all
	Format    Format
	// Hasty is set if the events have another way to go, so that a broker that hangs
	// should be given up soon whatever that repeats.
	Hasty bool
}

// Producer is a connection to a cluster, and the events on their way there. It
// is not safe for concurrent use.
type Producer struct {
	env        *component.Env
	settings   client.Producer
	acks       int16
	hasty      bool
	cluster    *broker.Cluster
	compressor *records.Compressor
	links      map[string]*link
	identity   *records.Origin // of an idempotent producer, once the cluster has given it
	refusedAt  time.Time       // when the cluster last would not

	topics    map[string]*Topic
	refreshed time.Time // zero when the leaders are in doubt

	shaper     shaper
	active     []*partition // those with batches
	queued     int          // bytes
	refusals   []Refusal
	spare      []*batch
	spareBytes int

	sendMillis, throttleMillis *atomic.Int64
}

// Refusal is an event that Kafka will never take.
type Refusal struct {
	ID     int
	Reason error
}

type partition struct {
	topic   *Topic
	index   int32
	leader  string
	batches []*batch
	origin  records.Origin // of the first batch
	inDoubt bool           // The broker may have that batch, under an id.
	err     error          // why it was not taken

	offlineSince time.Time // in a cluster that is otherwise in reach; zero if it is not
	shunnedUntil time.Time
}

// exists is false if the topic has been made again, with fewer partitions.
func (part *partition) exists() bool { return slices.Contains(part.topic.partitions, part) }

type batch struct {
	records.Builder
	ids        []int32
	ownTime    bool   // A header gave some record its time.
	pinned     bool   // Some record has to go to this partition.
	packed     []byte // what is sent; nil while the batch may grow
	compressed []byte
}

// New checks the settings and loads the credentials. It connects to nothing.
func New(env *component.Env, s Settings) (*Producer, error) {
	p := &Producer{
		env: env, settings: s.Client, acks: allReplicas, hasty: s.Hasty, links: map[string]*link{}, topics: map[string]*Topic{},
		shaper: shaper{format: s.Format, env: env}, sendMillis: env.Counter("KafkaEventSendTimer"), throttleMillis: env.Counter("KafkaThrottleTimer"),
	}
	if (s.Acks == "0" || s.Acks == "1") && !p.demandsIdempotence() {
		p.acks = int16(s.Acks[0] - '0')
	}
	var err error
	if p.compressor, err = records.NewCompressor(records.Codecs[s.Client.Compression]); err != nil {
		return nil, err
	}
	if p.cluster, err = broker.NewCluster(env, s.Servers, s.ZooKeeper, s.Client.Connection); err != nil {
		return nil, err
	}
	return p, nil
}

// Close ends the connections.
func (p *Producer) Close() {
	p.cluster.Close()
	for _, l := range p.links {
		l.conn.Close()
	}
}

// Probe tests the way to the cluster and to some topics, and sends nothing.
func (p *Producer) Probe(ctx context.Context, topics ...string) error {
	return p.cluster.Probe(ctx, topics...)
}

// Full reports whether it is time to Send.
func (p *Producer) Full() bool { return p.queued >= fullAt }

// Add queues an event under an id of the caller's choosing. The event must not
// change before the next Send or Discard. One that can never be sent shows up in
// Refusals, and is no error.
func (p *Producer) Add(ctx context.Context, t *Topic, id int, e *event.Event) error {
	s := &p.shaper
	if !s.current || !event.SameHeaders(e.Headers, s.headers) {
		s.load(e)
	}
	size := s.shape.Size(e.Body)
	refusal := s.err
	if limit := p.settings.MaxRequestBytes; size+records.HeaderSize > limit {
		refusal = fmt.Errorf("its record would have %d bytes, and max.request.size is %d", size+records.HeaderSize, limit)
	}
	if refusal != nil {
		return p.refuse(id, refusal)
	}

	var to *partition
	switch {
	case s.placed:
		var err error
		if to, err = p.numbered(ctx, t, id); to == nil {
			return err
		}
	case s.keyed:
		to = t.partitions[s.hash%uint32(len(t.partitions))]
	default:
		if t.stickyRoom <= 0 {
			t.rotate(p.settings.BatchBytes)
		}
		to, t.stickyRoom = t.partitions[t.sticky], t.stickyRoom-size
	}

	var b *batch
	if n := len(to.batches); n > 0 {
		b = to.batches[n-1]
	} else {
		p.active = append(p.active, to)
	}
	if b == nil || b.packed != nil || b.Len()+size > t.batchLimit {
		b = p.newBatch()
		to.batches = append(to.batches, b)
	}
	b.Append(&s.shape, e.Body)
	b.ids = append(b.ids, int32(id))
	b.ownTime = b.ownTime || s.ownTime
	b.pinned = b.pinned || s.placed || s.keyed
	p.queued += size
	return nil
}

// numbered returns the partition that an event is placed in by number, or nil.
func (p *Producer) numbered(ctx context.Context, t *Topic, id int) (*partition, error) {
	n := p.shaper.partition
	if n >= len(t.partitions) && time.Since(t.asked) > recheck {
		if err := p.ask(ctx, t); err != nil {
			return nil, err
		}
	}
	if n < len(t.partitions) {
		return t.partitions[n], nil
	}
	if !p.shaper.placedByHeader {
		return nil, &TopicError{t.name, fmt.Errorf("it has %d partitions, and defaultPartitionId is %d", len(t.partitions), n)}
	}
	reason := fmt.Errorf("header %s names partition %d, and topic %s has %d", p.shaper.format.PartitionHeader, n, t.name, len(t.partitions))
	return nil, p.refuse(id, reason)
}

// refuse records a refusal, which is no error to the caller of Add.
func (p *Producer) refuse(id int, reason error) error {
	p.refusals = append(p.refusals, Refusal{id, reason})
	return nil
}

// Refusals returns the events that were refused since it was last called.
func (p *Producer) Refusals() []Refusal {
	refusals := p.refusals
	p.refusals = nil
	return refusals
}

// Discard empties the queues, and names each event that was in them.
func (p *Producer) Discard(unsent func(id int, reason error)) {
	for _, part := range p.active {
		for _, b := range part.batches {
			for _, id := range b.ids {
				unsent(int(id), part.err)
			}
			p.recycle(b)
		}
		if part.err != nil {
			part.shunnedUntil = time.Now().Add(shunTime)
		}
		if part.inDoubt {
			p.abandonSequence(part)
		}
		part.batches = nil
		part.err = nil
		part.offlineSince = time.Time{}
	}
	p.active, p.queued, p.shaper.current = p.active[:0], 0, false
}

func (p *Producer) newBatch() *batch {
	n := len(p.spare)
	if n == 0 {
		return new(batch)
	}
	b := p.spare[n-1]
	p.spare, p.spareBytes = slices.Delete(p.spare, n-1, n), p.spareBytes-b.footprint()
	return b
}

func (p *Producer) recycle(b *batch) {
	if p.spareBytes+b.footprint() <= maxSpare {
		b.Reset()
		b.ids = b.ids[:0]
		b.ownTime = false
		b.pinned = false
		b.packed = nil
		p.spare, p.spareBytes = append(p.spare, b), p.spareBytes+b.footprint()
	}
}

func (b *batch) footprint() int { return b.Cap() + cap(b.compressed) + 4*cap(b.ids) }

// TopicError is trouble with one topic, which may pass while others work.
type TopicError struct {
	Topic string
	Err   error
}

func (e *TopicError) Error() string { return fmt.Sprintf("topic %s: %v", e.Topic, e.Err) }

func (e *TopicError) Unwrap() error { return e.Err }

// OfTopic reports whether err is a TopicError.
func OfTopic(err error) bool {
	_, ok := errors.AsType[*TopicError](err)
	return ok
}
