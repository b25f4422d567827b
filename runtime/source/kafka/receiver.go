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

const (
	// ownHeaders is how many the source may add to any event: timestamp, partition, offset and topic.
	ownHeaders = 4
	// maxDigits is the length of the longest int64.
	maxDigits = 20
)

// receiver makes events of records.
type receiver struct {
	config        *Config
	out           source.Output
	useRecordTime bool // The timestamp header is the record's, and not the time of consumption.
	setPosition   bool // There are partition and offset headers.
	decoder       avroevent.Decoder
	claims        *claims // nil if no channel has a use for them

	batch *event.Batch // nil until the first record after a put
	// These are header values in the batch's buffer, which the next event may share.
	from           consumer.TopicPartition
	topicValue     []byte
	partitionValue []byte
	millis         int64
	timestampValue []byte
}

func newReceiver(config *Config, out source.Output) *receiver {
	return &receiver{
		config:        config,
		out:           out,
		useRecordTime: !config.behavesAs16() && !client.Before(config.Flume, 11),
		setPosition:   !client.Before(config.Flume, 7),
	}
}

func (r *receiver) Add(from consumer.TopicPartition, record *records.Record) error {
	if r.batch == nil {
		r.startBatch()
	}
	if from != r.from {
		r.from = from
		r.topicValue = r.batch.Copy([]byte(from.Topic))
		r.partitionValue = r.decimal(int64(from.Index))
	}
	e := event.Event{Body: r.batch.Copy(record.Value)}
	if r.config.UseFlumeEventFormat {
		decoded, _, err := r.decoder.Decode(e.Body)
		if err != nil {
			return err
		}
		e = decoded
	}
	r.batch.Add(r.headers(&e, record), e.Body)
	if r.claims != nil {
		r.claims.add(from, record)
	}
	return nil
}

// startBatch also forgets the shared values, which lie in the last batch's buffer.
func (r *receiver) startBatch() {
	r.batch = r.out.NewBatch()
	r.from = consumer.TopicPartition{}
	r.timestampValue = nil
}

// headers returns those of a record's event. As in Flume, the ones that the event has
// brought win over the source's own, and the key and mapped headers win over both.
func (r *receiver) headers(e *event.Event, record *records.Record) []event.Header {
	config := r.config
	room := len(e.Headers) + ownHeaders + len(config.Headers)
	if record.Key != nil {
		room++
	}
	headers := append(r.batch.NewHeaders(room), e.Headers...)
	if !e.Has("timestamp") {
		headers = append(headers, event.Header{Name: "timestamp", Value: r.timestamp(record)})
	}
	if r.setPosition && !e.Has("partition") {
		headers = append(headers, event.Header{Name: "partition", Value: r.partitionValue})
	}
	if r.setPosition && !e.Has("offset") {
		headers = append(headers, event.Header{Name: "offset", Value: r.decimal(record.Offset)})
	}
	if config.SetTopicHeader && !e.Has(config.TopicHeader) {
		headers = event.Set(headers, config.TopicHeader, r.topicValue)
	}
	for _, mapping := range config.Headers {
		if value := record.Header(mapping.Record); value != nil {
			headers = event.Set(headers, mapping.Event, r.batch.Copy(value))
		}
	}
	if record.Key != nil {
		headers = event.Set(headers, "key", r.batch.Copy(record.Key))
	}
	return headers
}

func (r *receiver) timestamp(record *records.Record) []byte {
	millis := record.Time
	if !r.useRecordTime || millis < 0 {
		millis = time.Now().UnixMilli()
	}
	if r.timestampValue == nil || millis != r.millis {
		r.millis = millis
		r.timestampValue = r.decimal(millis)
	}
	return r.timestampValue
}

// decimal writes a number into the batch's buffer.
func (r *receiver) decimal(n int64) []byte {
	digits := strconv.AppendInt(r.batch.Spare(maxDigits)[:0], n, 10)
	return r.batch.Use(len(digits))
}

func (r *receiver) Put(ctx context.Context) (consumer.Receipt, error) {
	batch := r.batch
	r.batch = nil
	if batch == nil {
		batch = r.out.NewBatch() // Offsets with no event need a mark too.
	}
	if r.claims != nil {
		batch.Provenance.Runs = r.claims.takeRuns()
	}
	receipt, err := r.out.Put(ctx, batch)
	return consumer.Receipt{Events: receipt.Events, Mark: uint64(receipt.Mark)}, err
}

func (r *receiver) Safe() uint64 { return uint64(r.out.Safe()) }
