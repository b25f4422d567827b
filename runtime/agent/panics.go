package agent

import (
	"errors"

	"github.com/flumec/flumec/runtime/sink"
)

// An event is set aside once it has made a sink panic this often.
const maxPanics = 3

// panicError is a panic that was recovered.
type panicError struct{ error }

// panicSearch finds the event that makes a sink panic, so that it blocks no other.
// After a panic, the events of that transaction go one at a time.
type panicSearch struct {
	left     int                 // how many events must still go one at a time
	suspects map[uint64]*suspect // by their positions
}

// suspect is an event that has made the sink panic when it was alone.
type suspect struct {
	panics    int
	successes int64 // of the sink, at the first panic
}

func (p *panicSearch) isSearching() bool { return p.left > 0 }

// isolatePanic looks at a transaction that has ended with err. If one event caused a
// panic, it gives that a fate and returns nil.
func (s *Sink) isolatePanic(err error) error {
	search, tx := &s.panics, &s.tx
	position := tx.leases[0].Seq
	if _, panicked := errors.AsType[panicError](err); !panicked {
		if err == nil && search.isSearching() {
			search.left--
			delete(search.suspects, position)
		}
		return err
	}
	if events := countEvents(tx.leases); events > 1 {
		search.left = events
		return err
	}
	batch := tx.batches[0]
	if fate, _ := batch.Fate(0); fate != sink.Pending {
		return err
	}

	record := search.suspect(position, s.successes.Load())
	record.panics++
	// A sink that panics on everything is having an outage, which is no fault of the event.
	othersWereDelivered := s.successes.Load() > record.successes
	switch {
	case record.panics >= maxPanics && othersWereDelivered:
		delete(search.suspects, position)
		batch.Reject(0, err)
	case record.panics < maxPanics || s.hasPeers:
		// It may pass, or another sink of the group may take the event.
		search.left = max(search.left, 1)
		return err
	default:
		// Later events will show whose fault it is.
		batch.Hold(0, err)
	}
	s.failures.Add(1)
	search.left = max(search.left-1, 0)
	return nil
}

// suspect returns the record of an event, which it begins if there is none.
func (p *panicSearch) suspect(position uint64, successes int64) *suspect {
	if p.suspects == nil {
		p.suspects = map[uint64]*suspect{}
	}
	if p.suspects[position] == nil {
		p.suspects[position] = &suspect{successes: successes}
	}
	return p.suspects[position]
}
