package consumer

// A log is truncated when a leader that lacks its last records takes over, or a broker
// loses what it had not synced. Other records then get those offsets, and a consumer that
// went on where it was would skip them. So after each change of leader and each failure, a
// partition is validated: the leader is asked where the epoch of our last record ends
// (KIP-320). Fetches name the leader's epoch, so that no change goes unnoticed.

import (
	"context"
	"errors"
	"log/slog"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// positionAt returns an offset along with the epoch of the record before it.
func (p *partition) positionAt(offset int64) position {
	return position{offset: offset, epoch: p.epochs.before(offset)}
}

// furthestKnown returns how far we believe that we know the log, from this run or the bookmark.
func (p *partition) furthestKnown() position {
	if p.skip != nil && p.skip.To > p.fetched {
		return position{offset: p.skip.To, epoch: p.skip.Epoch}
	}
	return p.positionAt(p.fetched)
}

func (p *partition) needsValidation() bool {
	if p.validated {
		return false
	}
	// Without both epochs there is nothing to ask.
	return p.leaderEpoch != broker.NoEpoch && p.furthestKnown().epoch != broker.NoEpoch
}

// validate asks the leader whether its log has all that we have read of each claim.
func (f *fetcher) validate(ctx context.Context) error {
	version, err := f.conn.Version(ctx, protocol.OffsetForLeaderEpoch)
	if errors.Is(err, broker.ErrUnsupported) {
		for i := range f.claims {
			f.compareLogs(&f.claims[i], unknownPosition)
		}
		return nil
	}
	if err != nil {
		return err
	}
	request := broker.Request{Key: protocol.OffsetForLeaderEpoch, Version: version, Body: [][]byte{f.encodeValidation()}}
	body, err := f.conn.Exchange(ctx, request)
	if err != nil {
		return err
	}
	ends, err := decodeValidation(body)
	if err != nil {
		return err
	}

	f.failClaims(errUnanswered)
	for place, end := range ends {
		claim := f.findClaim(end.name, place)
		if claim == nil {
			return errUnanswered
		}
		claim.err = end.err
		if end.err == nil {
			f.compareLogs(claim, end.position)
		}
	}
	return nil
}

// compareLogs has a partition rewound if the leader's log parts from ours before the point that
// we have reached. common is the end of the leader's last epoch that is not later than ours.
func (f *fetcher) compareLogs(claim *claim, common position) {
	c := f.consumer
	p := claim.partition
	c.mu.Lock()
	defer c.mu.Unlock()
	// If the leader has changed again meanwhile, the new one must be asked too.
	p.validated = p.leaderEpoch == claim.leaderEpoch
	if common.offset < 0 || common.epoch < 0 {
		return // The leader cannot tell.
	}
	if common.epoch < claim.furthest.epoch {
		// It has never had our epoch, so none of the records that we read in it are its own.
		ourEnd := p.epochs.endOf(common.epoch)
		if ourEnd != unknownOffset && ourEnd < common.offset {
			common = p.positionAt(ourEnd)
		}
	}
	if common.offset >= claim.furthest.offset {
		// Nothing that we read is gone. But a fetch may have seen more of the old log than was handed over.
		p.epochs.dropFrom(p.fetched)
		return
	}
	c.env.Warn("the partition's log was truncated, so reading goes back to where it differs",
		slog.String("partition", p.name.String()), slog.Int64("offset", claim.furthest.offset), slog.Int64("next", common.offset))
	c.requestRewindLocked(p, common)
}

func (f *fetcher) encodeValidation() []byte {
	var w broker.Writer
	w.Int32(notAReplica)
	broker.WriteByTopic(&w, f.claims, topicOfClaim, func(claim claim) {
		w.Int32(claim.partition.name.Index)
		w.Int32(claim.leaderEpoch)
		w.Int32(claim.furthest.epoch)
	})
	return w
}

// epochEnd is one partition's part of the answer to OffsetForLeaderEpoch.
type epochEnd struct {
	name     TopicPartition
	position position
	err      error
}

func decodeValidation(body []byte) (ends []epochEnd, err error) {
	r := broker.Reader{Rest: body}
	r.Int32() // throttle time
	for range r.Count() {
		topic := r.Text()
		for range r.Count() {
			var end epochEnd
			end.err = r.ErrorCode()
			end.name = TopicPartition{topic, r.Int32()}
			end.position.epoch = r.Int32()
			end.position.offset = r.Int64()
			if r.Err != nil {
				return nil, r.Err
			}
			ends = append(ends, end)
		}
	}
	return ends, r.Err
}
