package consumer

// A log is truncated when a leader that lacks its last records takes over, or a broker
// loses what it had not synced. Other records then get those offsets, and a consumer that
// went on where it was would skip them. So after each change of leader and each failure,
// the leader is asked where the epoch of our last record ends (KIP-320). Fetches name the
// leader's epoch, so that no change goes unnoticed.

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"

	"github.com/segmentio/kafka-go/protocol"

	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// errCut ends the reading for a moment, since a partition cannot move back while
// its records are being handed over.
var errCut = errors.New("a partition must be read from an earlier offset")

// position is the offset of a record, and the epoch of the one before it.
type position struct {
	offset int64
	epoch  int32
}

// furthest returns how far we believe that we know the partition's log.
func (p *partition) furthest() position {
	if p.skip != nil && p.skip.To > p.fetched {
		return position{p.skip.To, p.skip.Epoch}
	}
	return position{p.fetched, p.epochs.before(p.fetched)}
}

// needsCheck reports whether the leader can and must confirm our position.
func (p *partition) needsCheck() bool {
	return !p.confirmed && p.leaderEpoch != broker.NoEpoch && p.furthest().epoch != broker.NoEpoch
}

// check asks the leader whether its log has all that we have read of each claim.
func (f *fetcher) check() error {
	version, err := f.conn.Version(f.ctx, protocol.OffsetForLeaderEpoch)
	if errors.Is(err, broker.ErrUnspoken) {
		for i := range f.claims {
			f.judge(&f.claims[i], position{unknown, broker.NoEpoch})
		}
		return nil
	} else if err != nil {
		return err
	}
	answer, err := f.conn.Exchange(f.ctx, broker.Request{Key: protocol.OffsetForLeaderEpoch, Version: version, Body: [][]byte{f.encodeCheck()}})
	if err != nil {
		return err
	}
	for i := range f.claims {
		f.claims[i].fault = errUnanswered
	}
	r := broker.Reader{Rest: answer}
	r.Int32() // throttle time
	for range r.Count() {
		topic := r.Text()
		for range r.Count() {
			fault := broker.Code(r.Int16())
			name := Partition{topic, r.Int32()}
			var end position
			end.epoch = r.Int32()
			end.offset = r.Int64()
			i := slices.IndexFunc(f.claims, func(k claim) bool { return k.Partition == name })
			if r.Err != nil || i < 0 {
				return cmp.Or(r.Err, errUnanswered)
			}
			f.claims[i].fault = fault
			if fault == nil {
				f.judge(&f.claims[i], end)
			}
		}
	}
	return r.Err
}

func (f *fetcher) encodeCheck() (w broker.Writer) {
	w.Int32(-1) // not a replica
	f.encodeClaims(&w, func(k claim) {
		w.Int32(k.askedEpoch)
		w.Int32(k.known.epoch)
	})
	return w
}

// judge acts on the end of the leader's last epoch that is not later than ours.
func (f *fetcher) judge(k *claim, end position) {
	f.mu.Lock()
	defer f.mu.Unlock()
	k.confirmed = k.leaderEpoch == k.askedEpoch
	if end.offset < 0 || end.epoch < 0 {
		return // The leader cannot tell.
	}
	// If it has never had our epoch, none of the records that we read in it are its own.
	if ours := k.epochs.endOf(end.epoch); end.epoch < k.known.epoch && ours != unknown && ours < end.offset {
		end = position{ours, k.epochs.before(ours)}
	}
	if end.offset >= k.known.offset {
		// A fetch may have seen more of the old log than was handed over.
		k.epochs.dropFrom(k.fetched)
		return
	}
	f.env.Warn("the partition's log was truncated, so reading goes back to where it differs",
		slog.String("partition", k.String()), slog.Int64("offset", k.known.offset), slog.Int64("next", end.offset))
	k.cut = &end
	f.wake()
}

func (c *Consumer) anyCut() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		if p.cut != nil {
			return true
		}
	}
	return false
}

// applyCuts moves partitions back, while nothing reads.
func (c *Consumer) applyCuts() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		if p.cut != nil {
			c.moveBack(p, *p.cut)
			p.cut = nil
		}
	}
}

func (c *Consumer) moveBack(p *partition, to position) {
	if p.skip != nil && p.skip.To > to.offset {
		p.skip.To = to.offset
		p.skip.Epoch = to.epoch
	}
	p.epochs.dropFrom(min(to.offset, p.handed))
	if to.offset > p.handed {
		return
	}
	// Events that are still on their way may now be the only copies.
	c.keepMark = c.lastMark
	p.fetched = to.offset
	p.handed = to.offset
	p.safe = min(p.safe, to.offset)
	p.epochs.add(to.offset-1, to.epoch)
	if p.committed > to.offset {
		p.committed = unknown // Nothing is fetched until it has been replaced.
	}
	for i := range c.pending {
		k := &c.pending[i]
		if k.partition == p && k.offset > to.offset {
			k.shorten(min(k.linear, uint64(k.offset-to.offset)))
			k.offset = to.offset
		}
	}
}
