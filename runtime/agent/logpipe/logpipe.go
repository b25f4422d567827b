// Package logpipe carries a log to a reader that may stall, such as a pipe to a
// log driver or a pager, without stalling those who log.
package logpipe

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// maxQueued bounds the bytes that wait for the reader.
	maxQueued = 1 << 20
	// pieceSize is the most that one write carries, so that a slow reader shows progress.
	pieceSize = 4 << 10
	// stallTime is how long a write may take before the reader counts as stalled.
	stallTime = 250 * time.Millisecond
)

// ErrStalled says that the reader takes nothing.
var ErrStalled = errors.New("the log's reader has stalled")

// Process is the pipe of this process's log, if it has one.
var Process atomic.Pointer[Pipe]

// Pipe is an io.Writer of whole lines. While its reader keeps up or is only slow it
// loses nothing. Once the reader has stalled and the queue is full, it drops lines.
type Pipe struct {
	out       io.Writer
	recovered func(dropped int)

	mu       sync.Mutex
	queued   []byte
	writing  bool          // A goroutine is emptying the queue.
	lastMove time.Time     // when it began, or last finished a write
	moved    chan struct{} // is closed at its next step; or nil
	dropped  int           // lines, in all
	reported int           // of those
}

// New returns a pipe to out. It calls recovered when the reader has caught up
// after lines were dropped.
func New(out io.Writer, recovered func(dropped int)) *Pipe {
	return &Pipe{out: out, recovered: recovered}
}

// Write queues a line, and never fails.
func (p *Pipe) Write(line []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.queued) >= maxQueued {
		if p.awaitMove(context.Background(), stallTime) != nil {
			p.dropped++
			return len(line), nil
		}
	}
	p.queued = append(p.queued, line...)
	if !p.writing {
		p.writing = true
		p.lastMove = time.Now()
		go p.empty()
	}
	return len(line), nil
}

// Dropped returns how many lines have been dropped.
func (p *Pipe) Dropped() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dropped
}

// Flush waits until the reader has taken all. It fails if ctx ends first, or if the
// reader has taken nothing for as long as limit.
func (p *Pipe) Flush(ctx context.Context, limit time.Duration) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.writing {
		if err := p.awaitMove(ctx, limit); err != nil {
			return err
		}
	}
	return nil
}

// awaitMove waits for the next step of the goroutine, and lets go of the mutex meanwhile.
func (p *Pipe) awaitMove(ctx context.Context, limit time.Duration) error {
	left := limit - time.Since(p.lastMove)
	if left <= 0 {
		return ErrStalled
	}
	if p.moved == nil {
		p.moved = make(chan struct{})
	}
	moved := p.moved
	p.mu.Unlock()
	defer p.mu.Lock()
	select {
	case <-moved:
		return nil
	case <-time.After(left):
		return ErrStalled
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Pipe) empty() {
	p.mu.Lock()
	for len(p.queued) > 0 {
		piece := p.queued[:pieceLength(p.queued)]
		p.mu.Unlock()
		_, _ = p.out.Write(piece) // There is nowhere to report that the log has failed.
		p.mu.Lock()
		p.queued = p.queued[len(piece):]
		p.noteMove()
	}
	p.queued = nil
	p.writing = false
	dropped := p.dropped - p.reported
	p.reported = p.dropped
	p.mu.Unlock()

	if dropped > 0 {
		p.recovered(dropped)
	}
}

// pieceLength ends a piece with a line, so that the lines of processes which share
// a pipe do not mix.
func pieceLength(queued []byte) int {
	if len(queued) <= pieceSize {
		return len(queued)
	}
	if end := bytes.LastIndexByte(queued[:pieceSize], '\n'); end >= 0 {
		return end + 1
	}
	return pieceSize
}

func (p *Pipe) noteMove() {
	p.lastMove = time.Now()
	if p.moved != nil {
		close(p.moved)
		p.moved = nil
	}
}
