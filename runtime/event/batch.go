package event

import (
	"sync"
	"sync/atomic"
)

// Sizes in bytes, on a 64-bit machine, for estimates of memory.
const (
	eventSize  = 48
	headerSize = 40
)

// A batch whose buffers grew past maxPooled is left to the garbage collector,
// so that one huge event does not keep its memory for good.
const maxPooled = 16 << 20

// Batch is a list of events and the memory that they point into. That memory is
// reused after the last Release, so nothing may refer to it afterwards. Events
// may also point to memory that never changes, such as a configured header.
//
// One goroutine fills a batch. Retain and Release may be called from any.
type Batch struct {
	Events     []Event
	Provenance Provenance

	bytes     []byte
	headers   []Header
	abandoned int // bytes in outgrown buffers, which earlier events still use
	refs      atomic.Int32
	pool      *Pool

	account *atomic.Int64 // which has charged added to it; or nil
	charged int64
}

// Pool recycles batches. The zero value is ready. Buffers grow to what the
// pool's user needs, so users with different habits should not share one.
type Pool struct {
	free sync.Pool
}

// Get returns an empty batch with one reference.
func (p *Pool) Get() *Batch {
	b, _ := p.free.Get().(*Batch)
	if b == nil {
		b = &Batch{pool: p}
	}
	b.refs.Store(1)
	return b
}

// Of returns a batch of the given events, with one reference and no pool.
func Of(events ...Event) *Batch {
	b := &Batch{Events: events}
	b.refs.Store(1)
	return b
}

// Clone returns a batch with copies of events, in as little memory as they need.
func Clone(events []Event) *Batch {
	bytes, headers := measure(events)
	b := Of(make([]Event, 0, len(events))...)
	b.bytes = make([]byte, 0, bytes)
	b.headers = make([]Header, 0, headers)
	b.AddCopies(events)
	return b
}

// Retain adds a reference.
func (b *Batch) Retain() { b.refs.Add(1) }

// Release drops a reference.
func (b *Batch) Release() {
	refs := b.refs.Add(-1)
	if refs < 0 {
		panic("event: batch released twice")
	}
	if refs > 0 {
		return
	}
	b.Charge(nil, 0)
	if b.pool != nil && b.Footprint() <= maxPooled {
		b.Events = b.Events[:0]
		b.Provenance = Provenance{}
		b.bytes = b.bytes[:0]
		b.headers = b.headers[:0]
		b.abandoned = 0
		b.pool.free.Put(b)
	}
}

// Charge keeps an amount added to an account until the batch's last Release, in
// place of any earlier charge. The account may be nil. An agent uses this to bound
// the memory that waiting events keep alive.
func (b *Batch) Charge(account *atomic.Int64, amount int64) {
	if b.account != nil {
		b.account.Add(-b.charged)
	}
	if account != nil {
		account.Add(amount)
	}
	b.account = account
	b.charged = amount
}

// Add appends an event. It does not copy: see Copy and NewHeaders.
func (b *Batch) Add(headers []Header, body []byte) {
	// A whole Event would be copied through the stack, which stalls the processor.
	b.Events = append(b.Events, Event{})
	e := &b.Events[len(b.Events)-1]
	e.Headers, e.Body = headers, body
}

// AddCopies appends copies of events. Neighbours that share headers still do.
func (b *Batch) AddCopies(events []Event) {
	var from, to []Header
	for i := range events {
		e := &events[i]
		if !SameHeaders(e.Headers, from) {
			from, to = e.Headers, b.NewHeaders(len(e.Headers))
			for _, h := range from {
				to = append(to, Header{h.Name, b.Copy(h.Value)})
			}
		}
		b.Add(to, b.Copy(e.Body))
	}
}

// Spare returns the batch's unused bytes, at least n of them, to be read or
// appended into. They stay unused until Use claims them.
func (b *Batch) Spare(n int) []byte {
	if cap(b.bytes)-len(b.bytes) < n {
		if len(b.bytes) > 0 {
			b.abandoned += cap(b.bytes)
		}
		b.bytes = make([]byte, 0, max(n, min(2*cap(b.bytes), maxPooled/4), 128))
	}
	return b.bytes[len(b.bytes):cap(b.bytes)]
}

// Use claims and returns the first n bytes of what Spare last returned.
func (b *Batch) Use(n int) []byte {
	start := len(b.bytes)
	b.bytes = b.bytes[:start+n]
	return b.bytes[start : start+n : start+n]
}

// Copy returns a copy of p in the batch's memory.
func (b *Batch) Copy(p []byte) []byte {
	return b.Use(copy(b.Spare(len(p)), p))
}

// NewHeaders returns an empty slice in the batch's memory with room for n headers.
func (b *Batch) NewHeaders(n int) []Header {
	b.growHeaders(n)
	start := len(b.headers)
	b.headers = b.headers[:start+n]
	return b.headers[start : start : start+n]
}

func (b *Batch) growHeaders(n int) {
	if cap(b.headers)-len(b.headers) < n {
		b.abandoned += cap(b.headers) * headerSize
		b.headers = make([]Header, 0, max(n, 2*cap(b.headers)))
	}
}

// Footprint returns the bytes of memory that the batch keeps alive.
func (b *Batch) Footprint() int {
	return cap(b.bytes) + cap(b.headers)*headerSize + cap(b.Events)*eventSize + b.abandoned
}

// Size returns about how many bytes of memory a clone of events would take.
func Size(events []Event) int {
	bytes, headers := measure(events)
	return bytes + headers*headerSize + len(events)*eventSize
}

func measure(events []Event) (bytes, headers int) {
	var last []Header
	for i := range events {
		e := &events[i]
		bytes += len(e.Body)
		if !SameHeaders(e.Headers, last) {
			last = e.Headers
			headers += len(last)
			for j := range last {
				bytes += len(last[j].Value)
			}
		}
	}
	return bytes, headers
}
