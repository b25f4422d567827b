package consumer

// The group holds one offset for each partition, so a stop can commit only up to the first
// event that is not safe. Later events may have been delivered, or saved by the agent. A
// bookmark names their records, so that the next start does not hand them over again.
// Without those names, records are repeated, and none is lost.

import (
	"encoding/json"
	"maps"

	"github.com/flumec/flumec/runtime/channel"
)

// storedBookmark is a bookmark as it is stored, in JSON.
type storedBookmark struct {
	Skips  []skip       `json:"skips,omitempty"`
	Memory *topicMemory `json:"memory,omitempty"`
}

// skip says which records of a partition need not be handed over again, though they lie past
// its committed offset.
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
		return &skip{From: unknownOffset}
	}
	return &skip{
		Topic:     p.name.Topic,
		Partition: p.name.Index,
		From:      p.committed,
		Signature: p.signature,
		To:        offset,
		Epoch:     p.epochs.before(offset),
	}
}

// isUseless reports whether it could never apply, or would skip nothing.
func (s *skip) isUseless() bool {
	if s.From == unknownOffset || s.To <= s.From {
		return true
	}
	return s.Except.Missing(uint64(s.From), uint64(s.To)) == 0
}

func (s *skip) appliesTo(p *partition) bool {
	return p.committed == s.From && p.signature == s.Signature
}

// covers reports whether the record at an offset is to be skipped.
func (s *skip) covers(offset int64) bool {
	if offset >= s.To {
		return false
	}
	excepted := s.Except.Gap(uint64(offset)).Start != uint64(offset)
	return !excepted
}

// exceptUndelivered adds the records of a checkpoint's run whose events are not delivered.
func (s *skip) exceptUndelivered(point checkpoint, delivered channel.Spans) {
	// Within a run, an event's number and its record's offset differ by a constant.
	toOffset := uint64(point.offset) - point.mark
	gap := delivered.Gap(point.runStart())
	for gap.Start < point.mark {
		s.Except.Add(gap.Start+toOffset, min(gap.End, point.mark)+toOffset)
		gap = delivered.Gap(gap.End)
	}
}

// extendBy adds what the previous bookmark said of the records that this run has not reached.
func (s *skip) extendBy(previous *skip) {
	if previous == nil || previous.To <= s.To {
		return
	}
	reached := uint64(max(s.To, 0))
	for _, span := range previous.Except {
		s.Except.Add(max(span.Start, reached), span.End)
	}
	s.To = previous.To
	s.Epoch = previous.Epoch
}

// Resume comes before Run. The records that the bookmark skips count as handed over
// with a mark, which is 0 if they were all delivered.
func (c *Consumer) Resume(bookmark []byte, mark uint64) {
	var stored storedBookmark
	if err := json.Unmarshal(bookmark, &stored); err != nil {
		return // That only repeats records.
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.skipMark = mark
	c.lastMark = mark
	c.skips = map[TopicPartition]*skip{}
	for i, s := range stored.Skips {
		c.skips[TopicPartition{s.Topic, s.Partition}] = &stored.Skips[i]
	}
	c.memory = stored.Memory
}

// applySkipsLocked uses the bookmark up, at the first assignment.
func (c *Consumer) applySkipsLocked() {
	for name, s := range c.skips {
		if isOfEarlierTopic(s.Signature, c.topicIDs[name.Topic]) {
			c.treatAsNewLocked(name.Topic)
			continue
		}
		p := c.partitions[name]
		if p == nil || !s.appliesTo(p) {
			continue
		}
		if len(s.Except) > 0 {
			// The records must be fetched again, and the batcher picks out the exceptions.
			p.skip = s
			continue
		}
		p.fetched = s.To
		p.handed = s.To
		p.epochs.add(s.To-1, s.Epoch)
		c.checkpoints = append(c.checkpoints, checkpoint{partition: p, offset: s.To, firstMark: c.skipMark, mark: c.skipMark})
	}
	c.skips = nil
}

// BookmarkAt follows Run, for a receiver whose marks count puts. It returns a bookmark that
// skips all that was handed over up to a mark, which is at least reached. The caller must
// save the undelivered events up to that mark.
func (c *Consumer) BookmarkAt(reached uint64) (bookmark []byte, mark uint64) {
	c.commitLastOnce()
	c.mu.Lock()
	defer c.mu.Unlock()
	skips := c.unusedSkipsLocked()
	for name, p := range c.partitions {
		skips[name] = p.skipTo(p.safe) // It is useless unless the last commit has failed.
	}
	mark = max(reached, c.skipMark, c.mustSaveMark)
	for _, point := range c.checkpoints {
		if point.firstMark > mark {
			break
		}
		// We cannot tell which records went in which of its puts, so it counts as a whole.
		mark = max(mark, point.mark)
		skips[point.partition.name] = point.partition.skipTo(point.offset)
	}
	return c.encodeBookmarkLocked(skips), mark
}

// Bookmark follows Run, for a receiver whose marks count events. It returns a bookmark
// that skips just those that were delivered.
func (c *Consumer) Bookmark() []byte {
	c.commitLastOnce()
	delivered := c.settings.Delivered()
	c.mu.Lock()
	defer c.mu.Unlock()
	skips := c.unusedSkipsLocked()
	for name, p := range c.partitions {
		skips[name] = p.skipTo(p.handed)
	}
	for _, point := range c.checkpoints {
		skips[point.partition.name].exceptUndelivered(point, delivered)
	}
	for name, p := range c.partitions {
		skips[name].extendBy(p.skip)
	}
	return c.encodeBookmarkLocked(skips)
}

// unusedSkipsLocked returns a copy of those that still hold because the group was never joined.
func (c *Consumer) unusedSkipsLocked() map[TopicPartition]*skip {
	skips := map[TopicPartition]*skip{}
	maps.Copy(skips, c.skips)
	return skips
}

// encodeBookmarkLocked returns nil if there is nothing to store.
func (c *Consumer) encodeBookmarkLocked(skips map[TopicPartition]*skip) []byte {
	stored := storedBookmark{Memory: c.rememberTopicsLocked()}
	for _, s := range skips {
		if !s.isUseless() {
			stored.Skips = append(stored.Skips, *s)
		}
	}
	if len(stored.Skips) == 0 && stored.Memory == nil {
		return nil
	}
	data, _ := json.Marshal(stored) // Numbers and strings cannot fail.
	return data
}
