package agent

import (
	"errors"

	"github.com/flumec/flumec/runtime/sink"
)

// An event is set aside once it has made a sink panic this often.
const maxPanics = 3

// panicError is a panic that was recovered.
type panicError struct{ error }

// suspects finds the event that makes a sink panic, so that it blocks no other.
type suspects struct {
	left    int // how many events must still go one at a time
	records map[uint64]*suspect
}

type suspect struct {
	panics    int
	successes int64 // of the sink, at the first panic
}

// blame looks at a transaction that has ended with err. If one event caused a
// panic, blame gives it a fate and returns nil.
func (s *Sink) blame(err error) error {
	if _, panicked := errors.AsType[panicError](err); !panicked {
		if err == nil && s.suspects.left > 0 {
			s.suspects.left--
			delete(s.suspects.records, s.leases[0].Seq)
		}
		return err
	}
	if events := count(s.leases); events > 1 {
		s.suspects.left = events
		return err
	}
	if fate, _ := s.batches[0].Fate(0); fate != sink.Pending {
		return err
	}

	position := s.leases[0].Seq
	if s.suspects.records == nil {
		s.suspects.records = map[uint64]*suspect{}
	}
	record := s.suspects.records[position]
	if record == nil {
		record = &suspect{successes: s.successes.Load()}
		s.suspects.records[position] = record
	}
	// A sink that panics on everything is having an outage, which is no reason.
	switch record.panics++; {
	case record.panics >= maxPanics && s.successes.Load() > record.successes:
		delete(s.suspects.records, position)
		s.batches[0].Reject(0, err)
	case record.panics < maxPanics || s.hasPeers:
		s.suspects.left = max(s.suspects.left, 1)
		return err // It may pass, or another sink of the group may take the event.
	default:
		s.batches[0].Hold(0, err)
	}
	s.failures.Add(1)
	s.suspects.left = max(s.suspects.left-1, 0)
	return nil
}
