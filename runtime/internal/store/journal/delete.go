package journal

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/flumec/flumec/runtime/component"
)

// worthDeleting is the size from which an idle journal deletes its active segment.
// Below it, making the next file would cost more than the space is worth.
const worthDeleting = 256 << 10

// deleteScope says whether the active segment may be deleted too.
type deleteScope int

const (
	keepActive deleteScope = iota
	includeActive
)

// deleteFinished deletes the segments that have nothing left to deliver.
func (w *writer) deleteFinished(scope deleteScope) {
	j := w.journal
	j.noticeTakeoverDone()
	finished := w.finishedSegments(scope)
	if len(finished) == 0 {
		return
	}

	// The checkpoint goes first. After a power cut an older one would count on these
	// segments, and their events would be reported as lost.
	_ = j.SyncCommits() // It has warned.
	if j.checkpoint.outdated.Load() {
		return
	}
	for _, s := range finished {
		if err := w.deleteSegment(s); err != nil {
			j.env.Warn("cannot delete a file whose events are delivered", component.Err(err))
		}
	}
}

func (w *writer) finishedSegments(scope deleteScope) []*segment {
	j := w.journal
	j.mu.Lock()
	defer j.mu.Unlock()
	var finished []*segment
	for _, s := range j.segments {
		if s.first > j.next.position {
			break // The rest are unread, and a backlog has many.
		}
		if s == w.active && scope == keepActive {
			continue
		}
		if j.finished.Gap(s.first).Start >= s.end {
			finished = append(finished, s)
		}
	}
	return finished
}

// deleteSegment leaves the segment listed if it fails, so that it is tried again.
func (w *writer) deleteSegment(s *segment) error {
	j := w.journal
	// The space of a file comes back only when nobody has it open.
	var closeErr error
	if s == w.active {
		closeErr = w.closeSegment()
	}
	j.reader.closeIfReading(s)

	removeErr := j.options.FS.Remove(s.path)
	err := errors.Join(closeErr, removeErr)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}

	j.mu.Lock()
	defer j.mu.Unlock()
	j.segments = slices.DeleteFunc(j.segments, func(other *segment) bool { return other == s })
	return nil
}
