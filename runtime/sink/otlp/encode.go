package otlp

import (
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/scan"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// encoder makes requests of one resource and one scope.
type encoder struct {
	resource protobuf.Message
	records  protobuf.Message
	// fields is all of a record but its body. Neighbours with the same headers share it.
	fields protobuf.Message
}

func newEncoder(attributes []Pair) encoder {
	var resource protobuf.Message
	for _, a := range attributes {
		resource = putAttribute(resource, resourceAttributes, a.Name, []byte(a.Value))
	}
	return encoder{resource: resource}
}

// Encode implements post.Protocol. Every event can be a record.
func (c *encoder) Encode(dst []byte, events []event.Event) (request []byte, n int, err error) {
	observed := uint64(time.Now().UnixNano())
	records := c.records[:0]
	for i := range events {
		e := &events[i]
		if i == 0 || !event.SameHeaders(e.Headers, events[i-1].Headers) {
			c.fields = c.fields[:0].PutFixed64(recordObservedTime, observed)
			c.fields = putHeaders(c.fields, e)
		}
		records = records.PutHead(scopeLogsRecords, len(c.fields)+valueSize(e.Body))
		records = append(records, c.fields...)
		records = putValue(records, recordBody, e.Body)
	}
	c.records = records

	size := protobuf.BytesSize(len(c.resource)) + protobuf.BytesSize(len(records))
	request = protobuf.Message(dst).PutHead(requestResourceLogs, size).
		PutBytes(resourceLogsResource, c.resource).
		PutBytes(resourceLogsScopeLogs, records)
	return request, len(events), nil
}

// putHeaders appends each header to a record. One that does not fit its own field is an attribute.
func putHeaders(record protobuf.Message, e *event.Event) protobuf.Message {
	for _, h := range e.Headers {
		switch h.Name {
		case "timestamp":
			if nanos, ok := nanosOf(h.Value); ok {
				record = record.PutFixed64(recordTime, nanos)
				continue
			}
		case "Severity":
			if level, ok := levelOf(h.Value, e); ok {
				record = record.PutUint(recordSeverityNumber, severities[level].number)
				record = record.PutText(recordSeverityText, severities[level].text)
				continue
			}
		}
		record = putAttribute(record, recordAttributes, h.Name, h.Value)
	}
	return record
}

// nanosOf converts a count of milliseconds. In a record, 0 would mean that the time is unknown.
func nanosOf(timestamp []byte) (nanos uint64, ok bool) {
	const perMilli = uint64(time.Millisecond)
	millis, err := strconv.ParseUint(string(timestamp), 10, 64)
	return millis * perMilli, err == nil && millis > 0 && millis <= math.MaxInt64/perMilli
}

func levelOf(severity []byte, e *event.Event) (level int, ok bool) {
	if len(severity) != 1 || severity[0] < '0' || severity[0] > '7' {
		return 0, false
	}
	// A syslog source gives the level 0 to a line that it cannot parse, and that is no emergency.
	isUnparsed := severity[0] == '0' && string(e.Value("flume.syslog.status")) == "Invalid"
	return int(severity[0] - '0'), !isUnparsed
}

// putAttribute appends a KeyValue.
func putAttribute(m protobuf.Message, field protobuf.Field, key string, value []byte) protobuf.Message {
	if !utf8.ValidString(key) {
		key = strconv.Quote(key) // A server may refuse a whole request for one string that is not UTF-8.
	}
	m = m.PutHead(field, protobuf.BytesSize(len(key))+valueSize(value))
	m = m.PutText(keyValueKey, key)
	return putValue(m, keyValueValue, value)
}

// putValue appends an AnyValue: a string if it is UTF-8, and otherwise bytes.
func putValue(m protobuf.Message, field protobuf.Field, value []byte) protobuf.Message {
	kind := anyValueBytes
	if scan.ValidUTF8(value) {
		kind = anyValueString
	}
	return m.PutHead(field, protobuf.BytesSize(len(value))).PutBytes(kind, value)
}

// valueSize returns how much putValue appends.
func valueSize(value []byte) int { return protobuf.BytesSize(protobuf.BytesSize(len(value))) }
