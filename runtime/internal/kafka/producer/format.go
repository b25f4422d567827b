package producer

import (
	"encoding/binary"
	"fmt"
	"log/slog"
	"math"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
	"github.com/flumec/flumec/runtime/internal/wire/avroevent"
)

// Format says how an event becomes a record. Its key is the header "key".
type Format struct {
	Avro             bool // The value is the whole event, not just its body.
	PartitionHeader  string
	DefaultPartition *int
	TimeHeader       string
	Headers          []Mapping
	StringHash       bool // Keys are placed as by Kafka 0.8's client.
}

// Mapping copies an event's header to a record's.
type Mapping struct {
	Event, Record string
}

// placement is what chooses an event's partition. A later one overrides the earlier ones.
type placement uint8

const (
	anyPartition placement = iota
	byKey
	byDefaultNumber // defaultPartitionId
	byHeaderNumber  // partitionIdHeader
)

// template holds all that an event's headers decide of its record, so that a run of events
// which share them is looked at once.
type template struct {
	format Format
	env    *component.Env

	// Headers are compared by their address. So loaded is cleared whenever the caller may free
	// them, and others might take their place.
	loaded  bool
	headers []event.Header
	now     int64 // the time of all records until then, in milliseconds

	shape      records.Shape
	hasOwnTime bool
	placement  placement
	keyHash    uint32 // for byKey
	partition  int    // for the placements by number
	refusal    error  // why such events can never be sent
}

func (t *template) fits(e *event.Event) bool {
	return t.loaded && event.SameHeaders(e.Headers, t.headers)
}

func (t *template) release() { t.loaded = false }

func (t *template) load(e *event.Event) {
	if !t.loaded {
		t.now = time.Now().UnixMilli()
	}
	t.loaded = true
	t.headers = e.Headers
	t.placement = anyPartition
	t.refusal = nil

	t.loadKey(e)
	t.loadPartition(e)
	t.loadTime(e)
	t.loadRecordHeaders(e)
	t.shape.Counted = t.format.Avro
	if t.format.Avro {
		t.shape.Prefix = avroevent.AppendHeaders(t.shape.Prefix[:0], e.Headers)
	}
}

func (t *template) loadKey(e *event.Event) {
	key, hasKey := e.Header("key")
	if !hasKey {
		t.shape.Key = append(t.shape.Key[:0], records.NullField...)
		return
	}
	t.shape.Key = records.AppendField(t.shape.Key[:0], key)
	t.placement = byKey
	if t.format.StringHash {
		t.keyHash = stringHash(key)
	} else {
		t.keyHash = murmur2(key)
	}
	t.keyHash &= math.MaxInt32 // Java drops the sign bit.
}

func (t *template) loadPartition(e *event.Event) {
	name := t.format.PartitionHeader
	if name == "" || !e.Has(name) {
		if t.format.DefaultPartition != nil {
			t.placement = byDefaultNumber
			t.partition = *t.format.DefaultPartition
		}
		return
	}
	number, err := strconv.ParseInt(string(e.Value(name)), 10, 32)
	if err != nil || number < 0 {
		t.refusal = fmt.Errorf("header %s is %.40q, which is not a partition's number", name, e.Value(name))
		return
	}
	t.placement = byHeaderNumber
	t.partition = int(number)
}

func (t *template) loadTime(e *event.Event) {
	t.shape.Time = t.now
	t.hasOwnTime = false
	name := t.format.TimeHeader
	if name == "" || !e.Has(name) {
		return
	}
	millis, err := strconv.ParseInt(string(e.Value(name)), 10, 64)
	if err != nil || millis < 0 {
		t.env.Warn("timestampHeader is not a count of milliseconds, so the record gets the present time", slog.String("header", name))
		return
	}
	t.shape.Time = millis
	t.hasOwnTime = true
}

func (t *template) loadRecordHeaders(e *event.Event) {
	var count int64
	for _, mapping := range t.format.Headers {
		if e.Has(mapping.Event) {
			count++
		}
	}
	encoded := binary.AppendVarint(t.shape.Headers[:0], count)
	for _, mapping := range t.format.Headers {
		if value, ok := e.Header(mapping.Event); ok {
			encoded = records.AppendField(encoded, mapping.Record)
			encoded = records.AppendField(encoded, value)
		}
	}
	t.shape.Headers = encoded
}
