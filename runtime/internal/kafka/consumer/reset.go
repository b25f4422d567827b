package consumer

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// reset moves a partition whose offset the broker does not have.
func (f *fetcher) reset(k *claim) error {
	if !errors.Is(k.lastFault, broker.OffsetOutOfRange) {
		// A survey and a check come first, which find a new topic or a truncated log.
		return broker.OffsetOutOfRange
	}
	names := []Partition{k.Partition}
	firsts, err := f.bound(f.ctx, f.conn, names, earliest)
	if err != nil {
		return err
	}
	ends, err := f.bound(f.ctx, f.conn, names, latest)
	if err != nil {
		return err
	}
	first, end := firsts[k.Partition], ends[k.Partition]
	switch {
	case first <= k.offset && k.offset <= end:
		return broker.OffsetOutOfRange // It has come into range.
	case f.settings.Reset == "none":
		return fmt.Errorf("offset %d is outside %d to %d: %w", k.offset, first, end, errNoReset)
	case k.offset < first:
		f.passDeleted(k, first)
		return nil
	case f.settings.Reset == "latest":
		return f.backToLatest(k, end)
	}
	f.backTo(k, first)
	return nil
}

// passDeleted goes on at the oldest record that retention has left.
func (f *fetcher) passDeleted(k *claim, first int64) {
	f.lost.Add(first - k.offset)
	f.env.Warn("records were deleted before they were read, so reading goes on at the oldest that is left",
		slog.String("partition", k.String()), slog.Int64("lost", first-k.offset), slog.Int64("from", k.offset))
	f.mu.Lock()
	k.epochs.add(first-1, broker.NoEpoch)
	f.mu.Unlock()
	k.offset = first
	f.delivery.jump(k.partition, first)
}

// backToLatest goes to the end, or to the first record that is not older than the last that
// we read. That one was written after a truncation that the broker cannot tell us of.
func (f *fetcher) backToLatest(k *claim, end int64) error {
	if k.lastTime > 0 {
		offsets, err := f.bound(f.ctx, f.conn, []Partition{k.Partition}, k.lastTime)
		if err == nil {
			end = min(end, offsets[k.Partition])
		} else if !errors.Is(err, broker.OffsetOutOfRange) {
			return err
		}
	}
	f.backTo(k, end)
	return nil
}

func (f *fetcher) backTo(k *claim, offset int64) {
	f.env.Warn("the partition ends before the group's offset, so reading goes back",
		slog.String("partition", k.String()), slog.Int64("offset", k.offset), slog.Int64("next", offset))
	f.mu.Lock()
	defer f.mu.Unlock()
	k.cut = &position{offset, broker.NoEpoch}
	f.wake()
}
