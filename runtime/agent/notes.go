package agent

import (
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/sink"
)

// commits is a sink.Commits.
type commits struct {
	exact channel.Exact
	sink  string
}

func (c commits) LastNote() []byte { return c.exact.Note(c.sink) }

func (c commits) StoreNote(note []byte) error {
	c.exact.CommitWithNote(nil, c.sink, note)
	return c.exact.SyncCommits()
}

func (c commits) Sync() error { return c.exact.SyncCommits() }

// takeNote asks the sink what to store with the commit of the transaction that has just ended.
func (s *Sink) takeNote() {
	if s.committer == nil {
		return
	}
	err := guard(s.env, func() error {
		s.note = s.committer.AppendNote(s.note[:0])
		return nil
	})
	if err != nil {
		s.note = s.note[:0] // An old note would undo what is now committed.
	}
}

func (s *Sink) tellCommitted() {
	if s.committer == nil {
		return
	}
	_ = guard(s.env, func() error { // It has logged the panic.
		s.committer.Committed()
		return nil
	})
}

// appendOrigins names the events of some leases, for a sink.OriginUser.
func (c *Channel) appendOrigins(origins []sink.Origin, leases []channel.Lease) []sink.Origin {
	for _, lease := range leases {
		for position := lease.Seq; position < lease.End(); {
			epoch, end := c.exact.Epoch(position)
			end = min(end, lease.End())
			last := len(origins) - 1
			if last >= 0 && origins[last].Epoch == epoch && origins[last].First+uint64(origins[last].Events) == position {
				origins[last].Events += int(end - position)
			} else {
				origins = append(origins, sink.Origin{Epoch: epoch, First: position, Events: int(end - position)})
			}
			position = end
		}
	}
	return origins
}
