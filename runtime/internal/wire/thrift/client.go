package thrift

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/rpcclient"
)

// MaxRequest is the largest frame that Flume's thrift source takes, less the
// bytes around the events.
const MaxRequest = 16_384_000 - 64

// maxReply bounds a reply, and a step of SASL, whose tickets are the largest.
const maxReply = 128 << 10

// caller is the sending end of one connection to a thrift source.
type caller struct {
	conn           io.ReadWriter
	compact        bool
	serial         int32
	request, reply []byte
}

// NewCompactCaller returns the sending end of a connection in the compact protocol.
func NewCompactCaller(conn io.ReadWriter) rpcclient.Caller { return &caller{conn: conn, compact: true} }

// NewBinaryCaller returns the sending end of a connection in the binary protocol.
func NewBinaryCaller(conn io.ReadWriter) rpcclient.Caller { return &caller{conn: conn} }

func (c *caller) Call(request rpcclient.Request) (err error) {
	events, single := request.Events, request.Single
	c.serial++
	w := writer{beginFrame(c.request), c.compact}
	if single {
		w.header(Header{[]byte("append"), Call, c.serial})
		w.field(FirstArgumentField, Struct)
	} else {
		w.header(Header{[]byte("appendBatch"), Call, c.serial})
		w.field(FirstArgumentField, List)
		w.structs(len(events))
	}
	for i := range events {
		w.event(&events[i])
	}
	w.stop()
	c.request = rpcclient.Reusable(w.p)
	if _, err := c.conn.Write(endFrame(w.p)); err != nil {
		return err
	}
	c.reply, err = readSized(c.conn, c.reply)
	if err != nil {
		return err
	}
	return c.result(&Reader{Rest: c.reply})
}

func (w *writer) event(e *event.Event) {
	w.field(EventHeadersField, Map)
	w.pairs(len(e.Headers))
	for _, h := range e.Headers {
		w.string(h.Name)
		w.bytes(h.Value)
	}
	w.field(EventBodyField, String)
	w.bytes(e.Body)
	w.stop()
}

func (c *caller) result(r *Reader) error {
	h := r.Header()
	result := errors.New("the reply has no result")
	var f Field
	for r.Next(&f) {
		switch {
		case h.Kind == Exception && f == Field{ExceptionTextField, String}:
			result = fmt.Errorf("the server reports an error: %.500q", r.Bytes())
		case h.Kind == Reply && f == Field{ResultField, I32}:
			status := r.Int(I32)
			result = nil
			if status != statusOK {
				result = rpcclient.ErrRefused
			}
		default:
			r.Skip(f.Type)
		}
	}
	if r.Err == nil && h.Serial != c.serial {
		return errors.New("the reply is not to this request")
	}
	return cmp.Or(r.Err, result)
}

// readSized reads a length and that many bytes, into buffer's memory.
func readSized(r io.Reader, buffer []byte) ([]byte, error) {
	buffer = slices.Grow(buffer[:0], 4)[:4]
	if _, err := io.ReadFull(r, buffer); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(buffer)
	if size > maxReply {
		return nil, fmt.Errorf("%w: the other end claims a message of %d bytes; it may differ in TLS or Kerberos", ErrMalformed, size)
	}
	buffer = slices.Grow(buffer[:0], int(size))[:size]
	_, err := io.ReadFull(r, buffer)
	return buffer, err
}
