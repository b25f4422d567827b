package consumer

// This file finds an offset for a partition that has none, or whose own the broker does not have.

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

var errNoReset = errors.New("the group has no usable offset, and auto.offset.reset is none")

// findStarts finds where to begin in partitions that the group has no offset for.
func (f *fetcher) findStarts(ctx context.Context) {
	c := f.consumer
	var fromStart, fromEnd []*claim
	c.mu.Lock()
	for i := range f.claims {
		claim := &f.claims[i]
		switch {
		case c.isNewLocked(claim.partition.name):
			// All of its records are later than "latest" was when we began.
			fromStart = append(fromStart, claim)
		case c.settings.Reset == ResetEarliest:
			fromStart = append(fromStart, claim)
		case c.settings.Reset == ResetLatest:
			fromEnd = append(fromEnd, claim)
		default:
			claim.err = errNoReset
		}
	}
	c.mu.Unlock()
	f.startAt(ctx, fromStart, logStart)
	f.startAt(ctx, fromEnd, logEnd)
	c.wakeSupervisor() // Nothing is fetched until it has committed these offsets.
}

// startAt moves some claims to logStart or logEnd.
func (f *fetcher) startAt(ctx context.Context, claims []*claim, at int64) {
	if len(claims) == 0 {
		return
	}
	var names []TopicPartition
	for _, claim := range claims {
		names = append(names, claim.partition.name)
	}
	offsets, err := f.consumer.listOffsets(ctx, f.conn, names, at)

	f.consumer.mu.Lock()
	defer f.consumer.mu.Unlock()
	for _, claim := range claims {
		offset, found := offsets[claim.partition.name]
		if !found {
			claim.err = err
			continue
		}
		claim.offset = offset
		claim.partition.handed = offset
		claim.partition.safe = offset
	}
}

// resetOffset follows a fetch that was out of range. It returns the claim's error, which is
// nil if it has found where to go on.
func (f *fetcher) resetOffset(ctx context.Context, claim *claim) error {
	if !errors.Is(claim.previousErr, broker.OffsetOutOfRange) {
		// The first time it is an ordinary failure. That brings metadata and a validation,
		// which know better if the topic is a new one or the log was truncated.
		return broker.OffsetOutOfRange
	}
	start, err := f.offsetAt(ctx, claim, logStart)
	if err != nil {
		return err
	}
	end, err := f.offsetAt(ctx, claim, logEnd)
	if err != nil {
		return err
	}

	policy := f.consumer.settings.Reset
	switch {
	case start <= claim.offset && claim.offset <= end:
		return broker.OffsetOutOfRange // It has come into range, so the next try will do.
	case policy == ResetNone:
		return fmt.Errorf("offset %d is outside %d to %d: %w", claim.offset, start, end, errNoReset)
	case claim.offset < start:
		f.skipDeleted(claim, start)
		return nil
	case policy == ResetLatest:
		return f.rewindToLatest(ctx, claim, end)
	default:
		f.rewindIntoRange(claim, start)
		return nil
	}
}

func (f *fetcher) offsetAt(ctx context.Context, claim *claim, at int64) (int64, error) {
	name := claim.partition.name
	offsets, err := f.consumer.listOffsets(ctx, f.conn, []TopicPartition{name}, at)
	return offsets[name], err
}

// skipDeleted goes on at the oldest record that retention has left.
func (f *fetcher) skipDeleted(claim *claim, start int64) {
	c := f.consumer
	p := claim.partition
	lost := start - claim.offset
	c.metrics.lostOffsets.Add(lost)
	c.env.Warn("records were deleted before they were read, so reading goes on at the oldest that is left",
		slog.String("partition", p.name.String()), slog.Int64("lost", lost), slog.Int64("from", claim.offset))

	c.mu.Lock()
	p.epochs.add(start-1, broker.NoEpoch)
	c.mu.Unlock()
	claim.offset = start
	f.pool.batcher.skipDeleted(p, start)
}

// rewindToLatest goes to the end, or to the first record that is not older than the last that
// we read. That one was written after a truncation that the broker cannot tell us of.
func (f *fetcher) rewindToLatest(ctx context.Context, claim *claim, end int64) error {
	target := end
	// Only the fetcher that has the claim writes this time.
	if lastRecordTime := claim.partition.lastRecordTime; lastRecordTime > 0 {
		firstNewer, err := f.offsetAt(ctx, claim, lastRecordTime)
		noneIsNewer := errors.Is(err, broker.OffsetOutOfRange)
		if err != nil && !noneIsNewer {
			return err
		}
		if !noneIsNewer {
			target = min(end, firstNewer)
		}
	}
	f.rewindIntoRange(claim, target)
	return nil
}

// rewindIntoRange asks for a partition whose offset is past the log's end to be moved back.
func (f *fetcher) rewindIntoRange(claim *claim, offset int64) {
	c := f.consumer
	c.env.Warn("the partition ends before the group's offset, so reading goes back",
		slog.String("partition", claim.partition.name.String()), slog.Int64("offset", claim.offset), slog.Int64("next", offset))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requestRewindLocked(claim.partition, position{offset: offset, epoch: broker.NoEpoch})
}
