package event

import (
	"slices"
	"strconv"
	"time"
)

// Draft is an event on its way through a source's interceptors.
//
// Its Headers slice and the bytes of its Body may be shared with other events.
// Change headers through the methods, and give it a new Body rather than
// writing into the old one. Bytes given to a draft must be part of the event,
// come from Copy, or never change.
type Draft struct {
	Event
	// Parsed is what an interceptor made of a body, for a later one that would do
	// the same work. That one must check that the body is still the same.
	Parsed any
	// Steps and Unusual are the agent's. Steps counts the interceptors that have answered.
	// Unusual is set if their answers need a closer look: after a fault, or for a tap.
	Steps   int
	Unusual bool

	batch    *Batch
	private  bool     // Headers is the end of batch.headers, and ours to change
	previous []Header // of the last event that was finished
	millis   []byte
	fault    error
	rejected bool
}

// NewDraft returns a draft for events of b. Load gives it each in turn.
func NewDraft(b *Batch) Draft { return Draft{batch: b} }

// Load makes e the event being drafted.
func (d *Draft) Load(e *Event) {
	d.Event, d.Parsed, d.private, d.fault, d.rejected = *e, nil, false, nil, false
	d.Steps, d.Unusual = 0, false
}

// Finish sets e to the event as drafted. If its headers came out just as the
// previous event's did, the two share them.
func (d *Draft) Finish(e *Event) {
	if d.private {
		if identical(d.Headers, d.previous) {
			d.Discard()
			d.Headers = d.previous
		}
		d.previous, d.private = d.Headers, false
	}
	e.Headers, e.Body = d.Headers, d.Body
}

// Discard gives back the memory of an event that will not be finished.
func (d *Draft) Discard() {
	if d.private {
		d.batch.headers = d.batch.headers[:len(d.batch.headers)-len(d.Headers)]
		d.private = false
	}
}

// identical compares values by address, which is quick and finds the case that
// matters: constants, and the time that Millis returns.
func identical(a, b []Header) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		v, w := a[i].Value, b[i].Value
		if len(v) != len(w) || len(v) > 0 && &v[0] != &w[0] || a[i].Name != b[i].Name {
			return false
		}
	}
	return true
}

// SetHeader adds a header or replaces its value.
func (d *Draft) SetHeader(name string, value []byte) {
	b := d.batch
	if !d.private || len(b.headers) == cap(b.headers) {
		d.detach()
	}
	headers := d.Headers
	for i := range headers {
		// The first byte settles most names of one length without a call.
		if h := &headers[i]; len(h.Name) == len(name) && (name == "" || h.Name[0] == name[0]) && h.Name == name {
			h.Value = value
			return
		}
	}
	end := len(b.headers) + 1
	b.headers = b.headers[:end]
	added := &b.headers[end-1]
	added.Name, added.Value = name, value
	d.Headers = b.headers[end-len(headers)-1 : end : end]
}

// ResetHeaders replaces all headers with n new ones, which the caller must fill
// in with different names. It is quicker than n calls of SetHeader.
func (d *Draft) ResetHeaders(n int) []Header {
	d.Discard()
	d.batch.growHeaders(n + 1) // so that one more needs no copy
	d.Headers, d.private = d.batch.NewHeaders(n)[:n], true
	return d.Headers
}

// RemoveHeader removes the named header, if there is one.
func (d *Draft) RemoveHeader(name string) {
	i := slices.IndexFunc(d.Headers, func(h Header) bool { return h.Name == name })
	if i < 0 {
		return
	}
	if !d.private {
		d.detach()
	}
	d.Headers = slices.Clip(slices.Delete(d.Headers, i, i+1))
	d.batch.headers = d.batch.headers[:len(d.batch.headers)-1]
}

// detach copies the headers to the end of the batch's, with room for one more.
func (d *Draft) detach() {
	d.batch.growHeaders(len(d.Headers) + 1)
	d.Headers = append(d.batch.NewHeaders(len(d.Headers)), d.Headers...)
	d.private = true
}

// Copy returns a copy of p that lasts as long as the event.
func (d *Draft) Copy(p []byte) []byte { return d.batch.Copy(p) }

// Millis returns the time in decimal milliseconds since the epoch. The clock is
// read once for the events of a transaction.
func (d *Draft) Millis() []byte {
	if d.millis == nil {
		var digits [20]byte
		d.millis = d.Copy(strconv.AppendInt(digits[:0], time.Now().UnixMilli(), 10))
	}
	return d.millis
}

// Fault reports that an interceptor could not do its work on this event. The
// agent counts and logs that; the interceptor still decides whether it goes on.
func (d *Draft) Fault(err error) { d.fault, d.Unusual = err, true }

// Reject reports that the event must not go on as it is. The agent sets it aside
// with the reason, as the source gave it. Reject returns false, for Intercept to
// return.
func (d *Draft) Reject(reason error) (keep bool) {
	d.fault, d.rejected, d.Unusual = reason, true, true
	return false
}

// Err returns what Fault or Reject was last given for this event.
func (d *Draft) Err() error { return d.fault }

// Rejected reports whether Reject was called for this event.
func (d *Draft) Rejected() bool { return d.rejected }
