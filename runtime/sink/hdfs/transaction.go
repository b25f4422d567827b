package hdfs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	// Events are sent when each bucket has about pieceSize, or all have maxUnsent.
	pieceSize = 256 << 10
	maxUnsent = 4 << 20
	// workers is how many buckets wait for the file system at once.
	workers = 16
	// A bucket in trouble rests for four times as long as it took to fail, within these bounds.
	minRest, maxRest = 250 * time.Millisecond, time.Minute
)

// Write sorts the events into buckets. It reports no failure: Flush does, when
// it knows how the other buckets fared.
func (w *writer) Write(ctx context.Context, batch *sink.Batch) error {
	for w.descriptors.Owes() {
		w.forgetOldest(ctx)
	}
	var (
		now = time.Now()
		b   *bucket // of the event before
	)
	for i := range batch.Events {
		e := &batch.Events[i]
		if b == nil || !w.constant && !event.SameHeaders(e.Headers, batch.Events[i-1].Headers) {
			var err error
			if b, err = w.bucketFor(ctx, e, now, b); errors.Is(err, escape.ErrTimestamp) || errors.Is(err, escape.ErrUnsafePath) {
				batch.Reject(i, err)
				continue
			} else if err != nil {
				batch.Hold(i, err)
				continue
			}
		}
		if b.trouble != nil && now.Before(b.restUntil) {
			batch.Hold(i, b.trouble)
			continue
		}
		if len(b.runs) == 0 {
			w.touched = append(w.touched, b)
		}
		b.add(batch, i)
		w.unsent += len(e.Body) + 1
	}
	if w.unsent >= min(pieceSize*len(w.touched), maxUnsent) {
		w.send(ctx, false)
	}
	return nil
}

// bucketFor finds or makes an event's bucket, which is often the likely one.
func (w *writer) bucketFor(ctx context.Context, e *event.Event, now time.Time, likely *bucket) (*bucket, error) {
	key, err := w.path.AppendAt(w.key[:0], e, now)
	if err != nil {
		return nil, err
	}
	if len(key) == 0 || key[len(key)-1] != '/' {
		key = append(key, '/')
	}
	folder := len(key)
	if w.key, err = w.prefix.AppendAt(key, e, now); err != nil {
		return nil, err
	}
	if likely != nil && likely.key == string(w.key) {
		return likely, nil
	}
	if b := w.buckets[string(w.key)]; b != nil {
		w.recent.MoveToFront(b.place)
		return b, nil
	}

	b := &bucket{writer: w, key: string(w.key)}
	u, prefix := filesystem.ParseURL(b.key[:folder]), b.key[folder:]
	// The expanders have judged each part, but not what the parts make together.
	if u.Scheme != w.root.Scheme || u.Authority != w.root.Authority ||
		climbs(w.config.InUsePrefix+prefix) && !climbs(w.config.InUsePrefix+w.config.FilePrefix.Prefix) {
		return nil, fmt.Errorf("%w: a header leads to %.200q", escape.ErrUnsafePath, b.key)
	}
	b.stem, b.inUseStem = u.Path+prefix, u.Path+w.config.InUsePrefix+prefix
	if len(w.buckets) >= w.config.MaxOpenFiles {
		w.forgetOldest(ctx)
	}
	for !w.descriptors.Take() {
		w.forgetOldest(ctx)
	}
	b.number, b.place, w.buckets[b.key] = w.floor, w.recent.PushFront(b), b
	return b, nil
}

// forgetOldest ends the bucket that was used longest ago.
func (w *writer) forgetOldest(ctx context.Context) {
	oldest := w.recent.Back().Value.(*bucket)
	if len(oldest.runs) > 0 {
		oldest.send(ctx, true)
	}
	w.forget(ctx, oldest)
}

// climbs reports whether the start of a name leads to a parent folder.
func climbs(prefix string) bool {
	return strings.Contains("/"+strings.ReplaceAll(prefix, `\`, "/"), "/../")
}

// send has every bucket write what it has.
func (w *writer) send(ctx context.Context, flush bool) {
	if w.unsent = 0; len(w.touched) == 1 {
		w.touched[0].send(ctx, flush)
		return
	}
	var (
		taken atomic.Int64
		group sync.WaitGroup
	)
	for range min(len(w.touched), workers) {
		group.Go(func() {
			for n := taken.Add(1); n <= int64(len(w.touched)); n = taken.Add(1) {
				w.touched[n-1].send(ctx, flush)
			}
		})
	}
	group.Wait()
}

// Flush fails only if the sink as a whole is down, so that a group can fail
// over. Otherwise the events of a bucket in trouble wait, and the others go on.
func (w *writer) Flush(ctx context.Context) error {
	w.send(ctx, true)
	if err := w.journal.Commit(); err != nil {
		for _, b := range w.touched {
			b.fail(err, time.Now())
			b.safe = 0 // After a power cut, nothing might lead to its files.
		}
	}
	var outage error
	if !slices.ContainsFunc(w.touched, func(b *bucket) bool { return b.err == nil || b.hopeless() }) {
		for _, b := range w.touched {
			if !w.fs.Confined(b.err) || w.open.Load() == 0 {
				outage = b.err
			}
		}
	}
	now := time.Now()
	for _, b := range w.touched {
		if b.trouble = nil; b.err != nil && !b.hopeless() && !w.constant && w.fs.Confined(b.err) {
			b.trouble, b.restUntil = b.err, now.Add(min(max(4*b.took, minRest), maxRest))
		}
		b.settle(outage != nil)
		switch b.lastUsed = now; {
		case b.place == nil:
		case b.file == nil && b.trouble == nil:
			w.forget(ctx, b)
		default:
			w.schedule(b.due())
		}
	}
	clear(w.touched)
	w.touched = w.touched[:0]
	return outage
}
