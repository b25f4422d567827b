package journal

import "github.com/flumec/flumec/runtime/internal/store/record"

// A sync for each put of a trickle would cost much CPU, so the agent gathers such puts
// for a moment and then calls Release. Meanwhile their records are written ahead: put in
// the file with no sync, and not published. A killed process then loses none of them,
// since a start takes every intact record of the last segment.

// maxAheadBytes is more than a trickle brings at once. What is written ahead is written
// twice, and for more than this that would cost.
const maxAheadBytes = 64 << 10

// writtenAhead is how much of the queued group is in the active segment's file already.
type writtenAhead struct {
	bytes, puts int
}

// Release implements channel.Gatherer.
func (j *Journal) Release() {
	j.writer.released.Store(true)
	j.writer.wake()
}

// storeOrWriteAhead deals with the queued puts.
func (w *writer) storeOrWriteAhead() {
	// The flag is cleared first, so that a Release during the work is not lost.
	released := w.released.Swap(false)
	unstored := w.unstoredBytes.Load()
	if unstored == 0 {
		return
	}
	// Gathering ends well before the queue is so long that Reserve refuses.
	mayWait := w.journal.env.Gathering && !released && unstored < maxUnstoredBytes/2
	if mayWait {
		written := w.writeAhead()
		if written {
			return
		}
	}
	w.tryStore()
}

// writeAhead writes the queued records to where appendRecords will put them, and changes
// nothing else. So appendRecords writes the same bytes once more, and meets any failure
// itself. It reports false if the records are many, need a new segment, or could not be written.
func (w *writer) writeAhead() bool {
	if w.active == nil || len(w.storing.puts) > 0 {
		return false
	}
	start := w.active.size + int64(w.ahead.bytes)

	w.queueMu.Lock()
	// Put only appends, so these bytes stay as they are after the lock is let go.
	records := w.queued.records[w.ahead.bytes:]
	puts := w.queued.puts[w.ahead.puts:]
	placed := 0
	for i, put := range puts {
		record.SetJoined(records[placed:], w.ahead.puts+i > 0)
		record.Place(records[placed:], put.Seq, start+int64(placed))
		placed += record.Length(records[placed:])
	}
	w.queueMu.Unlock()

	fitsSegment := start+int64(len(records)) <= w.segmentLimit()
	if len(records) > maxAheadBytes || !fitsSegment {
		return false
	}
	if len(records) == 0 {
		return true
	}
	if _, err := w.activeFile.WriteAt(records, start); err != nil {
		return false
	}
	w.ahead.bytes += len(records)
	w.ahead.puts += len(puts)
	return true
}
