package agent

import (
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
)

// maxSlack bounds the bytes of one source's batches that its waiting events keep
// alive without using them, such as those of lines that were filtered out. Past it,
// channels get copies. So the memory of events is what channels count, plus a constant.
const maxSlack = 8 << 20

// loan is a batch whose memory a source lends to channels, which saves a copy.
type loan struct {
	batch *event.Batch
	used  int // bytes, by the events lent so far
	slack int // the rest, as charged to the source; 0 before the first are lent
}

// lend returns a lease of some of the batch's events, or of copies of them. They
// stand for a fraction of the batch: of so many of its events, before interceptors.
func (s *Source) lend(from *loan, events []event.Event, of int) channel.Lease {
	b := from.batch
	b.Retain()
	lease := channel.NewLease(events, b)

	footprint := b.Footprint()
	theirPart := int(int64(footprint) * int64(of) / int64(len(b.Events)))
	othersSlack := s.slack.Load() - int64(from.slack)
	if lease.Sparse(theirPart) || othersSlack > maxSlack {
		return lease.Detach()
	}
	from.used += lease.Bytes
	from.slack = max(footprint-from.used, 0)
	b.Charge(&s.slack, int64(from.slack))
	return lease
}
