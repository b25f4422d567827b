package intake

import (
	"bytes"
	"fmt"
	"slices"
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
	if u.headers = event.Set(u.headers, u.names.Intern(name), value); len(u.headers) > MaxEventHeaders {
		return errEventHeaders
	}
	return nil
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
	if n := len(b.Events); n > 0 && slices.EqualFunc(b.Events[n-1].Headers, u.headers, sameHeader) {
		b.Add(b.Events[n-1].Headers, body)
	} else {
		b.Add(append(b.NewHeaders(len(u.headers)), u.headers...), body)
	}
	u.Reset()
	return nil
}

func sameHeader(a, b event.Header) bool { return a.Name == b.Name && bytes.Equal(a.Value, b.Value) }
