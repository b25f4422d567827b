package record

import (
	"encoding/binary"
	"errors"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
)

func appendEvents(dst []byte, events []event.Event) []byte {
	var last []event.Header
	for i := range events {
		e := &events[i]
		if event.SameHeaders(e.Headers, last) {
			dst = append(dst, 0)
		} else {
			last = e.Headers
			dst = binary.AppendUvarint(dst, uint64(len(last))+1)
			for _, h := range last {
				dst = append(binary.AppendUvarint(dst, uint64(len(h.Name))), h.Name...)
				dst = append(binary.AppendUvarint(dst, uint64(len(h.Value))), h.Value...)
			}
		}
		dst = append(binary.AppendUvarint(dst, uint64(len(e.Body))), e.Body...)
	}
	return dst
}

// ErrMalformed says that a payload with a good checksum does not hold its events.
var ErrMalformed = errors.New("malformed events")

// Decoder turns payloads back into events.
type Decoder struct {
	Cipher channel.Cipher // may be nil

	names event.Names
}

// Decode adds a record's events to b, with their bytes.
func (d *Decoder) Decode(b *event.Batch, h Header, payload []byte) error {
	switch {
	case !h.Sealed:
		payload = b.Copy(payload)
	case d.Cipher == nil:
		return ErrNoKey
	default:
		plain, err := d.Cipher.Unseal(b.Spare(len(payload))[:0], payload)
		if err != nil {
			return err
		}
		payload = b.Use(len(plain))
	}

	in, before := cursor{rest: payload}, len(b.Events)
	var headers []event.Header
	for i := 0; i < h.Count && !in.failed; i++ {
		if n := in.length(1); n > 0 {
			headers = b.NewHeaders(n - 1)
			for range n - 1 {
				headers = append(headers, event.Header{Name: d.names.Intern(in.bytes()), Value: in.bytes()})
			}
		}
		b.Add(headers, in.bytes())
	}
	if in.failed || len(in.rest) > 0 {
		b.Events = b.Events[:before]
		return ErrMalformed
	}
	return nil
}

type cursor struct {
	rest   []byte
	failed bool
}

// length reads a number that is at most slack more than the bytes after it.
func (c *cursor) length(slack int) int {
	n, size := binary.Uvarint(c.rest)
	if size <= 0 || n > uint64(len(c.rest)-size+slack) {
		c.rest, c.failed = nil, true
		return 0
	}
	c.rest = c.rest[size:]
	return int(n)
}

func (c *cursor) bytes() []byte {
	n := c.length(0)
	p := c.rest[:n:n]
	c.rest = c.rest[n:]
	return p
}
