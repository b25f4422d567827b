package consumer

// A partition cannot move back while its records are being handed over. So a fetcher only
// asks for that. The supervisor then returns errRewind, all fetchers are stopped, the
// partition is moved, and new fetchers go on in the same generation.

import "errors"

var errRewind = errors.New("a partition must be read from an earlier offset")

func (c *Consumer) requestRewindLocked(p *partition, to position) {
	p.rewindTo = &to
	c.wakeSupervisor()
}

// applyRewinds may be called only while no fetcher runs.
func (c *Consumer) applyRewinds() {
	var starts []Start
	c.mu.Lock()
	for _, p := range c.partitions {
		if p.mustRewind() {
			c.rewindLocked(p, *p.rewindTo)
			p.rewindTo = nil
			starts = append(starts, Start{TopicPartition: p.name, TopicID: p.topicID.Topic, Offset: unknownOffset})
		}
	}
	c.mu.Unlock()
	c.announce(starts)
}

func (c *Consumer) rewindLocked(p *partition, to position) {
	// The records that the bookmark knew from there on are no longer those in the log.
	if p.skip != nil && p.skip.To > to.offset {
		p.skip.To = to.offset
		p.skip.Epoch = to.epoch
	}
	p.epochs.dropFrom(min(to.offset, p.handed))
	if to.offset > p.handed {
		return // This run has handed over nothing of what is gone.
	}

	// Events that are still on their way may now be the only copies.
	c.mustSaveMark = c.lastMark
	p.fetched = to.offset
	p.handed = to.offset
	p.safe = min(p.safe, to.offset)
	p.epochs.add(to.offset-1, to.epoch)
	if p.committed > to.offset {
		p.committed = unknownOffset // Nothing is fetched until it has been replaced.
	}
	// When those events become safe, that says nothing of the records that now have their offsets.
	for i := range c.checkpoints {
		point := &c.checkpoints[i]
		if point.partition == p && point.offset > to.offset {
			gone := uint64(point.offset - to.offset)
			point.shortenRun(min(point.runLength, gone))
			point.offset = to.offset
		}
	}
}
