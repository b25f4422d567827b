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

// delivery gathers what the fetchers bring into batches for the receiver. While
// the receiver is full, they wait for the lock.
type delivery struct {
	consumer *Consumer
	ctx      context.Context

	mu     sync.Mutex
	reader records.Reader
	over   bool // Nothing more may be put, since a put has failed or reading has ended.

	// The present batch. A checkpoint's mark counts its events so far.
	checkpoints   []checkpoint
	events, bytes int
	unusable      []event.Event
	reason        error // of the first of those
	mustKeep      bool  // A stop must not leave it, or earlier batches, to be read again.
}

func newDelivery(ctx context.Context, c *Consumer) *delivery {
	return &delivery{consumer: c, ctx: ctx, reader: records.Reader{CheckCRCs: c.settings.Client.CheckCRCs}}
}

// read delivers the records of one partition's part of a fetch, and returns the
// offset to fetch next.
func (d *delivery) read(p *partition, data []byte, from int64, aborted []records.Aborted) (int64, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.ctx.Err() != nil {
		return from, nil
	}
	reached := from
	next, err := d.reader.Read(data, from, aborted, func(r *records.Record) {
		if p.skip != nil && p.skip.covers(r.Offset) {
			return
		}
		reached = r.Offset + 1
		d.add(p, r)
	})
	if next != reached {
		d.note(p, next)
	}
	return next, err
}

// jump moves a partition past records that were deleted, once all that was read before is safe.
func (d *delivery) jump(p *partition, offset int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.note(p, offset)
	d.mustKeep = true // Those that we did read are gone from Kafka too.
	d.put()
}

func (d *delivery) add(p *partition, r *records.Record) {
	if d.over {
		return
	}
	if err := d.consumer.receiver.Add(p.Partition, r); err != nil {
		d.reject(p, r, err)
		d.note(p, r.Offset+1)
	} else {
		d.count(p, r.Offset)
	}
	d.bytes += len(r.Key) + len(r.Value)
	if d.events+len(d.unusable) >= d.consumer.settings.BatchSize || d.bytes >= maxBatchBytes {
		d.put()
	}
}

// count records that the record at an offset has become the batch's next event.
func (d *delivery) count(p *partition, offset int64) {
	n := len(d.checkpoints)
	if n == 0 || d.checkpoints[n-1].partition != p || d.checkpoints[n-1].offset != offset {
		d.note(p, offset)
	}
	d.events++
	run := &d.checkpoints[len(d.checkpoints)-1]
	run.offset++
	run.mark++
	run.linear++
}

// note records that a partition has reached an offset without another event.
func (d *delivery) note(p *partition, offset int64) {
	d.checkpoints = append(d.checkpoints, checkpoint{partition: p, offset: offset, mark: uint64(d.events)})
}

func (d *delivery) reject(p *partition, r *records.Record, reason error) {
	d.mustKeep = true // Reading it again would set it aside again.
	headers := []event.Header{
		{Name: "topic", Value: []byte(p.Topic)},
		{Name: "partition", Value: strconv.AppendInt(nil, int64(p.Index), 10)},
		{Name: "offset", Value: strconv.AppendInt(nil, r.Offset, 10)},
	}
	if r.Key != nil {
		headers = event.Set(headers, "key", slices.Clone(r.Key))
	}
	if d.unusable = append(d.unusable, event.Event{Headers: headers, Body: slices.Clone(r.Value)}); len(d.unusable) == 1 {
		d.reason = fmt.Errorf("a record of topic %s: %w", p.Topic, reason)
	}
}

// flush puts the present batch, however small it is.
func (d *delivery) flush() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.put()
}

func (d *delivery) put() {
	if d.over || len(d.checkpoints) == 0 {
		return
	}
	c := d.consumer
	stored := d.setAside()
	receipt, err := c.receiver.Put(d.ctx)
	d.over = !stored || err != nil
	if !stored || err != nil && receipt.Events == 0 {
		return
	}
	c.record(firstEvents(d.checkpoints, uint64(receipt.Events)), receipt)
	if d.mustKeep {
		c.keepWhatIsHanded()
	}
	c.thin()
	c.wake()
	d.checkpoints = d.checkpoints[:0]
	d.events = 0
	d.bytes = 0
	d.mustKeep = false
}

// firstEvents returns the checkpoints of a batch's first n events.
func firstEvents(checkpoints []checkpoint, n uint64) []checkpoint {
	for i := range checkpoints {
		k := &checkpoints[i]
		if k.mark <= n {
			continue
		}
		excess := k.mark - n
		if excess >= k.linear {
			return checkpoints[:i]
		}
		k.shorten(excess)
		return checkpoints[:i+1]
	}
	return checkpoints
}

// setAside waits until the unusable records are stored, and reports false if reading ends first.
func (d *delivery) setAside() bool {
	for failures := 1; len(d.unusable) > 0; failures++ {
		if err := d.consumer.settings.SetAside(d.reason, d.unusable); err == nil {
			d.unusable = nil
		} else if d.consumer.env.Warn("cannot go on", component.Err(err)); !component.Sleep(d.ctx, component.RetryDelay(failures)) {
			return false
		}
	}
	return true
}

// close puts the last batch, if there is room for it.
func (d *delivery) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.put()
	d.over = true
}
