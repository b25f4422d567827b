package consumer

import (
	"slices"
	"sort"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/kafka/broker"
)

// unknown is an offset that has yet to be learnt.
const unknown = -1

// partition is the state of an assigned partition, guarded by the consumer's mutex.
// Each offset is that of the next record.
type partition struct {
	Partition
	id      broker.TopicID
	deleted bool // Its topic has been, so its offsets mean nothing any more.

	fetched   int64
	handed    int64
	safe      int64
	committed int64
	signature string // the metadata of the committed offset
	end       int64
	endSeen   time.Time
	skip      *skip // of the bookmark, if it has exceptions; it changes only while nothing reads

	epochs    epochs
	lastTime  int64     // of the last record batch that was fetched, or 0
	confirmed bool      // The present leader has all that we have read.
	cut       *position // where it is to move back to

	leader      string
	leaderEpoch int32
	surveyedAt  time.Time // when those were asked for
	watchedAt   time.Time // when it was last routed, or taken by a fetcher
	busy        bool      // A fetcher has it.
	served      time.Time // when a fetch last returned some of it
	err         error
	failures    int
	failedAt    time.Time
	retryAt     time.Time
}

func newPartition(name Partition, at position) *partition {
	p := &partition{Partition: name, fetched: at.offset, handed: at.offset, safe: at.offset, end: unknown, leaderEpoch: broker.NoEpoch}
	if at.offset != unknown {
		p.epochs.add(at.offset-1, at.epoch)
	}
	return p
}

// sawEnd records where the partition ended at some time, unless that is old news.
func (p *partition) sawEnd(end int64, at time.Time) {
	if at.After(p.endSeen) {
		p.end, p.endSeen = end, at
	}
}

// checkpoint says that a partition is safe up to an offset once a mark is.
type checkpoint struct {
	partition *partition
	offset    int64
	mark      uint64
	// The last linear marks up to this one stand for one offset each.
	linear uint64
	// Where marks do not count events, the records since the partition's previous
	// checkpoint may be in any put from firstMark to mark.
	firstMark uint64
}

// shorten leaves out the last n of the events that stand for one offset each.
func (k *checkpoint) shorten(n uint64) {
	k.offset -= int64(n)
	k.mark -= n
	k.linear -= n
}

// record adds the checkpoints of a batch that was put. Their marks count its events.
func (c *Consumer) record(batch []checkpoint, receipt Receipt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, k := range batch {
		k.partition.handed = k.offset
		if k.partition.deleted {
			c.keepMark = receipt.Mark
		}
		switch {
		case c.settings.Counted != nil:
			k.mark += receipt.Mark - uint64(receipt.Events)
		case i+1 < len(batch) && batch[i+1].partition == k.partition:
			continue // The next has the same mark, and goes further.
		default:
			k.firstMark = min(c.lastMark+1, receipt.Mark)
			k.mark = receipt.Mark
			k.linear = 0
		}
		c.pending = append(c.pending, k)
	}
	c.lastMark = receipt.Mark
}

// keepWhatIsHanded has a stop save the undelivered events of every put so far.
func (c *Consumer) keepWhatIsHanded() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keepMark = c.lastMark
}

// settle moves each partition's safe offset as far as the receiver allows, and
// reports whether more is to come.
func (c *Consumer) settle() (pending bool) {
	safe := c.receiver.Safe()
	c.mu.Lock()
	defer c.mu.Unlock()
	n := 0
	for ; n < len(c.pending) && c.pending[n].mark <= safe; n++ {
		c.pending[n].partition.safe = c.pending[n].offset
	}
	if c.pending = slices.Delete(c.pending, 0, n); len(c.pending) == 0 {
		return false
	}
	if next := c.pending[0]; next.mark-safe <= next.linear {
		next.partition.safe = next.offset - int64(next.mark-safe)
	}
	return true
}

// minThinAt is many more checkpoints than a flow has, unless an event waits for long.
const minThinAt = 1 << 14

// thin keeps the checkpoints behind such an event from growing for ever. It drops some
// for which a later one of their partition can stand in.
func (c *Consumer) thin() {
	c.mu.Lock()
	due := len(c.pending) >= max(c.thinAt, minThinAt)
	c.mu.Unlock()
	if !due {
		return
	}
	var delivered channel.Spans
	if c.settings.Counted != nil {
		delivered = c.settings.Counted()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.pending) == 0 {
		return
	}
	// The older half ends with a whole batch, so that a bookmark can be made there.
	lastMark := c.pending[len(c.pending)/2].mark
	half := sort.Search(len(c.pending), func(i int) bool { return c.pending[i].mark > lastMark })
	last := map[*partition]int{}
	for i, k := range c.pending[:half] {
		last[k.partition] = i
	}
	var kept []checkpoint
	for i, k := range c.pending[:half] {
		isLast := last[k.partition] == i
		switch {
		case c.settings.Counted == nil && isLast:
			k.firstMark = c.pending[0].firstMark
			k.mark = lastMark
			kept = append(kept, k)
		case c.settings.Counted != nil && (isLast || delivered.Missing(k.mark-k.linear, k.mark) > 0):
			kept = append(kept, k)
		}
	}
	c.pending = append(kept, c.pending[half:]...)
	c.thinAt = len(c.pending) * 3 / 2
}

// adopt makes the assigned partitions, with the group's offsets, ours. One that
// we had before goes on where it was, so that events which still wait in the
// channel are not read twice.
func (c *Consumer) adopt(committed map[Partition]groupOffset) {
	c.mu.Lock()
	defer c.mu.Unlock()
	partitions := make(map[Partition]*partition, len(committed))
	for name, stored := range committed {
		id := c.ids[name.Topic]
		if isOfPredecessor(stored.signature, id) {
			stored = groupOffset{position: position{unknown, broker.NoEpoch}}
			delete(c.original, name.Topic)
		}
		offset := stored.offset
		p := c.partitions[name]
		if p == nil || p.deleted || offset > p.handed || offset != unknown && offset < p.committed {
			p = newPartition(name, stored.position)
		}
		p.id = id
		p.committed = offset
		p.signature = stored.signature
		p.safe = max(p.safe, offset)
		partitions[name] = p
	}
	c.partitions = partitions
	c.applySkips()
	// Another member may have got further meanwhile, and offsets never move back.
	c.pending = slices.DeleteFunc(c.pending, func(k checkpoint) bool {
		return partitions[k.partition.Partition] != k.partition || k.offset <= k.partition.committed
	})
	for i := range c.pending {
		k := &c.pending[i]
		k.linear = min(k.linear, uint64(k.offset-k.partition.committed))
	}
}

// Lag returns how many offsets of this member's partitions are not yet safe.
func (c *Consumer) Lag() (lag int64) {
	c.settle()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, p := range c.partitions {
		if p.safe != unknown {
			lag += max(p.end-p.safe, 0)
		}
	}
	return lag
}
