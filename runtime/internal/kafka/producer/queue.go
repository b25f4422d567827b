package producer

import (
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/internal/kafka/records"
)

// maxPooledBytes bounds the memory of the batches that are kept for reuse.
const maxPooledBytes = 8 << 20

// partition is one partition of a topic, with the batches that wait for it.
type partition struct {
	topic  *Topic
	index  int32
	leader string // its address, or "" if there is none

	batches []*batch       // Only the first is ever in flight.
	origin  records.Origin // of the first
	inDoubt bool           // The broker may have the first, under that origin. See idempotence.go.
	err     error          // why the first was not taken

	offlineSince time.Time // in a cluster that is otherwise in reach; zero if it is not offline
	avoidUntil   time.Time // for events with no key, after a failure
}

func topicOfPartition(part *partition) string { return part.topic.name }

// exists is false if the topic has been made again, with fewer partitions.
func (part *partition) exists() bool { return slices.Contains(part.topic.partitions, part) }

// batchWithRoom returns the last batch if a record of some size can be added to it, or else nil.
func (part *partition) batchWithRoom(size int) *batch {
	if len(part.batches) == 0 {
		return nil
	}
	last := part.batches[len(part.batches)-1]
	if last.isSealed() || last.Len()+size > part.topic.batchLimit {
		return nil
	}
	return last
}

// dequeue removes the first batch, which the broker has taken.
func (part *partition) dequeue() *batch {
	b := part.batches[0]
	part.batches = slices.Delete(part.batches, 0, 1)
	part.advanceSequence(len(b.ids))
	part.offlineSince = time.Time{}
	part.avoidUntil = time.Time{}
	return b
}

// batch is a record batch, and the events that it holds.
type batch struct {
	records.Builder
	ids        []int32
	hasOwnTime bool // A header gave some record its time.
	pinned     bool // Some record has to go to this partition.

	// packed is what is sent. Once it is set the batch is sealed, since a retry must be the same.
	packed []byte
	// compressed is the memory for that, if there is a codec.
	compressed []byte
}

func (b *batch) isSealed() bool { return b.packed != nil }

func (b *batch) seal(compressor *records.Compressor) {
	if !b.isSealed() {
		b.packed = b.Pack(compressor, &b.compressed)
	}
}

// inherit makes an empty batch stand for some of the events of another.
func (b *batch) inherit(whole *batch, ids []int32) {
	b.ids = append(b.ids, ids...)
	b.hasOwnTime = whole.hasOwnTime
	b.pinned = whole.pinned
}

func (b *batch) footprint() int {
	const idSize = 4
	return b.Cap() + cap(b.compressed) + idSize*cap(b.ids)
}

// batchPool keeps empty batches for their memory.
type batchPool struct {
	free  []*batch
	bytes int
}

func (pool *batchPool) get() *batch {
	n := len(pool.free)
	if n == 0 {
		return new(batch)
	}
	b := pool.free[n-1]
	pool.free = slices.Delete(pool.free, n-1, n)
	pool.bytes -= b.footprint()
	return b
}

func (pool *batchPool) put(b *batch) {
	if pool.bytes+b.footprint() > maxPooledBytes {
		return
	}
	b.Reset()
	b.ids = b.ids[:0]
	b.hasOwnTime = false
	b.pinned = false
	b.packed = nil
	pool.free = append(pool.free, b)
	pool.bytes += b.footprint()
}
