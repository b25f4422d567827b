package taildir

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/source/internal/writers"
)

const (
	// turnTime is how long one file may keep the others waiting.
	turnTime = time.Second
	// strayPoll is how often a file is looked at while nothing reports its changes.
	strayPoll = 200 * time.Millisecond
	// idlePoll is the same for such a file once it is idle.
	idlePoll = time.Second
	// pollSpacing is the time from one look to the next, over all files that have long been quiet.
	pollSpacing = 5 * time.Millisecond
	// strayWait is the least time that a renamed file is given for late writes.
	strayWait = 5 * time.Second
	// deletedWait is the same for a deleted file, whose space we are holding.
	deletedWait = time.Second
)

// errChanged says that a file was cut or moved during its turn.
var errChanged = errors.New("the file changed")

// putError is a failure of the output, as opposed to one of a file.
type putError struct{ error }

func (t *tailer) keepReading(ctx context.Context) error {
	for ctx.Err() == nil {
		busy, err := t.serveNext(ctx)
		if err != nil {
			return err
		}
		if !busy {
			gather.Of(t.out).Hurry() // The last turns may have had nothing to put.
			select {
			case <-t.work:
			case <-ctx.Done():
			}
		}
	}
	return nil
}

// serveNext gives the first file in the queue its turn, if there is one.
func (t *tailer) serveNext(ctx context.Context) (bool, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f := t.dequeue()
	if f == nil {
		return false, nil
	}

	err := t.turn(ctx, f)
	if err == nil || ctx.Err() != nil {
		return true, ctx.Err()
	}
	if put, ok := errors.AsType[putError](err); ok {
		t.enqueue(f)
		return true, put.error
	}
	if errors.Is(err, errChanged) || errors.Is(err, io.EOF) {
		t.enqueueAfter(f, strayPoll)
		return true, nil
	}
	t.failed[f] = struct{}{}
	t.failures.Add(1)
	t.env.Warn("cannot read a file, will retry", slog.String("file", f.path), component.Err(err))
	if f.state.isNamed() {
		t.release(f) // A stale descriptor, as on NFS, never recovers.
	} else if time.Since(f.grew) > max(t.config.IdleTimeout, strayWait) {
		t.giveUp(f)
	}
	return true, nil
}

// turn reads a file up to the end that it has now, or until its time is up.
func (t *tailer) turn(ctx context.Context, f *file) error {
	ready, err := t.inspect(f)
	if !ready {
		return err
	}
	if f.isFresh() && t.awaitsOriginal(f) {
		return nil
	}
	if f.isArchive() {
		t.passOver(f)
		return nil
	}
	if f.guided {
		t.startAt(f, position{})
	}
	if err := t.measure(ctx, f); err != nil {
		return err
	}

	began, end := time.Now(), f.end()
	if end != f.lastEnd || f.grew.IsZero() {
		f.lastEnd = end
		f.grew = began
	}
	t.noteExtent(f)
	quiet := began.Sub(f.grew)
	flush := t.flushAfter(f, quiet)
	if flush != flushNothing {
		f.seen = f.read.offset
	}

	for lines := int64(0); f.seen < end; {
		limit := t.maxLines - lines
		if f.state.goesFirst() {
			limit = maxEvents
		}
		turnIsOver := !f.state.goesFirst() && (limit <= 0 || time.Since(began) > turnTime)
		// The scanner may have closed the file while the last piece was put.
		if ctx.Err() != nil || !f.isChecked() || turnIsOver {
			t.enqueue(f)
			return ctx.Err()
		}
		n, err := t.readPiece(ctx, f, end, flush, int(min(limit, maxEvents)))
		if err != nil {
			return err
		}
		lines += int64(n)
	}
	if !f.isQueued() {
		f.on(caughtUp)
		t.planNextTurn(f, quiet, flush)
	}
	return nil
}

// noteExtent records what would be lost with the file, and from when on a
// rotation could hold that.
func (t *tailer) noteExtent(f *file) {
	if f.unzip && !f.layout.unzipped.complete {
		f.extent = max(f.extent, f.end()) // A damaged file may hold less than the log did.
		return
	}
	f.extent = f.end()
	switch {
	case f.unzip:
	case !f.state.isNamed():
		f.since = 0
	case f.isFresh() && f.extent > 0:
		f.since = max(f.since, f.modified)
	default:
		f.since = max(f.since, f.modified+1)
	}
}

// noteIdle records that a log with nothing to read has no unread rotation either,
// though a compressor may have finished the last one after the log's last line.
func (f *file) noteIdle() {
	if f.since == 0 || f.isQueued() || f.read.offset < f.extent {
		return
	}
	now, err := statPath(f.path)
	if err == nil && now.version() == f.version() {
		f.since = max(f.since, time.Now().Add(-clockSlack).UnixNano())
	}
}

// flushAfter says what has waited long enough at the end of a file that has been
// quiet for some time. Half a line waits for as long as its writer is known to be there.
func (t *tailer) flushAfter(f *file, quiet time.Duration) flush {
	if unzipped := f.layout.unzipped; unzipped != nil && unzipped.complete {
		return flushAll
	}
	if quiet >= t.idleTime(f) && !t.expectsMore(f) {
		return flushAll
	}
	if t.cutter.joins() && quiet >= min(t.cutter.Timeout, t.idleTime(f)) {
		return flushRecord
	}
	return flushNothing
}

// expectsMore reports whether an idle file must not be taken for finished yet. One
// with a name and no half line can be, since it is opened again when it changes.
func (t *tailer) expectsMore(f *file) bool {
	if f.layout.sized.mayHideLines() || t.awaitsSuccessor(f) {
		return true
	}
	if f.state.isNamed() && f.read.offset >= f.end() {
		return false
	}
	return writers.Of(f.handle.file) == writers.Some
}

// awaitsSuccessor reports whether a new file has taken the name of a stray, and waits for
// its turn. It may be a longer copy, which needs the stray's position however late that is.
func (t *tailer) awaitsSuccessor(f *file) bool {
	next := t.byPath[f.path]
	return next != nil && next != f && next.isFresh() && next.isQueued()
}

// planNextTurn follows a turn that has reached the end of a file.
func (t *tailer) planNextTurn(f *file, quiet time.Duration, flush flush) {
	if flush == flushAll {
		t.finish(f, quiet)
		return
	}
	wait := t.idleTime(f) - quiet
	switch {
	case wait <= 0:
		wait = t.pollPause(idlePoll, quiet)
	case !f.state.isNamed() || f.layout.sized != nil:
		wait = min(wait, t.pollPause(strayPoll, quiet))
	}
	if t.cutter.joins() && flush == flushNothing && f.read.offset < f.end() {
		wait = min(wait, t.cutter.Timeout-quiet)
	}
	t.enqueueAfter(f, wait)
}

// pollPause returns how long to leave a file whose changes nothing reports. Among
// many files it grows while the file is quiet, so that a rotation of thousands is
// not followed by minutes of polling them all.
func (t *tailer) pollPause(least, quiet time.Duration) time.Duration {
	longest := time.Duration(len(t.files)) * pollSpacing
	return max(least, min(quiet, longest))
}

// finish closes a file that has been read, and is idle.
func (t *tailer) finish(f *file, quiet time.Duration) {
	if f.unzip {
		t.abandon(f) // A damaged file holds less than the log did.
		t.unzipped[f.version()] = true
	}
	if !f.state.isNamed() {
		t.giveUp(f)
		return
	}
	t.release(f)
	if f.layout.sized != nil {
		// A write through a mapping changes nothing that a scan would see.
		t.enqueueAfter(f, t.pollPause(idlePoll, quiet))
		return
	}
	f.stopTimer()
	f.noteIdle()
}

// passOver closes a compressed file, whose bytes are no lines.
func (t *tailer) passOver(f *file) {
	f.extent = 0
	f.on(caughtUp)
	if !f.state.isNamed() {
		t.giveUp(f)
		return
	}
	t.env.Warn("a group matches a compressed file, of which only the unread end of a log is read", slog.String("file", f.path))
	t.release(f)
	f.stopTimer()
}

// idleTime returns how long a file must not grow to be taken for finished.
func (t *tailer) idleTime(f *file) time.Duration {
	switch {
	case f.state.isNamed():
		return t.config.IdleTimeout
	case f.deleted:
		return deletedWait
	}
	return max(t.config.IdleTimeout, strayWait)
}
