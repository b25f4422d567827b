package intake

import (
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// firstLineBuffer is what an idle connection holds.
	firstLineBuffer = 1 << 10
	// freeLineBuffer is what a connection may hold whatever the others do, so that
	// lines of ordinary length never wait.
	freeLineBuffer = 8 << 10
	// maxLineMemory bounds the larger buffers of one source.
	maxLineMemory = 64 << 20
	// turnTime is how long a connection may keep the others waiting for memory.
	turnTime = 10 * time.Second
)

// ErrStalled says that a sender has not finished a long line while others waited
// for its memory. The caller must empty the buffer.
var ErrStalled = errors.New("a long line was not finished in time, and other connections need its memory")

// LineMemory bounds what the connections of one source hold of unfinished lines.
//
// A connection that needs more than is left waits, which pauses its sender. If all
// did that, none would ever finish its line. So one at a time has the turn, and may
// go past the limit.
type LineMemory struct {
	limit    int64
	turnTime time.Duration
	held     atomic.Int64
	waiting  atomic.Int64

	mu        sync.Mutex
	freed     sync.Cond
	turnTaken bool
}

// NewLineMemory returns the memory of one source.
func NewLineMemory() *LineMemory {
	m := &LineMemory{limit: maxLineMemory, turnTime: turnTime}
	m.freed.L = &m.mu
	return m
}

// IsFull reports whether a long line would have to wait.
func (m *LineMemory) IsFull() bool { return m.held.Load() >= m.limit }

// LineBuffer is what one connection has read and not yet made events of.
type LineBuffer struct {
	Bytes []byte

	memory   *LineMemory
	turnEnds time.Time // zero unless it has the turn
}

// NewBuffer returns an empty buffer. Release it when the connection ends.
func (m *LineMemory) NewBuffer() *LineBuffer {
	return &LineBuffer{Bytes: make([]byte, 0, firstLineBuffer), memory: m}
}

// Read appends one read of conn, and returns the new bytes. It may first wait for
// memory. The deadline, which may be zero, is for the read alone.
func (b *LineBuffer) Read(conn net.Conn, deadline time.Time) ([]byte, error) {
	if b.IsFull() {
		b.grow()
	}
	start := len(b.Bytes)
	space := b.Bytes[start:cap(b.Bytes)]
	if b.hasTurn() {
		// So little can follow the end of the line that Shrink will end the turn.
		space = space[:min(len(space), freeLineBuffer/2)]
	}
	n, err := b.read(conn, space, deadline)
	b.Bytes = b.Bytes[:start+n]
	return b.Bytes[start:], err
}

func (b *LineBuffer) read(conn net.Conn, space []byte, deadline time.Time) (int, error) {
	for b.hasTurn() && (deadline.IsZero() || b.turnEnds.Before(deadline)) {
		_ = conn.SetReadDeadline(b.turnEnds)
		n, err := conn.Read(space)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		if b.memory.waiting.Load() > 0 {
			return n, ErrStalled
		}
		b.turnEnds = time.Now().Add(b.memory.turnTime)
	}
	_ = conn.SetReadDeadline(deadline)
	return conn.Read(space)
}

// IsFull reports whether the last read filled the buffer.
func (b *LineBuffer) IsFull() bool { return len(b.Bytes) == cap(b.Bytes) }

// Keep replaces the contents with rest, which may be a part of them. It never
// waits, so a caller whose rest comes from elsewhere first asks LineMemory.IsFull.
func (b *LineBuffer) Keep(rest []byte) {
	if len(rest) == len(b.Bytes) && len(rest) > 0 && &rest[0] == &b.Bytes[0] {
		return
	}
	if len(rest) > cap(b.Bytes) {
		b.Bytes = b.Bytes[:0]
		b.resize(len(rest) + firstLineBuffer)
	}
	b.Bytes = append(b.Bytes[:0], rest...)
}

// Widen doubles the buffer, for the sake of larger reads, if memory is to spare.
func (b *LineBuffer) Widen() {
	if 2*cap(b.Bytes) <= freeLineBuffer || b.memory.held.Load() < b.memory.limit/2 {
		b.resize(2 * cap(b.Bytes))
	}
}

// Shrink gives back the memory of lines that have ended, but for up to spare bytes.
// Call it after their put, so that lines which wait for a channel count too.
func (b *LineBuffer) Shrink(spare int) {
	needed := max(2*len(b.Bytes), firstLineBuffer)
	switch {
	case b.hasTurn() && needed <= freeLineBuffer:
		b.resize(needed)
		b.endTurn()
	case cap(b.Bytes) > max(2*needed, spare):
		b.resize(needed)
	}
}

// Release gives back all the memory.
func (b *LineBuffer) Release() {
	b.Bytes = b.Bytes[:0]
	b.resize(0)
	if b.hasTurn() {
		b.endTurn()
	}
}

func (b *LineBuffer) hasTurn() bool { return !b.turnEnds.IsZero() }

func (b *LineBuffer) endTurn() {
	b.turnEnds = time.Time{}
	b.memory.mu.Lock()
	defer b.memory.mu.Unlock()
	b.memory.turnTaken = false
	b.memory.freed.Broadcast()
}

// grow doubles the buffer, once there is room for that or it has the turn.
func (b *LineBuffer) grow() {
	m := b.memory
	size := 2 * cap(b.Bytes)
	extra := charge(size) - charge(cap(b.Bytes))
	if extra > 0 {
		m.mu.Lock()
		for !b.hasTurn() && m.held.Load()+extra > m.limit {
			b.awaitTurn()
		}
		m.held.Add(extra)
		m.mu.Unlock()
	}
	b.Bytes = append(make([]byte, 0, size), b.Bytes...)
}

// awaitTurn takes the turn if it is free, or else waits for a change. It needs the lock.
func (b *LineBuffer) awaitTurn() {
	m := b.memory
	if !m.turnTaken {
		m.turnTaken = true
		b.turnEnds = time.Now().Add(m.turnTime)
		return
	}
	m.waiting.Add(1)
	m.freed.Wait()
	m.waiting.Add(-1)
}

// resize moves the contents to a buffer of another size, with no wait.
func (b *LineBuffer) resize(size int) {
	m := b.memory
	extra := charge(size) - charge(cap(b.Bytes))
	b.Bytes = append(make([]byte, 0, size), b.Bytes...)
	if extra == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.held.Add(extra)
	if extra < 0 {
		m.freed.Broadcast()
	}
}

// charge returns how much of a buffer counts against the limit.
func charge(size int) int64 { return int64(max(size-freeLineBuffer, 0)) }
