package kafka

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/consumer"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/internal/wire/avroevent"
)

const (
	readBatch = 1000
	// Reading waits while this many bytes of events are ready for the sinks.
	readAhead = 4 << 20
)

// reader is the side of the channel that sinks use: the events that have been
// fetched, numbered as they came.
type reader struct {
	wake      func()
	rollbacks *atomic.Int64
	room      chan struct{}

	// These belong to the consumer.
	avro    bool
	decoder avroevent.Decoder
	batches event.Pool
	batch   *event.Batch

	mu        sync.Mutex
	waiting   channel.Queue
	bytes     int // of those
	size      int // waiting or leased
	end       uint64
	delivered channel.Spans
}

func (r *reader) openReader(env channel.Env, avro bool) {
	r.wake, r.avro, r.rollbacks, r.room = env.Wake, avro, env.Counter("RollbackCount"), make(chan struct{}, 1)
}

func (r *reader) take(limit int) (channel.Lease, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lease, ok := r.waiting.Take(limit)
	r.bytes -= lease.Bytes
	if ok && r.bytes < readAhead {
		select {
		case r.room <- struct{}{}:
		default:
		}
	}
	return lease, ok
}

func (r *reader) Commit(leases []channel.Lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range leases {
		r.delivered.Add(l.Seq, l.End())
		r.size -= len(l.Events)
		l.Owner.Release()
	}
}

func (r *reader) Rollback(leases []channel.Lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, l := range leases {
		r.bytes += l.Bytes
		r.rollbacks.Add(int64(len(l.Events)))
	}
	r.waiting.Return(leases)
}

func (r *reader) held() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.size
}

func (r *reader) deliveredSpans() channel.Spans {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.delivered)
}

// receiver is the reader as the consumer sees it.
type receiver struct{ *reader }

func (r receiver) Add(_ consumer.TopicPartition, record *records.Record) error {
	if r.batch == nil {
		r.batch = r.batches.Get()
	}
	b := r.batch
	e := event.Event{Body: b.Copy(record.Value)}
	if r.avro {
		var err error
		if e, _, err = r.decoder.Decode(e.Body); err != nil {
			return err
		}
	}
	if record.Key != nil {
		e.Headers = event.Set(append(b.NewHeaders(len(e.Headers)+1), e.Headers...), "key", b.Copy(record.Key))
	} else {
		e.Headers = append(b.NewHeaders(len(e.Headers)), e.Headers...)
	}
	b.Add(e.Headers, e.Body)
	return nil
}

func (r receiver) Put(ctx context.Context) (consumer.Receipt, error) {
	b := r.batch
	if r.batch = nil; b == nil {
		b = event.Of()
	}
	lease := channel.NewLease(b.Events, b)
	if lease.Sparse(b.Footprint()) { // A trickle would pin a large buffer for each record.
		lease = lease.Detach()
	}
	defer lease.Owner.Release()
	events := len(lease.Events)
	for {
		if end, ok := r.push(lease); ok {
			r.wake()
			return consumer.Receipt{Events: events, Mark: end}, nil
		}
		select {
		case <-r.room:
		case <-ctx.Done():
			return consumer.Receipt{}, ctx.Err()
		}
	}
}

func (r *reader) push(lease channel.Lease) (end uint64, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(lease.Events) > 0 {
		if r.bytes >= readAhead {
			return 0, false
		}
		lease.Owner.Retain()
		lease.Seq = r.end
		r.waiting.Push(lease)
		r.bytes += lease.Bytes
		r.size += len(lease.Events)
		r.end = lease.End()
	}
	return r.end, true
}

func (r receiver) Safe() uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.delivered.Gap(0).Start
}
