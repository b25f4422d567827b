package intake

import (
	"bytes"
	"fmt"
	"sync"

	"github.com/flumec/flumec/runtime/event"
)

// Limits on what one request decodes to. Two bytes on the wire can make an
// event or a header, which takes twenty times that in memory.
const (
	MaxEvents       = 1_000_000
	MaxEventHeaders = 1_000
	MaxHeaders      = 2_000_000
)

var (
	errEvents       = fmt.Errorf("the request has more than %d events", MaxEvents)
	errEventHeaders = fmt.Errorf("an event has more than %d headers", MaxEventHeaders)
	errHeaders      = fmt.Errorf("the request has more than %d headers", MaxHeaders)
)

// Tally holds a request to the limits. The zero value is ready.
type Tally struct{ events, headers int }

// Count counts an event that has so many headers.
func (t *Tally) Count(headers int) error {
	t.events++
	switch t.headers += headers; {
	case t.events > MaxEvents:
		return errEvents
	case headers > MaxEventHeaders:
		return errEventHeaders
	case t.headers > MaxHeaders:
		return errHeaders
	}
	return nil
}

// Builder makes the events of one request, within the limits. It copies no
// value and no body, so those must last as long as the batch.
type Builder struct {
	names   event.Names
	headers []event.Header
	tally   Tally
}

var builders = sync.Pool{New: func() any { return new(Builder) }}

// NewBuilder returns a builder. Release it after the request.
func NewBuilder() *Builder { return builders.Get().(*Builder) }

// Release ends the use of the builder.
func (u *Builder) Release() {
	clear(u.headers[:cap(u.headers)])
	u.headers, u.tally = u.headers[:0], Tally{}
	builders.Put(u)
}

// Set sets a header of the next event.
func (u *Builder) Set(name, value []byte) error {
	u.headers = event.Set(u.headers, u.intern(name), value)
	if len(u.headers) > MaxEventHeaders {
		return errEventHeaders
	}
	return nil
}

// intern returns name as a string. Events mostly have the same names in the same
// order, so it first tries the one that an earlier event left in the next place.
func (u *Builder) intern(name []byte) string {
	left := u.headers[len(u.headers):cap(u.headers)]
	if len(left) > 0 && left[0].Name == string(name) {
		return left[0].Name
	}
	return u.names.Intern(name)
}

// Len returns how many headers the next event has.
func (u *Builder) Len() int { return len(u.headers) }

// Reset forgets the headers of the next event.
func (u *Builder) Reset() { u.headers = u.headers[:0] }

// Add adds the event to b. Neighbours with equal headers share them.
func (u *Builder) Add(b *event.Batch, body []byte) error {
	if err := u.tally.Count(len(u.headers)); err != nil {
		return err
	}
	if n := len(b.Events); n > 0 && equalHeaders(b.Events[n-1].Headers, u.headers) {
		b.Add(b.Events[n-1].Headers, body)
	} else {
		b.Add(append(b.NewHeaders(len(u.headers)), u.headers...), body)
	}
	u.Reset()
	return nil
}

// equalHeaders compares in place. slices.EqualFunc would copy each header.
func equalHeaders(a, b []event.Header) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !bytes.Equal(a[i].Value, b[i].Value) || a[i].Name != b[i].Name {
			return false
		}
	}
	return true
}
