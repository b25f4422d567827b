package hdfs

import (
	"context"

	"github.com/flumec/flumec/runtime/internal/budget/scratch"
	"github.com/flumec/flumec/runtime/sink"
)

// place is where an event is in the open transaction.
type place struct {
	batch *sink.Batch
	index int
}

// exchange has a serializer.Remote add the events that it has been given to the piece.
func (b *bucket) exchange(piece *scratch.Buffer) (err error) {
	if b.remote == nil {
		return nil
	}
	appended := b.appended
	b.appended = nil
	piece.B, err = b.remote.Exchange(piece.B, func(n int, reason error) {
		b.pending.refused = append(b.pending.refused, refusal{batch: appended[n].batch, index: appended[n].index, reason: reason})
	})
	return err
}

// writeEnd adds what a serializer.Remote puts last to a file that has been flushed.
func (b *bucket) writeEnd(ctx context.Context) (err error) {
	if b.remote == nil || b.file == nil {
		return nil
	}
	piece := scratch.Get()
	defer piece.Release()
	piece.B, err = b.remote.End(piece.B)
	if err != nil {
		return err
	}
	return b.endPiece(ctx, piece, andFlush)
}
