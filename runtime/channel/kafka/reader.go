package kafka

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/channel"
)

// Reading waits while readAhead bytes of events are ready for the sinks.
const readAhead = 4 << 20

// reader is the side of the channel that sinks use: the events that have been fetched,
// numbered from 0 as they came. Those numbers are the consumer's marks.
type reader struct {
	wakeSinks func()
	rollbacks *atomic.Int64
	hasRoom   chan struct{} // wakes the receiver

	mu           sync.Mutex
	waiting      channel.Queue
	waitingBytes int
	undelivered  int    // events that are waiting or leased
	nextNumber   uint64 // for the next event that is fetched
	delivered    channel.Spans
}

func (r *reader) openReader(env channel.Env) {
	r.wakeSinks = env.Wake
	r.rollbacks = env.Counter("RollbackCount")
	r.hasRoom = make(chan struct{}, 1)
}

// push adds fetched events if there is room, and returns the number that follows theirs.
func (r *reader) push(lease channel.Lease) (end uint64, ok bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(lease.Events) == 0 {
		return r.nextNumber, true
	}
	if r.waitingBytes >= readAhead {
		return 0, false
	}
	lease.Owner.Retain()
	lease.Seq = r.nextNumber
	r.waiting.Push(lease)
	r.waitingBytes += lease.Bytes
	r.undelivered += len(lease.Events)
	r.nextNumber = lease.End()
	return r.nextNumber, true
}

func (r *reader) take(limit int) (channel.Lease, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	lease, ok := r.waiting.Take(limit)
	r.waitingBytes -= lease.Bytes
	if ok && r.waitingBytes < readAhead {
		notify(r.hasRoom)
	}
	return lease, ok
}

func (r *reader) Commit(leases []channel.Lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, lease := range leases {
		r.delivered.Add(lease.Seq, lease.End())
		r.undelivered -= len(lease.Events)
		lease.Owner.Release()
	}
}

func (r *reader) Rollback(leases []channel.Lease) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, lease := range leases {
		r.waitingBytes += lease.Bytes
		r.rollbacks.Add(int64(len(lease.Events)))
	}
	r.waiting.Return(leases)
}

func (r *reader) countUndelivered() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.undelivered
}

func (r *reader) firstUndelivered() uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.delivered.Gap(0).Start
}

func (r *reader) deliveredSpans() channel.Spans {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.delivered)
}

// notify leaves a signal in a channel with room for one, unless one is there.
func notify(signal chan<- struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
