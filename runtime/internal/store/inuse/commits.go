package inuse

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
)

// Behind a file channel, a sink repeats nothing after a crash. With each commit the channel
// stores a note of how long every unfinished file then is. The next start cuts each file
// back to that, and the channel delivers the rest again.
//
// So a file must stay in the journal, under its in-use name, until the commit that covers
// its last event is synced: see AfterCommit and SyncCommits.
//
// A note is the journal's run, its last key, and then the key and the size of each file, all
// as uvarints. A file with a later key was made after the commit. One with an earlier key
// that is not listed was finished by then, or is from an earlier run.

// applyNote follows load, and marks each file to be cut at its last commit.
func (j *Journal) applyNote(note []byte) {
	var numbers []uint64
	for len(note) > 0 {
		n, length := binary.Uvarint(note)
		if length <= 0 {
			return
		}
		numbers = append(numbers, n)
		note = note[length:]
	}
	if len(numbers) < 2 || len(numbers)%2 != 0 || j.run == 0 || numbers[0] != j.run {
		return // Keeping a file whole can only repeat events.
	}

	lastKey := int64(numbers[1])
	for key, e := range j.entries {
		if key > lastKey {
			e.cutAt(0)
		}
	}
	for i := 2; i < len(numbers); i += 2 {
		if e := j.entries[int64(numbers[i])]; e != nil {
			e.cutAt(int64(numbers[i+1]))
		}
	}
}

// cutAt has the marks say that nothing after a size was committed.
func (e *Entry) cutAt(size int64) {
	e.Flushed = size
	e.Sent = math.MaxInt64
	if e.summed() && e.content.synced.size > size {
		// Those bytes were synced too, so the file is whole up to there without a checksum.
		e.content.synced = prefix{size: size}
		e.content.sums = nil
	}
}

// beginRun comes before the journal is written afresh. The marks then have all that the old note said.
func (j *Journal) beginRun() {
	j.run = 0
	if j.commits != nil {
		j.run = rand.Uint64N(math.MaxUint64) + 1
	}
	j.firstKeyOfRun = j.lastKey + 1
}

// AppendNote does the work of sink.Committer. Each file's flushed events must be those
// that the transaction commits.
func (j *Journal) AppendNote(dst []byte) []byte {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.off {
		return dst
	}
	dst = binary.AppendUvarint(dst, j.run)
	dst = binary.AppendUvarint(dst, uint64(j.lastKey))
	for key, e := range j.entries {
		if key >= j.firstKeyOfRun {
			dst = binary.AppendUvarint(dst, uint64(key))
			dst = binary.AppendUvarint(dst, uint64(e.toCommit))
		}
	}
	return dst
}

func (j *Journal) markFlushed(e *Entry, size int64) {
	if j.commits == nil {
		return
	}
	j.mu.Lock()
	e.toCommit = size
	commitFollows := j.inTransaction
	j.mu.Unlock()
	// Between transactions a format writes what it puts last, which the next start must not cut.
	if !commitFollows {
		j.storeNote()
	}
}

func (j *Journal) storeNote() {
	_ = j.commits.StoreNote(j.AppendNote(nil)) // The channel has warned.
}

// BeginTransaction is called by each Write.
func (j *Journal) BeginTransaction() {
	if j.commits == nil {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.inTransaction = true
}

// AfterCommit calls finish once all that has been flushed is committed: at once, or from
// Committed. If a stop comes in between it is never called, and the next start finishes the file.
func (j *Journal) AfterCommit(finish func()) {
	j.mu.Lock()
	waits := j.inTransaction
	if waits {
		j.waiting = append(j.waiting, finish)
	}
	j.mu.Unlock()
	if !waits {
		finish()
	}
}

// Committed does the work of sink.Committer.
func (j *Journal) Committed() {
	j.mu.Lock()
	waiting := j.waiting
	j.waiting = nil
	j.inTransaction = false
	j.mu.Unlock()
	for _, finish := range waiting {
		finish()
	}
}

// SyncCommits comes after AfterCommit, and before a file gets its last name or leaves the
// journal. Otherwise a power cut could bring back events that can no longer be cut.
func (j *Journal) SyncCommits() {
	if j.commits != nil {
		_ = j.commits.Sync() // The channel has warned, and the file must be finished all the same.
	}
}
