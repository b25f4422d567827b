package jvm

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/flumec/flumec/runtime/event"
)

// sameHeaders stands in place of a count of headers: they are those of the event before.
const sameHeaders = -1

var errMalformed = errors.New("a message from the JVM is malformed")

// Writer builds a message.
type Writer struct{ data []byte }

// Int appends a number.
func (w *Writer) Int(n int) { w.data = binary.BigEndian.AppendUint32(w.data, uint32(n)) }

// Long appends a number of 64 bits.
func (w *Writer) Long(n int64) { w.data = binary.BigEndian.AppendUint64(w.data, uint64(n)) }

// Bool appends 1 or 0.
func (w *Writer) Bool(b bool) {
	if b {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Bytes appends bytes.
func (w *Writer) Bytes(p []byte) {
	w.Int(len(p))
	w.data = append(w.data, p...)
}

// Text appends a string.
func (w *Writer) Text(s string) {
	w.Int(len(s))
	w.data = append(w.data, s...)
}

// Texts appends a list of strings.
func (w *Writer) Texts(list []string) {
	w.Int(len(list))
	for _, s := range list {
		w.Text(s)
	}
}

// Map appends pairs of strings.
func (w *Writer) Map(pairs map[string]string) {
	w.Int(len(pairs))
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		w.Text(key)
		w.Text(pairs[key])
	}
}

// Class appends what the JVM needs to make and configure a class.
func (w *Writer) Class(c Class) {
	w.Text(c.Type)
	w.Text(c.Name)
	w.Map(c.Context)
}

// Events appends a list of events.
func (w *Writer) Events(events []event.Event) {
	w.Int(len(events))
	for i := range events {
		e := &events[i]
		if i > 0 && len(e.Headers) > 0 && event.SameHeaders(e.Headers, events[i-1].Headers) {
			w.Int(sameHeaders)
		} else {
			w.Int(len(e.Headers))
			for _, h := range e.Headers {
				w.Text(h.Name)
				w.Bytes(h.Value)
			}
		}
		w.Bytes(e.Body)
	}
}

// Reader takes a message apart. Past its end it gives zeros, and Err then fails.
type Reader struct {
	data      []byte
	malformed bool
	names     event.Names
}

// Err returns an error if more was read than there is.
func (r *Reader) Err() error {
	if r.malformed {
		return errMalformed
	}
	return nil
}

func (r *Reader) next(n int) []byte {
	if n < 0 || n > len(r.data) {
		r.malformed = true
		r.data = nil
		return nil
	}
	p := r.data[:n:n]
	r.data = r.data[n:]
	return p
}

// Int reads a number.
func (r *Reader) Int() int {
	p := r.next(4)
	if p == nil {
		return 0
	}
	return int(int32(binary.BigEndian.Uint32(p)))
}

// Count reads the length of a list, each of whose items takes at least a number.
func (r *Reader) Count() int {
	n := r.Int()
	if n < 0 || n > len(r.data)/4 {
		r.next(-1)
		return 0
	}
	return n
}

// Long reads a number of 64 bits.
func (r *Reader) Long() int64 {
	p := r.next(8)
	if p == nil {
		return 0
	}
	return int64(binary.BigEndian.Uint64(p))
}

// Bool reads 1 or 0.
func (r *Reader) Bool() bool { return r.Int() != 0 }

// Bytes returns a part of the message.
func (r *Reader) Bytes() []byte { return r.next(r.Int()) }

// Text reads a string.
func (r *Reader) Text() string { return string(r.Bytes()) }

// Event reads an event. The message must have been received into b.
func (r *Reader) Event(b *event.Batch) event.Event {
	count := r.Count()
	headers := b.NewHeaders(count)
	for range count {
		name := r.names.Intern(r.Bytes())
		headers = append(headers, event.Header{Name: name, Value: r.Bytes()})
	}
	return event.Event{Headers: headers, Body: r.Bytes()}
}

// Events adds a list of events to b, into which the message must have been received.
func (r *Reader) Events(b *event.Batch) {
	for range r.Count() {
		e := r.Event(b)
		b.Add(e.Headers, e.Body)
	}
}
