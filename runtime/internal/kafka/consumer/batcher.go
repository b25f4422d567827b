package consumer

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

// maxBatchBytes closes a batch of large events early.
const maxBatchBytes = 2 << 20

// batcher makes batches for the receiver of what the fetchers bring. While the receiver
// is full, they wait for its mutex.
type batcher struct {
	consumer *Consumer
	ctx      context.Context // ends when the fetchers are to stop

	mu     sync.Mutex
	reader records.Reader
	batch  openBatch
	// closed is set once a put has failed, which happens only at a stop. Nothing more may
	// be put, since a later checkpoint would pass over the records that were left out.
	closed bool
}

// openBatch describes the batch that the receiver is filling.
type openBatch struct {
	// Until the batch is put, a checkpoint's mark counts only the batch's own events.
	checkpoints []checkpoint
	events      int
	bytes       int

	rejected     []event.Event // the records that the receiver could not use
	rejectReason error         // for the first of those
	// mustSave is set if a stop must not leave this batch, or earlier ones, to be read again.
	mustSave bool
}

func newBatcher(ctx context.Context, c *Consumer) *batcher {
	return &batcher{consumer: c, ctx: ctx, reader: records.Reader{CheckCRCs: c.settings.Client.CheckCRCs}}
}

// addFetched adds the records of one partition's part of a fetch, and returns the offset to
// fetch next. That is valid with an error too.
func (b *batcher) addFetched(p *partition, data []byte, from int64, aborted []records.Aborted) (next int64, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.ctx.Err() != nil {
		return from, nil
	}
	afterLastAdded := from
	next, err = b.reader.Read(data, from, aborted, func(r *records.Record) {
		if p.skip != nil && p.skip.covers(r.Offset) {
			return
		}
		afterLastAdded = r.Offset + 1
		b.addLocked(p, r)
	})
	// Offsets that make no event, such as a transaction's marker, must be committed too.
	if next != afterLastAdded {
		b.batch.moveTo(p, next)
	}
	return next, err
}

func (b *batcher) addLocked(p *partition, r *records.Record) {
	if b.closed {
		return
	}
	batch := &b.batch
	if err := b.consumer.receiver.Add(p.name, r); err != nil {
		batch.reject(p, r, err)
	} else {
		batch.addEvent(p, r.Offset)
	}
	batch.bytes += len(r.Key) + len(r.Value)
	full := batch.events+len(batch.rejected) >= b.consumer.settings.BatchSize || batch.bytes >= maxBatchBytes
	if full {
		b.putLocked()
	}
}

// skipDeleted moves a partition past records that were deleted, once all that was read before is safe.
func (b *batcher) skipDeleted(p *partition, offset int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.batch.moveTo(p, offset)
	b.batch.mustSave = true // Those that we did read are gone from Kafka too.
	b.putLocked()
}

// flush puts the open batch, however small it is.
func (b *batcher) flush() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.putLocked()
}

// close puts the last batch, if there is room for it.
func (b *batcher) close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.putLocked()
	b.closed = true
}

func (b *batcher) putLocked() {
	if b.closed || len(b.batch.checkpoints) == 0 {
		return
	}
	c := b.consumer
	// Rejected records are stored first, since the batch's checkpoints pass over them.
	rejectedAreStored := b.storeRejected()
	receipt, err := c.receiver.Put(b.ctx)
	if !rejectedAreStored || err != nil {
		b.closed = true
	}
	nothingWasPut := err != nil && receipt.Events == 0
	if !rejectedAreStored || nothingWasPut {
		return // With no checkpoint, the whole batch is fetched again.
	}
	c.recordPut(b.batch.checkpointsOfFirst(uint64(receipt.Events)), receipt, b.batch.mustSave)
	c.thinCheckpoints()
	c.wakeSupervisor()
	b.batch = openBatch{checkpoints: b.batch.checkpoints[:0]}
}

// storeRejected waits until the rejected records are set aside, and reports false if reading ends first.
func (b *batcher) storeRejected() bool {
	if len(b.batch.rejected) == 0 {
		return true
	}
	for failures := 1; ; failures++ {
		err := b.consumer.settings.SetAside(b.batch.rejectReason, b.batch.rejected)
		if err == nil {
			return true
		}
		b.consumer.env.Warn("cannot go on", component.Err(err))
		if !component.Sleep(b.ctx, component.RetryDelay(failures)) {
			return false
		}
	}
}

// addEvent records that the record at an offset has become the batch's next event.
func (batch *openBatch) addEvent(p *partition, offset int64) {
	if !batch.endsAt(p, offset) {
		batch.moveTo(p, offset)
	}
	batch.events++
	batch.checkpoints[len(batch.checkpoints)-1].extendRun()
}

// endsAt reports whether the last checkpoint is just before a record.
func (batch *openBatch) endsAt(p *partition, offset int64) bool {
	if len(batch.checkpoints) == 0 {
		return false
	}
	last := &batch.checkpoints[len(batch.checkpoints)-1]
	return last.partition == p && last.offset == offset
}

// moveTo records that a partition has reached an offset without another event.
func (batch *openBatch) moveTo(p *partition, offset int64) {
	batch.checkpoints = append(batch.checkpoints, checkpoint{partition: p, offset: offset, mark: uint64(batch.events)})
}

// reject keeps a copy of a record, to be set aside, and moves past it.
func (batch *openBatch) reject(p *partition, r *records.Record, reason error) {
	headers := []event.Header{
		{Name: "topic", Value: []byte(p.name.Topic)},
		{Name: "partition", Value: strconv.AppendInt(nil, int64(p.name.Index), 10)},
		{Name: "offset", Value: strconv.AppendInt(nil, r.Offset, 10)},
	}
	if r.Key != nil {
		headers = event.Set(headers, "key", slices.Clone(r.Key))
	}
	if len(batch.rejected) == 0 {
		batch.rejectReason = fmt.Errorf("a record of topic %s: %w", p.name.Topic, reason)
	}
	batch.rejected = append(batch.rejected, event.Event{Headers: headers, Body: slices.Clone(r.Value)})
	batch.mustSave = true // Reading it again would set it aside again.
	batch.moveTo(p, r.Offset+1)
}

// checkpointsOfFirst returns the checkpoints of the first n events. It may cut a run short to do so.
func (batch *openBatch) checkpointsOfFirst(n uint64) []checkpoint {
	for i := range batch.checkpoints {
		point := &batch.checkpoints[i]
		if point.mark <= n {
			continue
		}
		excess := point.mark - n
		if excess >= point.runLength {
			return batch.checkpoints[:i]
		}
		point.shortenRun(excess)
		return batch.checkpoints[:i+1]
	}
	return batch.checkpoints
}
