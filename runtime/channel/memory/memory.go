package memory

import (
	"errors"
	"math"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
)

// slotSize is the unit in which Flume counts bytes.
const slotSize = 100

var errBytes = errors.New("byteCapacity reached")

type queue struct {
	config   Config
	maxSlots int64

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
	slots := int64(float64(c.ByteCapacity) * (1 - float64(c.ByteCapacityBufferPercentage)/100) / slotSize)
	if slots < 1 {
		slots = math.MaxInt64
	}
	return &queue{config: c, maxSlots: slots}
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

func (q *queue) Reserve(events []event.Event) (channel.Room, error) {
	room := channel.Room{Events: len(events), Weight: slots(events)}
	q.mu.Lock()
	defer q.mu.Unlock()
	switch {
	case q.claimed.Events+room.Events > q.config.Capacity:
		return channel.Room{}, channel.ErrFull
	case q.claimed.Events > 0 && q.claimed.Weight+room.Weight > q.maxSlots:
		// An empty channel takes the batch anyway, or it would block for ever.
		return channel.Room{}, errBytes
	}
	q.claimed.Events += room.Events
	q.claimed.Weight += room.Weight
	return room, nil
}

func (q *queue) Cancel(room channel.Room) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.claimed.Events -= room.Events
	q.claimed.Weight -= room.Weight
}

func (q *queue) Put(_ channel.Room, events []event.Event, owner *event.Batch) uint64 {
	owner.Retain()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.ages.Note(q.end, time.Now(), q.delivered.Gap(0).Start)
	q.waiting.Push(channel.Lease{Events: events, Seq: q.end, Owner: owner})
	q.size += len(events)
	q.end += uint64(len(events))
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
		freed.Weight += slots(l.Events)
		l.Owner.Release()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, l := range leases {
		q.delivered.Add(l.Seq, l.End())
	}
	q.size -= freed.Events
	q.claimed.Events -= freed.Events
	q.claimed.Weight -= freed.Weight
}

func (q *queue) Rollback(leases []channel.Lease) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting.Return(leases)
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
