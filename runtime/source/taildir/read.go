package taildir

import (
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"log/slog"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

const (
	// pieceSize is how much is read and put at once.
	pieceSize = 512 << 10
	// turnTime is how long one file may keep the others waiting.
	turnTime = time.Second
	// strayPoll is how often a file is looked at while no watch covers it.
	strayPoll = 200 * time.Millisecond
	// strayWait is the least time that a renamed file is given for late writes.
	strayWait = 5 * time.Second
	// deletedWait is the same for a deleted file, whose space we are holding.
	deletedWait = time.Second
	// minPadding is more NULs than any encoding of text begins with.
	minPadding = 4
)

// errChanged says that a file was cut during its turn.
var errChanged = errors.New("the file changed")

// putError is a failure of the output, as opposed to one of a file.
type putError struct{ error }

func (t *tailer) keepReading(ctx context.Context) error {
	for ctx.Err() == nil {
		busy, err := t.serveNext(ctx)
		if err != nil {
			return err
		}
		if !busy {
			select {
			case <-t.work:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// serveNext gives the first file in the queue its turn, if there is one.
func (t *tailer) serveNext(ctx context.Context) (bool, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.queue) == 0 {
		return false, nil
	}
	f := t.queue[0]
	t.queue[0], t.queue = nil, t.queue[1:]
	f.queued, f.retry = false, false

	err := t.turn(ctx, f)
	if err == nil || ctx.Err() != nil {
		return true, ctx.Err()
	}
	if put, ok := errors.AsType[putError](err); ok {
		t.enqueue(f)
		return true, put.error
	}
	f.retry = true
	if errors.Is(err, errChanged) || errors.Is(err, io.EOF) {
		t.enqueueAfter(f, strayPoll)
		return true, nil
	}
	t.failures.Add(1)
	t.env.Warn("cannot read a file, will retry", slog.String("file", f.path), component.Err(err))
	if !f.stray {
		t.release(f) // A stale descriptor, as on NFS, never recovers.
	} else if time.Since(f.grew) > max(t.config.IdleTimeout, strayWait) {
		t.giveUp(f)
	}
	return true, nil
}

// turn reads a file up to the size that it has now, or until its time is up.
func (t *tailer) turn(ctx context.Context, f *file) error {
	if ready, err := t.inspect(f); !ready {
		return err
	}
	began := time.Now()
	if f.size != f.lastSize || f.grew.IsZero() {
		f.lastSize, f.grew = f.size, began
	}
	quiet := began.Sub(f.grew)
	if t.awaitsCut(f, quiet) {
		t.enqueueAfter(f, strayPoll)
		return nil
	}

	size, wasRotated, idle, flush := f.size, f.rotated, t.idleTime(f), flushNothing
	if quiet >= idle {
		flush, f.seen = flushAll, f.read.offset
	} else if t.cutter.joins() && quiet >= t.cutter.Timeout {
		flush, f.seen = flushRecord, f.read.offset
	}
	for lines := int64(0); f.seen < size; {
		limit := t.maxLines - lines
		if f.rotated {
			limit = maxEvents
		}
		// The scanner may have closed the file while the last piece was put.
		if ctx.Err() != nil || f.handle == nil || !f.rotated && (limit <= 0 || time.Since(began) > turnTime) {
			t.enqueue(f)
			return ctx.Err()
		}
		n, err := t.readPiece(ctx, f, size, flush, int(min(limit, maxEvents)))
		if err != nil {
			return err
		}
		lines += int64(n)
	}
	if wasRotated && !f.queued {
		f.rotated = false
	}

	switch wait := idle - quiet; {
	case f.queued:
	case wait <= 0 && f.stray:
		t.giveUp(f)
	case wait <= 0:
		t.release(f)
		f.stopTimer()
	default:
		if f.stray {
			wait = min(wait, strayPoll)
		}
		if t.cutter.joins() && flush == flushNothing && f.read.offset < size {
			wait = min(wait, t.cutter.Timeout-quiet)
		}
		t.enqueueAfter(f, wait)
	}
	return nil
}

// idleTime returns how long a file must not grow to be taken for finished.
func (t *tailer) idleTime(f *file) time.Duration {
	switch {
	case f.stray && f.deleted:
		return deletedWait
	case f.stray:
		return max(t.config.IdleTimeout, strayWait)
	}
	return t.config.IdleTimeout
}

// readPiece puts up to limit events from the next piece of a file of the given
// size, and returns how many. An unfinished line is not kept but read again, so
// that a file costs no memory between turns.
func (t *tailer) readPiece(ctx context.Context, f *file, size int64, flush flush, limit int) (int, error) {
	start := f.read
	overlap := start.overlap()
	from := start.offset - int64(overlap)
	end := min(size, from+min(pieceSize, window*int64(1+limit)))
	unfinished := f.seen - start.offset
	if unfinished > (end-start.offset)/2 {
		end = min(size, f.seen+pieceSize)
	}
	if end < size {
		flush = flushNothing
	}
	if unfinished >= pieceSize/2 && flush == flushNothing && end-start.offset <= int64(t.cutter.max) {
		// Find the end of a long line before reading all of it once more.
		more, err := t.peek(f.handle, f.seen, int(end-f.seen))
		if err != nil {
			return 0, err
		}
		if bytes.IndexByte(more, '\n') < 0 {
			f.seen = end
			return 0, nil
		}
	}

	b := t.out.NewBatch()
	defer b.Release()
	b.Spare(int(end - from))
	data := b.Use(int(end - from))
	if _, err := f.handle.ReadAt(data, from); err != nil {
		return 0, err
	}
	// The same read shows whether the file has been cut and has grown back.
	if crc32.ChecksumIEEE(data[:overlap]) != start.tail {
		return 0, errChanged
	}
	if n := leadingNULs(data); n > overlap && n >= minPadding {
		t.padding.Add(int64(n - overlap))
		t.advance(f, start.after(data, n-overlap))
		return 0, nil
	}

	ends := t.cutter.cut(b, f.headers, data[overlap:], flush, limit)
	if len(ends) == 0 {
		f.seen = end
		return 0, nil
	}
	if t.config.ByteOffsetHeader {
		addOffsets(b, start.offset, ends)
	}
	receipt, err := t.put(ctx, b, len(data))
	if receipt.Events > 0 {
		t.lastMark = receipt.Mark
		t.advance(f, start.after(data, ends[receipt.Events-1]))
	}
	if f.seen = f.read.offset; err != nil {
		return 0, putError{err}
	}
	if len(ends) < limit {
		f.seen = end
	}
	return len(ends), nil
}

// put leaves the caller its reference to b, and frees the lock meanwhile.
func (t *tailer) put(ctx context.Context, b *event.Batch, size int) (source.Receipt, error) {
	b.Retain()
	t.mu.Unlock()
	defer t.mu.Lock()
	receipt, err := t.out.Put(ctx, b)
	t.pacer.After(ctx, t.out, receipt.Mark, size)
	return receipt, err
}

// leadingNULs measures the hole that is left when a file is cut under a writer
// that keeps its own offset.
func leadingNULs(data []byte) int {
	n := 0
	for n < len(data) && data[n] == 0 {
		n++
	}
	return n
}

// addOffsets sets the byteoffset header of events that follow base and end at ends.
func addOffsets(b *event.Batch, base int64, ends []int) {
	var digits [20]byte
	offset := base
	for i := range b.Events {
		e := &b.Events[i]
		value := b.Copy(strconv.AppendInt(digits[:0], offset, 10))
		e.Headers = event.Set(append(b.NewHeaders(len(e.Headers)+1), e.Headers...), "byteoffset", value)
		offset = base + int64(ends[i])
	}
}
