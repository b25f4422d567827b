package taildir

import (
	"io"
	"time"

	"github.com/flumec/flumec/runtime/source/internal/packed"
)

const (
	// copyWait is how long the copy of a log waits for the log to be cut.
	copyWait = 3 * time.Second
	// maxOriginals bounds how many files that begin alike are compared with a new one.
	maxOriginals = 16
)

// suspicion is that a new file is the copy of a log that is about to be cut.
type suspicion struct {
	until time.Time
	// The copy is still being made while its size grows towards the log's.
	size, logSize int64
}

// awaitsOriginal reports whether a file of which nothing has been read must not be
// read now, because it has lines that were read from another. It takes over the
// position of a log that has gone. A log that is still there may be about to be
// cut, and then hands its position over. If no cut follows, this is a file in its
// own right.
func (t *tailer) awaitsOriginal(f *file) bool {
	if f.seen > 0 || f.size == 0 {
		return false
	}
	if s := f.suspicion; s != nil {
		if s.size < f.size && s.size < s.logSize {
			s.size = f.size
			s.until = time.Now().Add(copyWait)
		}
		if wait := time.Until(s.until); wait > 0 {
			t.enqueueAfter(f, wait)
			return true
		}
	}

	var original *file
	for _, log := range t.beginningAs(f) {
		switch {
		case t.succeeds(f, log):
			t.handOver(log, f, log.read, f.layout.format)
			t.enqueueFirst(f)
			return true
		case f.guessed && t.isGzipOfDeleted(f, log):
			// This cannot wait like a backup, since the log is forgotten as soon as it has been read.
			t.swapProgress(f, progress{readAs: f.alias, unzippedAt: f.modified})
			t.passOver(f)
			return true
		case log.guided && log.state.isOver(): // None of its lines is known to be safe.
		case f.isArchive() || log.state.isOver() && !f.guessed:
		case t.hasLostItsLines(log) && !log.state.isOver() && t.mayBeCopy(f, log):
			// The log's turn settles who has its position.
			t.enqueue(log)
			t.enqueueAfter(f, strayPoll)
			if f.suspicion == nil || time.Since(f.suspicion.until) < listingLife {
				f.suspect(log)
				return true
			}
		case t.mayBeCopy(f, log):
			original = log
		}
	}
	switch {
	case original == nil:
		return false
	case f.suspicion == nil:
		f.suspect(original)
		t.enqueueAfter(f, copyWait)
		return true
	case f.guessed:
		// It is a backup, which no group asks for.
		t.swapProgress(f, progress{readAs: f.alias})
		t.passOver(f)
		return true
	}
	return false
}

func (f *file) suspect(log *file) {
	if f.suspicion == nil {
		f.suspicion = &suspicion{until: time.Now().Add(copyWait), size: f.size, logSize: log.extent}
	}
}

// beginningAs returns the files and orphans whose first bytes a file has too.
func (t *tailer) beginningAs(f *file) (logs []*file) {
	top, _ := t.top(f.handle.text, window) // The turn reports what cannot be read.
	for _, key := range t.heads.keysOf(top) {
		taken := 0
		for log := range t.heads.files[key] {
			if taken < maxOriginals || log.path == f.path {
				logs = append(logs, log)
				taken++
			}
		}
	}
	return logs
}

// succeeds reports whether a new file has the lines of a log that can no longer be read.
func (t *tailer) succeeds(f, log *file) bool {
	if log.state.isNamed() {
		return false
	}
	if f.layout.format == packed.Gzip {
		// The log went before its gzip file was there.
		isRotation := log.isNamedLike(f.location) && f.modified >= log.since-int64(clockSlack)
		return log.state == gone && isRotation && !t.unzipped[f.version()] && !isAt(log.location, log.id) && t.holds(f.handle.text, log.read)
	}
	if log.path != f.path || !f.state.isNamed() {
		return false
	}
	isRemounted := log.id.inode == f.id.inode
	isUnreachable := log.state == gone && !isAt(log.location, log.id)
	if log.handle != nil {
		now, err := statFile(log.handle.file)
		isUnreachable = err != nil || now.deleted
	}
	return (isRemounted || isUnreachable) && t.continues(log, f.status, f.handle.text)
}

// isGzipOfDeleted reports whether a gzip file holds just the lines of a log that
// its compressor has deleted, and that is read through its open descriptor.
func (t *tailer) isGzipOfDeleted(f, log *file) bool {
	if !f.unzip || log.unzip || log.handle == nil {
		return false
	}
	now, err := statFile(log.handle.file)
	if err != nil || !now.deleted {
		return false
	}
	end, err := t.positionAt(log.handle.file, now.size)
	if err != nil || !t.holds(f.handle.text, end) {
		return false
	}
	more, _ := t.peek(f.handle.text, now.size, 1) // What cannot be read cannot be sent either.
	return len(more) == 0
}

// withLog lets use read a log, unless it cannot be opened.
func withLog(log *file, use func(text io.ReaderAt)) {
	if log.handle != nil && !log.unzip {
		use(log.handle.file)
		return
	}
	at := &sighting{alias{path: log.location}, log.status}
	_ = withText(at, func(text io.ReaderAt, _ packed.Format) { use(text) }) // Its own turn reports an error.
}

// hasLostItsLines reports whether a log has been cut or has gone since its last turn.
func (t *tailer) hasLostItsLines(log *file) bool {
	holds := false
	withLog(log, func(text io.ReaderAt) { holds = t.holds(text, log.read) })
	return !holds
}

// mayBeCopy reports whether a file agrees with a log as far as both go.
func (t *tailer) mayBeCopy(f, log *file) bool {
	if f.unzip || f.size >= log.read.offset {
		return t.holds(f.handle.text, log.read)
	}
	end, err := t.positionAt(f.handle.text, f.size)
	agrees := true // Nothing can be said against it once the log has been cut.
	withLog(log, func(text io.ReaderAt) { agrees = t.holds(text, end) || !t.holds(text, log.read) })
	return err == nil && agrees
}
