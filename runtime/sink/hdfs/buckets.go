package hdfs

import (
	"context"
	"time"

	"github.com/flumec/flumec/runtime/event"
)

// Between transactions, the sink keeps a bucket only while it has an open file or is resting.

// bucketFor finds or makes an event's bucket. Most often that is previous, which may be nil.
func (s *hdfsSink) bucketFor(ctx context.Context, e *event.Event, now time.Time, previous *bucket) (*bucket, error) {
	key, err := s.naming.expand(e, now)
	if err != nil {
		return nil, err
	}
	if previous != nil && previous.key == string(key) {
		return previous, nil
	}
	if b := s.buckets[string(key)]; b != nil {
		s.byLastUse.MoveToFront(b.listed)
		return b, nil
	}
	stems, err := s.naming.lastStems()
	if err != nil {
		return nil, err
	}
	return s.addBucket(ctx, string(key), stems), nil
}

// addBucket first removes as many old ones as the limits on open files demand.
func (s *hdfsSink) addBucket(ctx context.Context, key string, stems stems) *bucket {
	if len(s.buckets) >= s.config.MaxOpenFiles {
		s.removeOldest(ctx)
	}
	for {
		granted := s.descriptors.Take()
		if granted {
			break
		}
		s.removeOldest(ctx)
	}
	// An earlier bucket of this key may have counted past the clock.
	b := &bucket{sink: s, key: key, stems: stems, lastNumber: s.highestNumber}
	b.listed = s.byLastUse.PushFront(b)
	s.buckets[key] = b
	return b
}

// removeOldest ends the bucket that was used longest ago. If it has events of the open
// transaction, they are flushed now, and it stays in touched so that Flush reports on them.
func (s *hdfsSink) removeOldest(ctx context.Context) {
	oldest := s.byLastUse.Back().Value.(*bucket)
	if !oldest.pending.isEmpty() {
		oldest.send(ctx, andFlush)
	}
	s.removeBucket(ctx, oldest)
}

// removeBucket ends a bucket, whose events have all been flushed or have failed.
func (s *hdfsSink) removeBucket(ctx context.Context, b *bucket) {
	b.closeFile(ctx)
	s.descriptors.Release()
	delete(s.buckets, b.key)
	s.byLastUse.Remove(b.listed)
	b.listed = nil
	s.highestNumber = max(s.highestNumber, b.lastNumber)
}

// NextTick implements sink.Ticker.
func (s *hdfsSink) NextTick() time.Time { return s.nextDeadline }

// Tick ends the buckets whose time is up. The agent calls it only between transactions.
func (s *hdfsSink) Tick(ctx context.Context, now time.Time) error {
	s.nextDeadline = time.Time{}
	for _, b := range s.buckets {
		deadline := b.deadline()
		if !deadline.IsZero() && !deadline.After(now) {
			s.removeBucket(ctx, b)
		} else {
			s.nextDeadline = earlier(s.nextDeadline, deadline)
		}
	}
	return nil
}

// earlier takes the zero time to mean never.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
