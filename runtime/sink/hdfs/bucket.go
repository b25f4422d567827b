package hdfs

import (
	"container/list"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/budget/scratch"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink"
)

// bucket is the files of one expansion of the path and the prefix. It holds no
// buffer between transactions, so that thousands may be open.
type bucket struct {
	writer          *writer
	key             string
	place           *list.Element // nil once it is forgotten
	stem, inUseStem string        // the paths before the number
	number          int64         // of the last file
	numbered        bool          // The clock has given the first number.
	lastUsed        time.Time

	// The present file. It is made when there are bytes for it.
	encoder      serializer.Encoder
	file         *file
	events, size int64
	compressing  []*compression // pieces that other cores have, oldest first

	// The open transaction.
	runs     []run
	sentRuns int
	encoded  int // events
	safe     int // how many of those have been flushed
	rejects  []reject
	err      error
	took     time.Duration // to fail

	trouble   error // Until restUntil, events are held without a try.
	restUntil time.Time
}

// run is neighbouring events of a batch.
type run struct {
	batch    *sink.Batch
	from, to int
}

type reject struct {
	batch  *sink.Batch
	index  int
	reason error
}

func (b *bucket) add(batch *sink.Batch, i int) {
	if n := len(b.runs); n > b.sentRuns && b.runs[n-1].batch == batch && b.runs[n-1].to == i {
		b.runs[n-1].to++
	} else {
		b.runs = append(b.runs, run{batch, i, i + 1})
	}
}

func each(runs []run) iter.Seq2[*sink.Batch, int] {
	return func(yield func(*sink.Batch, int) bool) {
		for _, r := range runs {
			for i := r.from; i < r.to; i++ {
				if !yield(r.batch, i) {
					return
				}
			}
		}
	}
}

// send writes the events that have been added. It may run beside that of other buckets.
func (b *bucket) send(ctx context.Context, flush bool) {
	if b.err != nil {
		return
	}
	start, plain := time.Now(), scratch.Get()
	defer plain.Release()
	defer func() {
		// The agent cannot guard a worker against a plug-in's serializer.
		if cause := recover(); cause != nil {
			b.fail(fmt.Errorf("panic: %v", cause), start)
		}
	}()
	err := b.encode(ctx, plain)
	if err == nil {
		err = b.piece(ctx, plain, flush)
	}
	if err == nil && flush {
		err = b.flush(ctx)
	}
	if err != nil {
		b.fail(err, start)
	}
}

func (b *bucket) encode(ctx context.Context, plain *scratch.Buffer) error {
	c := &b.writer.config
	for batch, i := range each(b.runs[b.sentRuns:]) {
		e := &batch.Events[i]
		err := serializer.ErrNewFile
		if (c.RollCount <= 0 || b.events < c.RollCount) && (c.RollSize <= 0 || b.size < c.RollSize) {
			err = b.append(plain, e)
		}
		if err != nil && errors.Is(err, serializer.ErrNewFile) {
			if err := b.roll(ctx, plain); err != nil {
				return err
			}
			err = b.append(plain, e)
		}
		if err != nil {
			if errors.Is(err, serializer.ErrUnavailable) {
				return err
			}
			b.rejects = append(b.rejects, reject{batch, i, err})
		}
		b.encoded++
		if len(plain.B) >= 2*pieceSize {
			if err := b.piece(ctx, plain, false); err != nil {
				return err
			}
		}
	}
	b.sentRuns = len(b.runs)
	return nil
}

func (b *bucket) append(plain *scratch.Buffer, e *event.Event) (err error) {
	if b.encoder == nil {
		b.encoder = b.writer.layout.Serializer.NewEncoder()
	}
	if plain.B, err = b.encoder.Append(plain.B, e); err == nil {
		b.events++
		b.size += int64(len(e.Body))
	}
	return err
}

// piece passes on what has been encoded, so that the file could end after it.
// It is the last if a flush follows.
func (b *bucket) piece(ctx context.Context, plain *scratch.Buffer, last bool) error {
	if b.encoder != nil {
		plain.B = b.encoder.Flush(plain.B)
	}
	if len(plain.B) == 0 {
		return nil
	}
	if b.writer.layout.Codec != nil {
		return b.compress(ctx, plain, last)
	}
	err := b.write(ctx, plain.B)
	plain.B = plain.B[:0]
	return err
}

// write adds a finished piece to the file, which it makes if need be.
func (b *bucket) write(ctx context.Context, p []byte) (err error) {
	if b.file == nil {
		b.file, err = b.writer.create(ctx, b, p)
		if err != nil {
			return err
		}
	}
	return b.file.write(ctx, p)
}

func (b *bucket) flush(ctx context.Context) error {
	if err := b.writeHandedOver(ctx); err != nil {
		return err
	}
	if b.file != nil {
		if err := b.file.flush(ctx); err != nil {
			return err
		}
	}
	b.safe = b.encoded
	return nil
}

func (b *bucket) roll(ctx context.Context, plain *scratch.Buffer) error {
	if err := b.piece(ctx, plain, true); err != nil {
		return err
	}
	if err := b.flush(ctx); err != nil {
		return err
	}
	b.end(ctx)
	return nil
}

// end closes the file, all of which has been flushed.
func (b *bucket) end(ctx context.Context) {
	if f := b.release(); f != nil {
		b.writer.finisher.close(ctx, f)
	}
}

// fail gives up the file. What it has beyond the last flush is cut off, since
// those events will be written again.
func (b *bucket) fail(err error, since time.Time) {
	if b.err != nil {
		return
	}
	b.err, b.took = fmt.Errorf("writing %.300s: %w", b.key, err), time.Since(since)
	b.writer.failed.Add(1)
	if f := b.release(); f != nil {
		b.writer.finisher.abandon(f)
	}
}

func (b *bucket) release() *file {
	b.dropHandedOver()
	f := b.file
	if b.encoder, b.file, b.events, b.size = nil, nil, 0, 0; f != nil {
		b.writer.open.Add(-1)
	}
	return f
}

// hopeless reports whether the bucket failed because of what its events put in its name.
func (b *bucket) hopeless() bool {
	return errors.Is(b.err, filesystem.ErrBadName) && !b.writer.constant
}

// settle tells the batches what became of the bucket's events, and ends its transaction.
func (b *bucket) settle(failing bool) {
	if b.err != nil {
		hopeless, n := b.hopeless(), 0
		for batch, i := range each(b.runs) {
			switch n++; {
			case n <= b.safe:
				batch.Settle(i)
			case hopeless:
				batch.Reject(i, b.err)
			case !failing:
				batch.Hold(i, b.err)
			}
		}
	}
	for _, r := range b.rejects {
		r.batch.Reject(r.index, r.reason)
	}
	clear(b.runs)
	if b.runs = b.runs[:0]; cap(b.runs) > 256 {
		b.runs = nil
	}
	b.sentRuns, b.encoded, b.safe, b.rejects, b.err = 0, 0, 0, nil, nil
}

// due returns when the bucket ends, or the zero time if only more events can end it.
func (b *bucket) due() (due time.Time) {
	if b.file == nil {
		return b.restUntil
	}
	c := &b.writer.config
	if c.RollInterval > 0 {
		due = b.file.opened.Add(c.RollInterval)
	}
	if idle := b.lastUsed.Add(c.IdleTimeout); c.IdleTimeout > 0 && (due.IsZero() || idle.Before(due)) {
		due = idle
	}
	return due
}
