package hive

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/sink/hive/internal/schema"
)

const (
	// stripeSize is how much memory a partition's rows may take before they are written.
	stripeSize = 16 << 20
	// workers is how many files wait for the file system at once.
	workers = 16
)

// deltas is the files of one transaction.
type deltas struct {
	*hiveSink
	writeID int64
	row     schema.Value
	buckets map[*bucket]*partition

	slots   chan struct{}
	closing sync.WaitGroup
	down    atomic.Pointer[error] // a failure that other folders would meet too
}

// writeDeltas writes and closes each partition's files. If it fails, it removes
// them, and says which partitions are to blame unless it is the file system as a whole.
func (s *hiveSink) writeDeltas(ctx context.Context, writeID int64, partitions []*partition) (troubles map[*partition]error, err error) {
	d := &deltas{hiveSink: s, writeID: writeID, buckets: map[*bucket]*partition{}, slots: make(chan struct{}, workers)}
	troubles = map[*partition]error{}
	blame := func(p *partition, cause error) {
		err = fmt.Errorf("writing to %s: %w", p.location, cause)
		troubles[p] = err
	}
	for _, p := range partitions {
		if cause := d.write(ctx, p); cause != nil {
			blame(p, cause)
		}
	}
	d.closing.Wait()
	for b, p := range d.buckets {
		if b.err != nil {
			blame(p, b.err)
		}
	}
	if err != nil {
		d.discard(ctx)
	}
	if down := d.down.Load(); down != nil {
		return nil, *down
	}
	return troubles, err
}

// write encodes a partition's events, and leaves its files to be finished in the background.
func (d *deltas) write(ctx context.Context, p *partition) error {
	files, folder, err := d.warehouse.find(p.location)
	if err != nil {
		return err
	}
	t, row, buffered := d.table, &d.row, 0
	buckets := map[int]*bucket{}
	for _, e := range p.events {
		row.Begin(len(t.columns.Parts))
		if err := t.parse(row, e.batch.Events[e.index].Body); err != nil {
			e.batch.Reject(e.index, err)
			continue
		}
		number := t.bucketing.Bucket(&t.columns, row)
		b := buckets[number]
		if b == nil {
			b = newBucket(t, files, folder, d.writeID, number)
			buckets[number], d.buckets[b] = b, p
		}
		if buffered += b.add(row); buffered >= stripeSize {
			buffered = 0
			for _, b := range buckets {
				d.attempt(b, func() { b.write(ctx, b.stripe()) })
			}
		}
	}
	for _, b := range buckets {
		rest := b.rest()
		d.slots <- struct{}{}
		d.closing.Go(func() {
			d.attempt(b, func() { b.finish(ctx, rest) })
			<-d.slots
		})
	}
	return nil
}

// attempt works on a file, unless the file system is known to be down.
func (d *deltas) attempt(b *bucket, work func()) {
	if d.down.Load() != nil {
		return
	}
	if work(); b.err != nil && !b.files.Confined(b.err) {
		err := fmt.Errorf("writing %s: %w", b.name, b.err)
		d.down.CompareAndSwap(nil, &err)
	}
}

// discard removes the files, as far as it can. Readers skip any that remain, and Hive's cleaner removes them.
func (d *deltas) discard(ctx context.Context) {
	var err error
	for b := range d.buckets {
		if b.file == nil {
			continue
		}
		if b.file.Abort(); err == nil {
			err = b.files.Remove(ctx, b.name)
		}
	}
}
