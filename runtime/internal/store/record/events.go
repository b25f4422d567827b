package record

import (
	"encoding/binary"
	"errors"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
)

// sameHeaders stands for the headers of the event before. Any other number is one more
// than the count of headers that follow.
const sameHeaders = 0

var (
	// ErrMalformed says that a payload with a good checksum does not hold its events.
	// Unlike a missing or wrong key, that cannot be mended.
	ErrMalformed = errors.New("malformed events")

	errNoKey = errors.New("the events are encrypted, and the channel has no encryption.* settings")
)

// appendEvents appends a plain payload.
func appendEvents(dst []byte, events []event.Event) []byte {
	var previous []event.Header
	for i := range events {
		e := &events[i]
		if event.SameHeaders(e.Headers, previous) {
			dst = append(dst, sameHeaders)
		} else {
			dst = binary.AppendUvarint(dst, uint64(len(e.Headers))+1)
			for _, h := range e.Headers {
				dst = appendBytes(dst, h.Name)
				dst = appendBytes(dst, h.Value)
			}
			previous = e.Headers
		}
		dst = appendBytes(dst, e.Body)
	}
	return dst
}

func appendBytes[T string | []byte](dst []byte, p T) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(p)))
	return append(dst, p...)
}

// Decoder turns payloads back into events.
type Decoder struct {
	Cipher channel.Cipher // may be nil

	names event.Names
}

// Decode adds a record's events to b, with their bytes. If it fails, it adds none.
func (d *Decoder) Decode(b *event.Batch, h Header, payload []byte) error {
	_, payload, err := splitClaims(h, payload)
	if err != nil {
		return err
	}
	plain, err := d.copyPlain(b, h, payload)
	if err != nil {
		return err
	}

	countBefore := len(b.Events)
	in := payloadReader{rest: plain}
	var headers []event.Header
	for i := 0; i < h.Count && !in.failed; i++ {
		// The number is one more than a count, and each header takes bytes.
		n := in.number(1)
		if n != sameHeaders {
			headers = b.NewHeaders(n - 1)
			for range n - 1 {
				name := d.names.Intern(in.bytes())
				value := in.bytes()
				headers = append(headers, event.Header{Name: name, Value: value})
			}
		}
		b.Add(headers, in.bytes())
	}
	if in.failed || len(in.rest) > 0 {
		b.Events = b.Events[:countBefore]
		return ErrMalformed
	}
	return nil
}

// copyPlain puts the plain payload in b's own memory, for the events to point into.
func (d *Decoder) copyPlain(b *event.Batch, h Header, payload []byte) ([]byte, error) {
	if !h.Sealed {
		return b.Copy(payload), nil
	}
	if d.Cipher == nil {
		return nil, errNoKey
	}
	// A plain payload is shorter than its sealed form, so it lands in this room.
	room := b.Spare(len(payload))
	plain, err := d.Cipher.Unseal(room[:0], payload)
	if err != nil {
		return nil, err
	}
	return b.Use(len(plain)), nil
}

// payloadReader reads a plain payload, and remembers a failure for the end.
type payloadReader struct {
	rest   []byte
	failed bool
}

// number reads a length or a count. It fails on one that exceeds the bytes after it by
// more than slack, so that damage cannot ask for much memory.
func (r *payloadReader) number(slack int) int {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 || n > uint64(len(r.rest)-size+slack) {
		r.rest = nil
		r.failed = true
		return 0
	}
	r.rest = r.rest[size:]
	return int(n)
}

func (r *payloadReader) bytes() []byte {
	n := r.number(0)
	p := r.rest[:n:n]
	r.rest = r.rest[n:]
	return p
}
