package kafka

import (
	"context"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/consumer"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/internal/wire/avroevent"
)

// receiver makes events of the consumer's records, and gives them to the reader.
type receiver struct {
	reader  *reader
	avro    bool // A record's value is a whole event.
	decoder avroevent.Decoder
	batches event.Pool
	batch   *event.Batch // nil until the first record after a put
}

func (r *receiver) Add(_ consumer.TopicPartition, record *records.Record) error {
	if r.batch == nil {
		r.batch = r.batches.Get()
	}
	e := event.Event{Body: r.batch.Copy(record.Value)}
	if r.avro {
		decoded, _, err := r.decoder.Decode(e.Body)
		if err != nil {
			return err
		}
		e = decoded
	}

	// The decoder's headers last only until its next call, so they are copied.
	room := len(e.Headers)
	if record.Key != nil {
		room++
	}
	headers := append(r.batch.NewHeaders(room), e.Headers...)
	if record.Key != nil {
		headers = event.Set(headers, "key", r.batch.Copy(record.Key))
	}
	r.batch.Add(headers, e.Body)
	return nil
}

func (r *receiver) Put(ctx context.Context) (consumer.Receipt, error) {
	batch := r.batch
	r.batch = nil
	if batch == nil {
		batch = event.Of() // Offsets with no event need a mark too.
	}
	lease := channel.NewLease(batch.Events, batch)
	if lease.Sparse(batch.Footprint()) {
		lease = lease.Detach() // A trickle would pin a large buffer for each record.
	}
	defer lease.Owner.Release()
	events := len(lease.Events)
	for {
		end, pushed := r.reader.push(lease)
		if pushed {
			r.reader.wakeSinks()
			return consumer.Receipt{Events: events, Mark: end}, nil
		}
		select {
		case <-r.reader.hasRoom:
		case <-ctx.Done():
			return consumer.Receipt{}, ctx.Err()
		}
	}
}

func (r *receiver) Safe() uint64 { return r.reader.firstUndelivered() }
