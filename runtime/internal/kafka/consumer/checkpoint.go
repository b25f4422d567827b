package consumer

import (
	"slices"
	"sort"

	"github.com/flumec/flumec/runtime/channel"
)

// minThinAt is many more checkpoints than a flow has, unless an event waits for long.
const minThinAt = 1 << 14

// checkpoint says that a partition is safe up to an offset once a mark is.
//
// A source's marks count puts, so a batch becomes safe as a whole. A channel's marks count
// events, and then a checkpoint also covers a run: {offset: 50, mark: 13, runLength: 3} says
// that events 10, 11 and 12 are the records 47, 48 and 49.
type checkpoint struct {
	partition *partition
	offset    int64
	mark      uint64
	// runLength is 0 where marks count puts.
	runLength uint64
	// firstMark is 0 where marks count events. Otherwise the records since the partition's
	// previous checkpoint may be in any put from firstMark to mark.
	firstMark uint64
}

// runStart returns the number of the first event of the run.
func (point *checkpoint) runStart() uint64 { return point.mark - point.runLength }

// extendRun adds the next record as the next event.
func (point *checkpoint) extendRun() {
	point.offset++
	point.mark++
	point.runLength++
}

// shortenRun leaves out the last n events of the run.
func (point *checkpoint) shortenRun(n uint64) {
	point.offset -= int64(n)
	point.mark -= n
	point.runLength -= n
}

// recordPut notes a batch that the receiver has taken. The marks of the batch's
// checkpoints count its own events, and are here turned into the receiver's.
func (c *Consumer) recordPut(batch []checkpoint, receipt Receipt, mustSave bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, point := range batch {
		point.partition.handed = point.offset
		if point.partition.deleted {
			mustSave = true
		}
		if c.settings.marksCountEvents() {
			eventsBefore := receipt.Mark - uint64(receipt.Events)
			point.mark += eventsBefore
			c.checkpoints = append(c.checkpoints, point)
			continue
		}
		// All of the batch has one mark, so a partition needs only the last of its neighbours.
		superseded := i+1 < len(batch) && batch[i+1].partition == point.partition
		if !superseded {
			point.firstMark = min(c.lastMark+1, receipt.Mark)
			point.mark = receipt.Mark
			point.runLength = 0
			c.checkpoints = append(c.checkpoints, point)
		}
	}
	c.lastMark = receipt.Mark
	if mustSave {
		c.mustSaveMark = receipt.Mark
	}
}

// advanceSafeOffsets moves each partition's safe offset as far as the receiver allows, and
// reports whether all that was handed over is safe.
func (c *Consumer) advanceSafeOffsets() (allSafe bool) {
	safeMark := c.receiver.Safe()
	c.mu.Lock()
	defer c.mu.Unlock()
	passed := 0
	for _, point := range c.checkpoints {
		if point.mark > safeMark {
			break
		}
		point.partition.safe = point.offset
		passed++
	}
	c.checkpoints = slices.Delete(c.checkpoints, 0, passed)
	if len(c.checkpoints) == 0 {
		return true
	}

	// The first part of the next run may be safe too.
	next := c.checkpoints[0]
	unsafeEvents := next.mark - safeMark
	if unsafeEvents <= next.runLength {
		next.partition.safe = next.offset - int64(unsafeEvents)
	}
	return false
}

// thinCheckpoints keeps the checkpoints behind an event that waits for long from growing for
// ever. Of the older half, it drops those for which a later one of their partition can stand
// in. That only makes offsets safe later, never sooner.
func (c *Consumer) thinCheckpoints() {
	c.mu.Lock()
	due := len(c.checkpoints) >= max(c.thinAt, minThinAt)
	c.mu.Unlock()
	if !due {
		return
	}
	var delivered channel.Spans
	if c.settings.marksCountEvents() {
		delivered = c.settings.Delivered()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	all := c.checkpoints
	if len(all) == 0 {
		return // They have become safe meanwhile.
	}
	// The older half ends with a whole batch, so that a bookmark can be made there.
	middleMark := all[len(all)/2].mark
	half := sort.Search(len(all), func(i int) bool { return all[i].mark > middleMark })
	var kept []checkpoint
	if c.settings.marksCountEvents() {
		kept = dropDeliveredRuns(all[:half], delivered)
	} else {
		kept = mergePuts(all[:half])
	}
	c.checkpoints = slices.Concat(kept, all[half:])
	c.thinAt = len(c.checkpoints) * 3 / 2
}

// dropDeliveredRuns keeps each partition's last checkpoint, and those that a bookmark
// needs in order to name an undelivered event's record.
func dropDeliveredRuns(points []checkpoint, delivered channel.Spans) (kept []checkpoint) {
	last := lastOfEachPartition(points)
	for i, point := range points {
		if i == last[point.partition] || delivered.Missing(point.runStart(), point.mark) > 0 {
			kept = append(kept, point)
		}
	}
	return kept
}

// mergePuts keeps each partition's last checkpoint, as if all had been one batch.
func mergePuts(points []checkpoint) (kept []checkpoint) {
	last := lastOfEachPartition(points)
	for i, point := range points {
		if i == last[point.partition] {
			point.firstMark = points[0].firstMark
			point.mark = points[len(points)-1].mark
			kept = append(kept, point)
		}
	}
	return kept
}

func lastOfEachPartition(points []checkpoint) map[*partition]int {
	last := map[*partition]int{}
	for i, point := range points {
		last[point.partition] = i
	}
	return last
}
