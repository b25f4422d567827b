// Package avroevent reads and writes the bare Avro binary form of Flume's
// AvroFlumeEvent: a map of strings, the headers, and then bytes, the body.
package avroevent

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/flumec/flumec/runtime/event"
)

// MaxHeaders is the most headers that a decoded event may have.
const MaxHeaders = 10_000

// Errors from Decode.
var (
	ErrMalformed      = errors.New("not an AvroFlumeEvent")
	ErrTooManyHeaders = fmt.Errorf("the event has more than %d headers", MaxHeaders)
)

// Append appends the encoding of e.
func Append(dst []byte, e *event.Event) []byte {
	return AppendBody(AppendHeaders(dst, e.Headers), e.Body)
}

// AppendHeaders appends the first part of an event's encoding. Events that share
// their headers can share this too.
func AppendHeaders(dst []byte, headers []event.Header) []byte {
	if len(headers) > 0 {
		dst = binary.AppendVarint(dst, int64(len(headers)))
		for i := range headers {
			h := &headers[i]
			dst = append(binary.AppendVarint(dst, int64(len(h.Name))), h.Name...)
			dst = append(binary.AppendVarint(dst, int64(len(h.Value))), h.Value...)
		}
	}
	return append(dst, 0)
}

// AppendBody appends the second part of an event's encoding.
func AppendBody(dst, body []byte) []byte {
	return append(binary.AppendVarint(dst, int64(len(body))), body...)
}

// Decoder decodes events. The zero value is ready. It is not safe for concurrent use.
type Decoder struct {
	names   event.Names
	headers []event.Header
	encoded []byte // what headers was decoded from
}

// Decode reads the event at the start of p, and returns what follows it. The
// body and the headers' values are slices of p, and the list of headers is the
// decoder's own, valid until the next call.
func (d *Decoder) Decode(p []byte) (e event.Event, rest []byte, err error) {
	d.encoded = nil
	if rest, err = d.decodeHeaders(p); err != nil {
		return event.Event{}, nil, err
	}
	body, after, ok := cut(rest)
	if !ok {
		return event.Event{}, nil, fmt.Errorf("%w: the body is cut short", ErrMalformed)
	}
	d.encoded = p[:len(p)-len(rest)]
	return event.Event{Headers: d.headers, Body: body}, after, nil
}

// Add decodes the event at the start of p, adds it to b, and returns what
// follows it. Nothing is copied, so p must last as long as b does: see
// event.Batch.Spare. Neighbours with equal headers share them. All of b's events
// must come from this decoder, with no other call in between.
func (d *Decoder) Add(b *event.Batch, p []byte) (rest []byte, err error) {
	if n := len(b.Events); n > 0 && len(d.encoded) > 0 && bytes.HasPrefix(p, d.encoded) {
		if body, rest, ok := cut(p[len(d.encoded):]); ok {
			b.Add(b.Events[n-1].Headers, body)
			return rest, nil
		}
	}
	e, rest, err := d.Decode(p)
	if err != nil {
		return nil, err
	}
	b.Add(append(b.NewHeaders(len(e.Headers)), e.Headers...), e.Body)
	return rest, nil
}

// decodeHeaders reads the blocks of a map. A negative count is followed by the
// block's size in bytes.
func (d *Decoder) decodeHeaders(p []byte) (rest []byte, err error) {
	d.headers = d.headers[:0]
	for total := int64(0); ; {
		count, n := binary.Varint(p)
		if n > 0 && count < 0 {
			p, count = p[n:], -max(count, -MaxHeaders-1)
			_, n = binary.Varint(p)
		}
		if n <= 0 || count > int64(len(p)) {
			return nil, fmt.Errorf("%w: bad count of headers", ErrMalformed)
		}
		if p = p[n:]; count == 0 {
			return p, nil
		}
		if total += count; total > MaxHeaders {
			return nil, ErrTooManyHeaders
		}
		for range count {
			name, rest, nameOK := cut(p)
			value, rest, valueOK := cut(rest)
			if !nameOK || !valueOK {
				return nil, fmt.Errorf("%w: a header is cut short", ErrMalformed)
			}
			d.headers, p = event.Set(d.headers, d.names.Intern(name), value), rest
		}
	}
}

// cut reads a length and that many bytes.
func cut(p []byte) (value, rest []byte, ok bool) {
	size, n := binary.Varint(p)
	if n <= 0 || size < 0 || size > int64(len(p)-n) {
		return nil, nil, false
	}
	end := n + int(size)
	return p[n:end:end], p[end:], true
}
