package journal

import "github.com/flumec/flumec/runtime/internal/store/record"

// maxAhead is more bytes than a trickle brings at once. Writing those twice would cost.
const maxAhead = 64 << 10

// Release implements channel.Gatherer.
func (j *Journal) Release() {
	j.writer.released.Store(true)
	j.writer.wake()
}

// storeOrWriteAhead deals with the queued puts. While the agent gathers them, their
// records are only written, so that they outlive a killed process.
func (w *writer) storeOrWriteAhead() {
	// The flag is cleared first, so that a Release during the work is not lost.
	released := w.released.Swap(false)
	switch unwritten := w.unwritten.Load(); {
	case unwritten == 0:
	case released || !w.env.Gathering || unwritten >= maxUnwritten/2 || !w.writeAhead():
		w.attempt()
	}
}

// writeAhead writes the queued records to where append will put them, and changes
// nothing else. So append writes the same bytes once more, and any failure is its to
// meet. It reports false if the records are many, need a new segment, or could not be written.
func (w *writer) writeAhead() bool {
	if w.active == nil || len(w.writing.puts) > 0 {
		return false
	}
	w.mu.Lock()
	// Put only appends, and leaves these bytes alone.
	data, puts := w.queued.bytes[w.ahead.bytes:], w.queued.puts[w.ahead.puts:]
	start := w.active.size + int64(w.ahead.bytes)
	at := 0
	for _, put := range puts {
		at += record.HeaderSize + record.Place(data[at:], put.Seq, start+int64(at)).Size
	}
	w.mu.Unlock()

	if len(data) > maxAhead || start+int64(len(data)) > w.sizeLimit() {
		return false
	}
	if len(data) == 0 {
		return true
	}
	if _, err := w.file.WriteAt(data, start); err != nil {
		return false
	}
	w.ahead.bytes += len(data)
	w.ahead.puts += len(puts)
	return true
}
