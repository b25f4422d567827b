package consumer

import (
	"slices"
	"time"
)

// unknown is an offset that has yet to be learnt.
const unknown = -1

// partition is the state of an assigned partition, guarded by the consumer's mutex.
// Each offset is that of the next record.
type partition struct {
	Partition
	fetched   int64
	handed    int64
	safe      int64
	committed int64
	end       int64
	endSeen   time.Time

	leader   string
	busy     bool      // A fetcher has it.
	served   time.Time // when a fetch last returned some of it
	err      error
	failures int
	retryAt  time.Time
}

func newPartition(name Partition, committed int64) *partition {
	return &partition{Partition: name, fetched: committed, handed: committed, safe: committed, committed: committed, end: unknown}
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

// adopt makes the assigned partitions, with the group's offsets, ours. One that
// we had before goes on where it was, so that events which still wait in the
// channel are not read twice.
func (c *Consumer) adopt(committed map[Partition]int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	partitions := make(map[Partition]*partition, len(committed))
	for name, offset := range committed {
		p := c.partitions[name]
		if p == nil || offset > p.handed || offset != unknown && offset < p.committed {
			p = newPartition(name, offset)
		}
		p.committed, p.safe = offset, max(p.safe, offset)
		partitions[name] = p
	}
	c.partitions = partitions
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
