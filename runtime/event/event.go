// Package event holds the data that moves through an agent.
//
// Events travel in batches, and their bytes are slices of the batch's buffers.
// An event is immutable once it is in a channel, so several channels share it.
package event

import (
	"strings"
)

// Header is one name and value. A name occurs at most once in an event.
type Header struct {
	Name  string
	Value []byte
}

// Event is a body and its headers. Events may share a Headers slice.
type Event struct {
	Headers []Header
	Body    []byte
}

// Header returns the value of the named header, and whether there is one.
func (e *Event) Header(name string) ([]byte, bool) {
	for i := range e.Headers {
		if e.Headers[i].Name == name {
			return e.Headers[i].Value, true
		}
	}
	return nil, false
}

// Has reports whether the event has the named header, even an empty one.
func (e *Event) Has(name string) bool {
	_, ok := e.Header(name)
	return ok
}

// Value returns the value of the named header, which is empty if there is none.
func (e *Event) Value(name string) []byte {
	value, _ := e.Header(name)
	return value
}

// AppendHeaders appends the headers as Java prints a map: {a=1, b=2}.
func (e *Event) AppendHeaders(dst []byte) []byte {
	dst = append(dst, '{')
	for i, h := range e.Headers {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(dst, h.Name...)
		dst = append(dst, '=')
		dst = append(dst, h.Value...)
	}
	return append(dst, '}')
}

// String returns the headers, a space and the body.
func (e Event) String() string {
	var b strings.Builder
	b.Write(e.AppendHeaders(nil))
	b.WriteByte(' ')
	b.Write(e.Body)
	return b.String()
}

// Set returns headers with name set to value. It changes headers in place.
func Set(headers []Header, name string, value []byte) []Header {
	for i := range headers {
		if headers[i].Name == name {
			headers[i].Value = value
			return headers
		}
	}
	// A whole Header would be copied through the stack, which stalls the processor.
	headers = append(headers, Header{})
	added := &headers[len(headers)-1]
	added.Name, added.Value = name, value
	return headers
}

// SameHeaders reports whether a and b are one slice, which is how the events of
// a batch usually share their headers. Encoders use it to skip repeated work.
func SameHeaders(a, b []Header) bool {
	return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0])
}
