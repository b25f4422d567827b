package parquet

import (
	"errors"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/scan"
)

var errTooLarge = errors.New("its Parquet row would have more than 1 GiB")

// encoder turns events into the rows of one spooled file. It judges every value, since
// an event can be set aside only while it is in the channel.
type encoder struct {
	format *format
	begun  bool // The preamble has been written.
	// now is the time of writing in microseconds, or 0. The clock is read once for each piece.
	now int64
}

// Append implements serializer.Encoder.
func (enc *encoder) Append(dst []byte, e *event.Event) ([]byte, error) {
	var body *document
	if enc.format.readsJSON {
		body = documents.Get().(*document)
		defer documents.Put(body)
		if err := body.read(e.Body); err != nil {
			return dst, err
		}
	}

	out := dst
	if !enc.begun {
		out = appendPreamble(out, enc.format.columns)
	}
	out, row := beginRecord(out)
	for i := range enc.format.columns {
		c := &enc.format.columns[i]
		var err error
		out, err = enc.appendColumn(out, c, e, body)
		if err != nil {
			return dst, fmt.Errorf("column %s: %w", c.name, err)
		}
	}
	if len(out)-row > maxRecord {
		return dst, errTooLarge
	}
	endRecord(out, row)
	enc.begun = true
	return out, nil
}

// Flush implements serializer.Encoder.
func (enc *encoder) Flush(dst []byte) []byte {
	enc.now = 0
	return dst
}

func (enc *encoder) appendColumn(dst []byte, c *column, e *event.Event, body *document) ([]byte, error) {
	var (
		text    []byte
		present bool
	)
	switch c.origin {
	case fromAllHeaders:
		return appendHeaders(dst, e.Headers)
	case fromBody:
		return c.appendValue(dst, e.Body)
	case fromJSON:
		text, present = body.find(c.path)
	case fromHeader, fromTime:
		text, present = e.Header(c.header)
	}
	if present {
		return c.appendValue(dst, text)
	}
	if c.origin != fromTime {
		return appendNull(dst), nil
	}
	if enc.now == 0 {
		enc.now = time.Now().UnixMicro()
	}
	return appendNumber(dst, uint64(enc.now)), nil
}

func appendHeaders(dst []byte, headers []event.Header) ([]byte, error) {
	dst = appendCount(dst, len(headers))
	for _, h := range headers {
		dst = appendBytes(dst, h.Name)
		name := dst[len(dst)-len(h.Name):]
		if !scan.ValidUTF8(name) || !scan.ValidUTF8(h.Value) {
			return nil, fmt.Errorf("the header %.40q is not UTF-8", h.Name)
		}
		dst = appendBytes(dst, h.Value)
	}
	return dst, nil
}
