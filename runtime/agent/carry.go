package agent

import (
	"errors"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/sink"
)

// askAgainAfter is how long a sink that wants more events waits, if none comes.
const askAgainAfter = time.Second

// carriedEvents are those that a sink still had in hand when its Flush returned
// sink.ErrBusy or sink.ErrWantsMore. They stay leased, and begin its next transaction.
type carriedEvents struct {
	leases    []channel.Lease
	wantsMore bool
	since     time.Time
}

func isUnfinished(err error) bool {
	return errors.Is(err, sink.ErrBusy) || errors.Is(err, sink.ErrWantsMore)
}

// carry needs the sink's mutex.
func (s *Sink) carry(leases []channel.Lease, why error) {
	s.carried = carriedEvents{leases: leases, wantsMore: errors.Is(why, sink.ErrWantsMore), since: time.Now()}
	// They must not keep out the put that would let the sink finish.
	s.channel.held.Add(int64(countEvents(leases)))
	s.channel.wakeSources()
	if !s.carried.wantsMore {
		s.exhausted = false
	}
}

// takeCarried ends the carrying, and returns the leases. It needs the sink's mutex.
func (s *Sink) takeCarried() []channel.Lease {
	leases := s.carried.leases
	s.carried.leases = nil
	s.channel.held.Add(-int64(countEvents(leases)))
	return leases
}

// resumeCarried begins a transaction with the carried events. It returns nil if there
// are none, and reports whether they are all that the sink should get.
func (s *Sink) resumeCarried() (b *sink.Batch, enough bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.carried.leases) == 0 {
		return nil, false
	}
	tx := &s.tx
	for _, lease := range s.takeCarried() {
		tx.leases = append(tx.leases, lease)
		tx.joined = append(tx.joined, lease.Events...)
	}
	return tx.addBatch(tx.joined), !s.carried.wantsMore
}

// carriedUntil returns when to ask about the carried events again, or zero if there are none.
func (s *Sink) carriedUntil() time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.carried.leases) == 0 {
		return time.Time{}
	}
	return s.carried.since.Add(askAgainAfter)
}
