package producer

import (
	"context"
	"fmt"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

// Once sendAtBytes are queued, they should be sent.
const sendAtBytes = 2 << 20

// Refusal is an event that Kafka will never take.
type Refusal struct {
	ID     int
	Reason error
}

// Add queues an event under an id of the caller's choosing. The event must not
// change before the next Send or Discard. One that can never be sent shows up in
// Refusals, and is no error. After an error, the event is not queued.
func (p *Producer) Add(ctx context.Context, t *Topic, id int, e *event.Event) error {
	template := &p.template
	if !template.fits(e) {
		template.load(e)
	}
	size := template.shape.Size(e.Body)
	if alone := records.HeaderSize + size; alone > p.settings.MaxRequestBytes {
		p.refuse(id, fmt.Errorf("its record would have %d bytes, and max.request.size is %d", alone, p.settings.MaxRequestBytes))
		return nil
	}
	if template.refusal != nil {
		p.refuse(id, template.refusal)
		return nil //nolint:nilerr // The caller learns of it from Refusals.
	}

	var part *partition
	switch template.placement {
	case anyPartition:
		part = t.stickyPartition(size, p.settings.BatchBytes)
	case byKey:
		part = t.partitions[template.keyHash%uint32(len(t.partitions))]
	default:
		if template.partition >= len(t.partitions) {
			return p.addToUnknownPartition(ctx, t, id, e)
		}
		part = t.partitions[template.partition]
	}

	b := part.batchWithRoom(size)
	if b == nil {
		b = p.startBatch(part)
	}
	b.Append(&template.shape, e.Body)
	b.ids = append(b.ids, int32(id))
	b.hasOwnTime = b.hasOwnTime || template.hasOwnTime
	b.pinned = b.pinned || template.placement != anyPartition
	p.queuedBytes += size
	return nil
}

// addToUnknownPartition is Add for an event whose partition's number is too high, as far as we know.
func (p *Producer) addToUnknownPartition(ctx context.Context, t *Topic, id int, e *event.Event) error {
	wanted := p.template.partition
	if t.mayAskAgain() {
		if err := p.askForTopic(ctx, t); err != nil {
			return err
		}
	}
	size := len(t.partitions)
	if wanted < size {
		return p.Add(ctx, t, id, e) // The topic has grown.
	}
	if p.template.placement == byDefaultNumber {
		// The fault is the file's or the topic's, so the event must wait for that to be mended.
		return &TopicError{Topic: t.name, Err: fmt.Errorf("it has %d partitions, and defaultPartitionId is %d", size, wanted)}
	}
	p.refuse(id, fmt.Errorf("header %s names partition %d, and topic %s has %d", p.template.format.PartitionHeader, wanted, t.name, size))
	return nil
}

func (p *Producer) startBatch(part *partition) *batch {
	if len(part.batches) == 0 {
		p.active = append(p.active, part)
	}
	b := p.batches.get()
	part.batches = append(part.batches, b)
	return b
}

// Full reports whether it is time to Send.
func (p *Producer) Full() bool { return p.queuedBytes >= sendAtBytes }

func (p *Producer) refuse(id int, reason error) {
	p.refusals = append(p.refusals, Refusal{ID: id, Reason: reason})
}

// Refusals returns the events that were refused since it was last called.
func (p *Producer) Refusals() []Refusal {
	refusals := p.refusals
	p.refusals = nil
	return refusals
}

// Discard empties the queues, and names each event that was in them.
func (p *Producer) Discard(unsent func(id int, reason error)) {
	for _, part := range p.active {
		for _, b := range part.batches {
			for _, id := range b.ids {
				unsent(int(id), part.err)
			}
			p.batches.put(b)
		}
		if part.err != nil {
			part.avoidUntil = time.Now().Add(avoidFor)
		}
		if part.inDoubt {
			p.abandonSequence(part)
		}
		part.batches = nil
		part.err = nil
		part.offlineSince = time.Time{}
	}
	p.active = p.active[:0]
	p.queuedBytes = 0
	p.template.release()
}
