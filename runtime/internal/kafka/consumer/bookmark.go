package consumer

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/flumec/flumec/runtime/channel"
)

// skip says which records of a partition need not be handed over again after a stop,
// though they lie past its committed offset. A bookmark is a JSON array of these.
type skip struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// From and Signature are what the group held at the stop. If it now holds anything
	// else, somebody has moved it, and the skip no longer applies.
	From      int64  `json:"from"`
	Signature string `json:"signature"`
	To        int64  `json:"to"`
	// Epoch is that of the record before To.
	Epoch int32 `json:"epoch"`
	// Except lists the offsets between the two that are still to be delivered.
	Except channel.Spans `json:"except,omitempty"`
}

// skipTo returns a skip from the partition's committed offset.
func (p *partition) skipTo(offset int64) *skip {
	if p.deleted {
		return &skip{From: unknown}
	}
	return &skip{Topic: p.Topic, Partition: p.Index, From: p.committed, Signature: p.signature, To: offset, Epoch: p.epochs.before(offset)}
}

// isEmpty reports whether it would skip nothing, or could never apply.
func (s *skip) isEmpty() bool {
	return s.From == unknown || s.To <= s.From || s.Except.Missing(uint64(s.From), uint64(s.To)) == 0
}

func (s *skip) covers(offset int64) bool {
	return offset < s.To && s.Except.Gap(uint64(offset)).Start == uint64(offset)
}

// Resume comes before Run. The records that the bookmark skips count as handed over
// with a mark, which is 0 if they were all delivered.
func (c *Consumer) Resume(bookmark []byte, mark uint64) {
	var skips []skip
	if json.Unmarshal(bookmark, &skips) != nil {
		return // That only repeats records.
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipMark = mark
	c.lastMark = mark
	c.skips = map[Partition]*skip{}
	for i, s := range skips {
		c.skips[Partition{s.Topic, s.Partition}] = &skips[i]
	}
}

// applySkips follows the first assignment. The mutex is held.
func (c *Consumer) applySkips() {
	for name, s := range c.skips {
		p := c.partitions[name]
		switch {
		case isOfPredecessor(s.Signature, c.ids[name.Topic]):
			delete(c.original, name.Topic)
		case p == nil || p.committed != s.From || p.signature != s.Signature:
		case len(s.Except) > 0:
			p.skip = s
		default:
			p.fetched = s.To
			p.handed = s.To
			p.epochs.add(s.To-1, s.Epoch)
			c.pending = append(c.pending, checkpoint{partition: p, offset: s.To, firstMark: c.skipMark, mark: c.skipMark})
		}
	}
	c.skips = nil
}

// BookmarkAt follows Run. It returns a bookmark that skips all that was handed over
// up to a mark, which is at least reached.
func (c *Consumer) BookmarkAt(reached uint64) (bookmark []byte, mark uint64) {
	c.finish()
	c.mu.Lock()
	defer c.mu.Unlock()
	skips := c.unusedSkips()
	for name, p := range c.partitions {
		skips[name] = p.skipTo(p.safe) // It is empty unless the last commit has failed.
	}
	mark = max(reached, c.skipMark, c.keepMark)
	for _, k := range c.pending {
		if k.firstMark > mark {
			break
		}
		mark = max(mark, k.mark)
		skips[k.partition.Partition] = k.partition.skipTo(k.offset)
	}
	return encodeSkips(skips), mark
}

// Bookmark follows Run, for a receiver whose marks count events. It returns a bookmark
// that skips just those that were delivered.
func (c *Consumer) Bookmark() []byte {
	c.finish()
	delivered := c.settings.Counted()
	c.mu.Lock()
	defer c.mu.Unlock()
	skips := c.unusedSkips()
	for name, p := range c.partitions {
		skips[name] = p.skipTo(p.handed)
	}
	for _, k := range c.pending {
		s := skips[k.partition.Partition]
		// The event before the mark is the record before the offset, and so on back.
		shift := uint64(k.offset) - k.mark
		for gap := delivered.Gap(k.mark - k.linear); gap.Start < k.mark; gap = delivered.Gap(gap.End) {
			s.Except.Add(gap.Start+shift, min(gap.End, k.mark)+shift)
		}
	}
	for name, p := range c.partitions {
		s := skips[name]
		// What the last bookmark said of records that were not reached again still holds.
		if old := p.skip; old != nil && old.To > s.To {
			for _, span := range old.Except {
				s.Except.Add(max(span.Start, uint64(max(s.To, 0))), span.End)
			}
			s.To = old.To
			s.Epoch = old.Epoch
		}
	}
	return encodeSkips(skips)
}

// unusedSkips returns a copy of those that still hold because the group was never joined.
func (c *Consumer) unusedSkips() map[Partition]*skip {
	skips := map[Partition]*skip{}
	maps.Copy(skips, c.skips)
	return skips
}

func encodeSkips(skips map[Partition]*skip) []byte {
	maps.DeleteFunc(skips, func(_ Partition, s *skip) bool { return s.isEmpty() })
	if len(skips) == 0 {
		return nil
	}
	data, _ := json.Marshal(slices.Collect(maps.Values(skips))) // Numbers and strings cannot fail.
	return data
}
