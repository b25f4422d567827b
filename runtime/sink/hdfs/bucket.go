package hdfs

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/budget/scratch"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/serializer"
)

// bucket is the files of one expansion of the path and the prefix, of which at most one
// is open. It holds no buffer between transactions, so that there may be thousands.
//
// A file leaves its bucket in one of two ways. After closeFile it is kept whole, so it
// must have been flushed. After fail it is cut back to its last flush.
type bucket struct {
	sink     *hdfsSink
	key      string
	stems    stems
	listed   *list.Element // in the sink's byLastUse, or nil once it is removed
	lastUsed time.Time

	lastNumber    int64 // in the name of a file
	numberByClock bool  // The clock has set lastNumber, which only counts from then on.

	// The present file. Its encoder comes with the first event, and the file with the first bytes.
	encoder     serializer.Encoder
	remote      serializer.Remote // the encoder, if it is one
	appended    []place           // the events that it has been given since the last exchange
	file        *file
	eventCount  int64
	bodyBytes   int64
	compressing []*compression // pieces that other cores have, oldest first

	pending pending
	rest    rest
}

// rest is a time after a failure in which a bucket's events are held without a try.
type rest struct {
	cause error // nil if there is no rest
	until time.Time
}

// newRest lets a bucket that keeps failing take about a fifth of the sink's time.
func newRest(cause error, timeToFail time.Duration, now time.Time) rest {
	const shortest, longest = 250 * time.Millisecond, time.Minute
	length := min(max(4*timeToFail, shortest), longest)
	return rest{cause: cause, until: now.Add(length)}
}

func (b *bucket) isResting(now time.Time) bool {
	return b.rest.cause != nil && now.Before(b.rest.until)
}

// hasBadName reports whether the bucket failed because of what its events put in its name.
// A constant name that is bad is the configuration's fault, so its events must wait.
func (b *bucket) hasBadName() bool {
	return errors.Is(b.pending.err, filesystem.ErrBadName) && !b.sink.naming.constant
}

// deadline returns when the bucket ends, or the zero time if only more events can end it.
func (b *bucket) deadline() (deadline time.Time) {
	if b.file == nil {
		return b.rest.until
	}
	c := &b.sink.config
	if c.RollInterval > 0 {
		deadline = b.file.created.Add(c.RollInterval)
	}
	if c.IdleTimeout > 0 {
		deadline = earlier(deadline, b.lastUsed.Add(c.IdleTimeout))
	}
	return deadline
}

// sendMode says whether a flush follows what is being written.
type sendMode bool

const (
	withoutFlush sendMode = false
	andFlush     sendMode = true
)

// send writes the events that have been added since the last time. A failure is left
// in pending. It may run beside the send of other buckets.
func (b *bucket) send(ctx context.Context, mode sendMode) {
	if b.pending.err != nil {
		return
	}
	start := time.Now()
	piece := scratch.Get()
	defer piece.Release()
	defer func() {
		// The agent cannot guard a worker against a plug-in's serializer.
		if cause := recover(); cause != nil {
			b.fail(fmt.Errorf("panic: %v", cause), time.Since(start))
		}
	}()

	err := b.encodePending(ctx, piece)
	if err == nil {
		err = b.endPiece(ctx, piece, mode)
	}
	if err != nil {
		b.fail(err, time.Since(start))
	}
}

// encodePending writes pieces and rolls files as they fill. It leaves the last piece unfinished.
func (b *bucket) encodePending(ctx context.Context, piece *scratch.Buffer) error {
	p := &b.pending
	for batch, i := range eventsOf(p.runs[p.encodedRuns:]) {
		e := &batch.Events[i]
		// As in Flume, a full file ends only when another event comes. The serializer
		// may also ask for a new file, as Avro's does when the schema changes.
		needsNewFile := b.isFull()
		var err error
		if !needsNewFile {
			err = b.encode(piece, e)
			needsNewFile = err != nil && errors.Is(err, serializer.ErrNewFile)
		}
		if needsNewFile {
			if err := b.roll(ctx, piece); err != nil {
				return err
			}
			err = b.encode(piece, e)
		}
		if err != nil {
			if errors.Is(err, serializer.ErrUnavailable) { // That is no fault of the event's.
				return err
			}
			p.refused = append(p.refused, refusal{batch: batch, index: i, reason: err})
		} else if b.remote != nil {
			b.appended = append(b.appended, place{batch: batch, index: i})
		}
		p.encoded++

		// The factor keeps a send of about pieceSize from leaving a scrap as a second piece.
		if len(piece.B) >= 2*pieceSize {
			if err := b.endPiece(ctx, piece, withoutFlush); err != nil {
				return err
			}
		}
	}
	p.encodedRuns = len(p.runs)
	return nil
}

func (b *bucket) isFull() bool {
	c := &b.sink.config
	return c.RollCount > 0 && b.eventCount >= c.RollCount || c.RollSize > 0 && b.bodyBytes >= c.RollSize
}

// encode adds an event to the piece, or else returns the serializer's error.
func (b *bucket) encode(piece *scratch.Buffer, e *event.Event) (err error) {
	if b.encoder == nil {
		b.encoder = b.sink.layout.Serializer.NewEncoder()
		b.remote, _ = b.encoder.(serializer.Remote)
	}
	piece.B, err = b.encoder.Append(piece.B, e)
	if err != nil {
		return err
	}
	b.eventCount++
	b.bodyBytes += int64(len(e.Body))
	return nil
}

// endPiece passes on all that has been encoded, and leaves the buffer empty.
func (b *bucket) endPiece(ctx context.Context, piece *scratch.Buffer, mode sendMode) (err error) {
	if err := b.exchange(piece); err != nil {
		return err
	}
	if b.encoder != nil {
		piece.B = b.encoder.Flush(piece.B)
	}
	switch {
	case len(piece.B) == 0:
	case b.sink.layout.Codec != nil:
		err = b.compress(ctx, piece, mode)
	default:
		err = b.write(ctx, piece.B)
		piece.B = piece.B[:0]
	}
	if err != nil || mode == withoutFlush {
		return err
	}
	return b.flush(ctx)
}

// write adds a finished piece to the file, which it makes if need be.
func (b *bucket) write(ctx context.Context, p []byte) (err error) {
	if b.file == nil {
		b.file, err = b.createFile(ctx, p)
		if err != nil {
			return err
		}
	}
	return b.file.write(ctx, p)
}

// flush makes every encoded event safe. Each must be in a piece that has ended.
func (b *bucket) flush(ctx context.Context) error {
	if err := b.writeHandedOver(ctx); err != nil {
		return err
	}
	if b.file != nil {
		if err := b.file.flush(ctx); err != nil {
			return err
		}
	}
	b.pending.flushed = b.pending.encoded
	return nil
}

// roll ends the file within a transaction.
func (b *bucket) roll(ctx context.Context, piece *scratch.Buffer) error {
	if err := b.endPiece(ctx, piece, andFlush); err != nil {
		return err
	}
	b.closeFile(ctx)
	return nil
}

// closeFile ends the file, if there is one. All of it has been flushed.
func (b *bucket) closeFile(ctx context.Context) {
	err := b.writeEnd(ctx)
	f := b.detachFile()
	switch {
	case err != nil:
		b.sink.finisher.env.Warn("a file has all its events, but lacks the end of its format", component.Err(err))
		b.sink.finisher.abandon(f)
	case f != nil:
		b.sink.finisher.close(ctx, f)
	}
}

// fail gives up the file. What it has beyond the last flush is cut off, since
// those events will be written again. Only the first cause in a transaction counts.
func (b *bucket) fail(cause error, took time.Duration) {
	if b.pending.err != nil {
		return
	}
	b.pending.err = fmt.Errorf("writing %.300s: %w", b.key, cause)
	b.pending.timeToFail = took
	b.sink.failedWrites.Add(1)

	f := b.detachFile()
	if f != nil {
		b.sink.finisher.abandon(f)
	}
}

// detachFile returns the present file or nil, and has the next event begin another.
func (b *bucket) detachFile() *file {
	b.dropHandedOver()
	f := b.file
	if f != nil {
		b.sink.openFiles.Add(-1)
	}
	b.encoder = nil
	b.remote = nil
	b.appended = nil
	b.file = nil
	b.eventCount = 0
	b.bodyBytes = 0
	return f
}
