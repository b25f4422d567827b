package hdfs

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	// Events are sent when each bucket has about pieceSize, or all have maxUnsent.
	pieceSize = 256 << 10
	maxUnsent = 4 << 20
	// maxWorkers is how many buckets wait for the file system at once.
	maxWorkers = 16
)

// Write sorts the events into buckets. It reports no failure: Flush does, when
// it knows how the other buckets fared.
func (s *hdfsSink) Write(ctx context.Context, batch *sink.Batch) error {
	s.journal.BeginTransaction()
	for s.descriptors.Owes() { // Another component needs them more.
		s.removeOldest(ctx)
	}
	now := time.Now()
	var b *bucket // of the event before, or nil if that has none
	for i := range batch.Events {
		e := &batch.Events[i]
		sameBucket := b != nil && (s.naming.constant || event.SameHeaders(e.Headers, batch.Events[i-1].Headers))
		if !sameBucket {
			var err error
			b, err = s.bucketFor(ctx, e, now, b)
			if err != nil {
				reportNoBucket(batch, i, err)
				continue
			}
		}
		if b.isResting(now) {
			batch.Hold(i, b.rest.cause)
			continue
		}
		if b.pending.isEmpty() {
			s.touched = append(s.touched, b)
		}
		b.pending.add(batch, i)
		s.unsentBytes += len(e.Body) + 1 // Empty bodies must add up too.
		s.unsentEvents++
	}
	if s.unsentBytes >= min(pieceSize*len(s.touched), maxUnsent) || s.hasManyFilesUnsent() {
		s.sendAll(ctx, withoutFlush)
	}
	return nil
}

// hasManyFilesUnsent keeps a transaction from growing to thousands of small files, each of
// which would wait for the commit. The agent ends one by the time that its writes take.
func (s *hdfsSink) hasManyFilesUnsent() bool {
	c := &s.config
	byCount := c.RollCount > 0 && int64(s.unsentEvents/maxClosing) >= c.RollCount
	bySize := c.RollSize > 0 && int64(s.unsentBytes/maxClosing) >= c.RollSize
	return s.waitsForCommits && (byCount || bySize)
}

// reportNoBucket sets an event aside if its own headers are at fault. Otherwise it waits.
func reportNoBucket(batch *sink.Batch, i int, cause error) {
	if errors.Is(cause, escape.ErrTimestamp) || errors.Is(cause, escape.ErrUnsafePath) {
		batch.Reject(i, cause)
	} else {
		batch.Hold(i, cause)
	}
}

// sendAll has every bucket write what it has, and waits for them all.
func (s *hdfsSink) sendAll(ctx context.Context, mode sendMode) {
	s.unsentBytes = 0
	s.unsentEvents = 0
	if len(s.touched) == 1 {
		s.touched[0].send(ctx, mode)
		return
	}
	var (
		taken   atomic.Int64
		workers sync.WaitGroup
	)
	for range min(len(s.touched), maxWorkers) {
		workers.Go(func() {
			for {
				next := int(taken.Add(1)) - 1
				if next >= len(s.touched) {
					return
				}
				s.touched[next].send(ctx, mode)
			}
		})
	}
	workers.Wait()
}

// Flush ends the transaction. An event counts as delivered only if its file has been
// flushed past it, and the journal's entry for that file is on the disk.
//
// It fails only if the sink as a whole is down, so that a group can fail over.
// Otherwise the events of a bucket in trouble wait, and the others go on.
func (s *hdfsSink) Flush(ctx context.Context) error {
	s.sendAll(ctx, andFlush)
	if err := s.journal.Commit(); err != nil {
		for _, b := range s.touched {
			b.fail(err, 0)
			b.pending.flushed = 0 // After a power cut, nothing might lead to its files.
		}
	}

	outage := s.findOutage()
	now := time.Now()
	for _, b := range s.touched {
		s.endTransaction(ctx, b, now, outage != nil)
	}
	clear(s.touched)
	s.touched = s.touched[:0]
	return outage
}

// findOutage returns an error if no bucket has got through, and nothing suggests that
// a bucket in another folder would.
func (s *hdfsSink) findOutage() (outage error) {
	for _, b := range s.touched {
		if b.pending.err == nil || b.hasBadName() {
			return nil
		}
		othersMayWork := s.fs.Confined(b.pending.err) && s.openFiles.Load() > 0
		if !othersMayWork {
			outage = b.pending.err
		}
	}
	return outage
}

// endTransaction reports on one bucket's events, and decides whether the sink keeps it.
func (s *hdfsSink) endTransaction(ctx context.Context, b *bucket, now time.Time, outage bool) {
	failure := b.pending.err
	badName := b.hasBadName()

	// A rest spares the other buckets the wait for this one's next failure.
	b.rest = rest{}
	if failure != nil && !badName && !s.naming.constant && s.fs.Confined(failure) {
		b.rest = newRest(failure, b.pending.timeToFail, now)
	}

	switch {
	case badName:
		b.pending.report(setAside)
	case outage:
		b.pending.report(rollBack)
	default:
		b.pending.report(hold)
	}

	b.lastUsed = now
	switch {
	case b.listed == nil: // It has made room for another during the transaction.
	case b.file == nil && b.rest.cause == nil:
		s.removeBucket(ctx, b)
	default:
		s.nextDeadline = earlier(s.nextDeadline, b.deadline())
	}
}
