package intake

import (
	"errors"
	"fmt"
	"io"

	"github.com/flumec/flumec/runtime/event"
)

const (
	// MaxMessage is the most bytes in a request, after decompression.
	MaxMessage = 128 << 20
	// maxHeld bounds the memory of all the requests that one source is reading.
	// Those up to smallMessage are read regardless, so that senders who never
	// finish cannot shut the others out.
	maxHeld      = 256 << 20
	smallMessage = 64 << 10
	firstSpace   = 1 << 10
)

// Errors from reading a message.
var (
	ErrTooLong = fmt.Errorf("the request exceeds the limit of %d MiB", MaxMessage>>20)
	ErrBusy    = fmt.Errorf("unfinished requests already hold the limit of %d MiB", maxHeld>>20)
)

// Message is a request, read into the memory of the batch that will hold its
// events. Memory grows with the bytes that arrive, never with a length that the
// sender merely claims. Release makes it ready for the next request.
type Message struct {
	in    *Intake
	batch *event.Batch
	data  []byte
}

// NewMessage returns an empty message, which holds no memory yet.
func (in *Intake) NewMessage() *Message { return &Message{in: in} }

// Read appends the next n bytes of r, and returns them. Bytes that earlier calls
// returned stay valid.
func (m *Message) Read(r io.Reader, n int64) ([]byte, error) {
	start := len(m.data)
	if n < 0 || n > int64(MaxMessage-start) {
		return nil, ErrTooLong
	}
	end := start + int(n)
	for len(m.data) < end {
		if err := m.fill(r, end); err != nil && len(m.data) < end {
			return nil, err
		}
	}
	return m.data[start:end:end], nil
}

// ReadAll appends all that r has, and fails if that is more than limit bytes.
func (m *Message) ReadAll(r io.Reader, limit int) error {
	for {
		err := m.fill(r, limit+1)
		switch {
		case len(m.data) > limit:
			return ErrTooLong
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
}

// fill reads once, no further than end.
func (m *Message) fill(r io.Reader, end int) error {
	if len(m.data) == cap(m.data) {
		if err := m.grow(); err != nil {
			return err
		}
	}
	n, err := r.Read(m.data[len(m.data):min(end, cap(m.data))])
	m.data = m.data[:len(m.data)+n]
	return err
}

func (m *Message) grow() error {
	size := min(max(2*cap(m.data), firstSpace), MaxMessage+1)
	crowded := m.in.held.Load()+int64(size-cap(m.data)) > maxHeld
	switch {
	case crowded && size > smallMessage:
		return ErrBusy
	case m.batch != nil:
	case crowded:
		m.batch = event.Of() // One from the pool may bring megabytes with it.
	default:
		m.batch = m.in.out.NewBatch()
	}
	space := m.batch.Spare(size)
	m.in.held.Add(int64(cap(space) - cap(m.data)))
	m.data = space[:copy(space, m.data)]
	return nil
}

// Finish ends the reading. It returns the bytes and the batch that they are in,
// which is the message's until Take.
func (m *Message) Finish() ([]byte, *event.Batch) {
	if m.batch == nil {
		m.batch = event.Of()
	}
	return m.batch.Use(len(m.data)), m.batch
}

// Take returns the batch with a reference for the caller. It follows Finish.
func (m *Message) Take() *event.Batch {
	m.batch.Retain()
	return m.batch
}

// Release gives up the memory.
func (m *Message) Release() {
	if m.batch != nil {
		m.in.held.Add(-int64(cap(m.data)))
		m.batch.Release()
		m.batch, m.data = nil, nil
	}
}
