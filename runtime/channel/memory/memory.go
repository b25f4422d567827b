package memory

import (
	"errors"
	"math"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
)

const (
	// slotSize is the unit in which Flume counts bytes.
	slotSize = 100
	// Flume counts only bodies against byteCapacity. All the memory of the events
	// counts here too, and may exceed it by this much, so that a small byteCapacity
	// admits just what it does in Flume.
	headerGrace = 16 << 20
)

var errBytes = errors.New("byteCapacity reached")

type queue struct {
	config   Config
	maxSlots int64
	maxBytes int64

	mu        sync.Mutex
	waiting   channel.Queue
	claimed   channel.Room // by reservations, queued events and leases
	size      int          // queued and leased
	end       uint64
	delivered channel.Spans
	ages      channel.Ages
}

// New returns a memory channel.
func New(c Config) channel.Channel {
	q := &queue{config: c, maxSlots: math.MaxInt64, maxBytes: math.MaxInt64}
	slots := int64(float64(c.ByteCapacity) * (1 - float64(c.ByteCapacityBufferPercentage)/100) / slotSize)
	if slots >= 1 {
		q.maxSlots = slots
		q.maxBytes = min(c.ByteCapacity, math.MaxInt64-headerGrace) + headerGrace
	}
	return q
}

func (q *queue) Open(channel.Env) error { return nil }

func (q *queue) Close() error { return nil }

func (q *queue) Limits() channel.Limits {
	return channel.Limits{
		Capacity:            q.config.Capacity,
		TransactionCapacity: min(q.config.TransactionCapacity, q.config.Capacity),
		KeepAlive:           q.config.KeepAlive,
	}
}

func slots(events []event.Event) (n int64) {
	for i := range events {
		n += int64(max(1, (uint(len(events[i].Body))+slotSize-1)/slotSize))
	}
	return n
}

func (q *queue) Reserve(put channel.Lease, held int) (channel.Room, error) {
	room := channel.Room{Events: len(put.Events), Bytes: int64(put.Bytes), Weight: slots(put.Events)}
	q.mu.Lock()
	defer q.mu.Unlock()
	if !q.Limits().Fits(room.Events, q.claimed.Events, held) {
		return channel.Room{}, channel.ErrFull
	}
	// A channel with nothing to deliver takes a put of any size, or it would block for ever.
	needed := room
	if q.claimed.Events <= held {
		needed = channel.Room{}
	}
	if q.claimed.Weight+needed.Weight > q.maxSlots || q.claimed.Bytes+needed.Bytes > q.maxBytes {
		return channel.Room{}, errBytes
	}
	q.claimed.Events += room.Events
	q.claimed.Bytes += room.Bytes
	q.claimed.Weight += room.Weight
	return room, nil
}

func (q *queue) Cancel(room channel.Room) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.free(room)
}

func (q *queue) free(room channel.Room) {
	q.claimed.Events -= room.Events
	q.claimed.Bytes -= room.Bytes
	q.claimed.Weight -= room.Weight
}

func (q *queue) Put(_ channel.Room, put channel.Lease) uint64 {
	put.Owner.Retain()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ages.Note(q.end, time.Now(), q.delivered.Gap(0).Start)
	put.Seq = q.end
	q.waiting.Push(put)
	q.size += len(put.Events)
	q.end = put.End()
	return q.end
}

func (q *queue) Progress() (stored, safe uint64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.end, q.delivered.Gap(0).Start
}

func (q *queue) Take(limit int) (channel.Lease, bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.waiting.Take(limit)
}

func (q *queue) Commit(leases []channel.Lease) {
	var freed channel.Room
	for _, l := range leases {
		freed.Events += len(l.Events)
		freed.Bytes += int64(l.Bytes)
		freed.Weight += slots(l.Events)
		l.Owner.Release()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, l := range leases {
		q.delivered.Add(l.Seq, l.End())
	}
	q.size -= freed.Events
	q.free(freed)
}

func (q *queue) Rollback(leases []channel.Lease) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting.Return(leases)
}

// Unstored implements channel.Volatile.
func (q *queue) Unstored() (leases []channel.Lease) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for !q.waiting.Empty() {
		lease, _ := q.waiting.Take(math.MaxInt)
		leases = append(leases, lease)
		q.size -= len(lease.Events)
	}
	return leases
}

func (q *queue) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.size
}

func (q *queue) Oldest() (at time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.size > 0 {
		at, _ = q.ages.Of(q.delivered.Gap(0).Start)
	}
	return at
}
