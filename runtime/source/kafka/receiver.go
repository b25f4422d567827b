package kafka

import (
	"context"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/internal/kafka/consumer"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/internal/wire/avroevent"
	"github.com/flumec/flumec/runtime/source"
)

// receiver makes events of records.
type receiver struct {
	config     *Config
	out        source.Output
	recordTime bool // The timestamp header is the record's.
	positions  bool // There are partition and offset headers.
	decoder    avroevent.Decoder

	// The present batch, and header values in it that the next event may share.
	batch            *event.Batch
	from             consumer.TopicPartition
	topic, partition []byte
	millis           int64
	timestamp        []byte
}

func newReceiver(c *Config, out source.Output) *receiver {
	return &receiver{config: c, out: out, recordTime: !c.asOf16() && !client.Before(c.Flume, 11), positions: !client.Before(c.Flume, 7)}
}

func (r *receiver) Add(from consumer.TopicPartition, record *records.Record) error {
	if r.batch == nil {
		r.batch, r.from, r.timestamp = r.out.NewBatch(), consumer.TopicPartition{}, nil
	}
	b, c := r.batch, r.config
	if from != r.from {
		r.from, r.topic, r.partition = from, b.Copy([]byte(from.Topic)), r.decimal(int64(from.Index))
	}
	e := event.Event{Body: b.Copy(record.Value)}
	if c.UseFlumeEventFormat {
		var err error
		if e, _, err = r.decoder.Decode(e.Body); err != nil {
			return err
		}
	}

	room := len(e.Headers) + 4 + len(c.Headers)
	if record.Key != nil {
		room++
	}
	headers := append(b.NewHeaders(room), e.Headers...)
	if !e.Has("timestamp") {
		headers = append(headers, event.Header{Name: "timestamp", Value: r.time(record)})
	}
	if r.positions && !e.Has("partition") {
		headers = append(headers, event.Header{Name: "partition", Value: r.partition})
	}
	if r.positions && !e.Has("offset") {
		headers = append(headers, event.Header{Name: "offset", Value: r.decimal(record.Offset)})
	}
	if c.SetTopicHeader && !e.Has(c.TopicHeader) {
		headers = event.Set(headers, c.TopicHeader, r.topic)
	}
	for _, h := range c.Headers {
		if value := record.Header(h.Record); value != nil {
			headers = event.Set(headers, h.Event, b.Copy(value))
		}
	}
	if record.Key != nil {
		headers = event.Set(headers, "key", b.Copy(record.Key))
	}
	b.Add(headers, e.Body)
	return nil
}

func (r *receiver) time(record *records.Record) []byte {
	millis := record.Time
	if !r.recordTime || millis < 0 {
		millis = time.Now().UnixMilli()
	}
	if r.timestamp == nil || millis != r.millis {
		r.millis, r.timestamp = millis, r.decimal(millis)
	}
	return r.timestamp
}

func (r *receiver) decimal(n int64) []byte {
	return r.batch.Use(len(strconv.AppendInt(r.batch.Spare(20)[:0], n, 10)))
}

func (r *receiver) Put(ctx context.Context) (consumer.Receipt, error) {
	b := r.batch
	if r.batch = nil; b == nil {
		b = r.out.NewBatch()
	}
	receipt, err := r.out.Put(ctx, b)
	return consumer.Receipt{Events: receipt.Events, Mark: uint64(receipt.Mark)}, err
}

func (r *receiver) Safe() uint64 { return uint64(r.out.Safe()) }
