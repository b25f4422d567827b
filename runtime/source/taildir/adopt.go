package taildir

import (
	"io"
	"log/slog"
	"slices"

	"github.com/flumec/flumec/runtime/source/internal/packed"
)

// logOf returns the followed log of which a file is a rotation, going by its name.
func (t *tailer) logOf(a alias) (log alias, found bool) {
	for _, path := range logsOf(a.path) {
		if f := t.byPath[path]; f != nil {
			return f.alias, true
		}
	}
	return alias{}, false
}

// adoptByName is adoptRotations for a file whose lines were not found.
func (t *tailer) adoptByName(f *file, listings []*listing) (found bool) {
	isUnread := f.isFresh() && f.extent > 0 && withoutCompression(f.path) == f.path
	if log, isRotation := t.logOf(f.alias); isRotation && isUnread {
		// It may have got another number as it was compressed.
		return t.adoptRotations(log, listings, f.since)
	}
	return t.adoptRotations(f.alias, listings, f.since)
}

// adoptRotations queues the rotations of a log that were made since a time and
// never seen, as when it was rotated twice while the agent was down. It reports
// whether there is any rotation as new as that.
func (t *tailer) adoptRotations(log alias, listings []*listing, since int64) (found bool) {
	if since == 0 {
		return false // Nothing says which are new.
	}
	if _, isRotation := t.logOf(log); isRotation {
		return false // Those that have since had its number are its log's business.
	}
	for _, l := range listings {
		for _, place := range log.places() {
			for _, s := range slices.Backward(l.rotations[place]) {
				plain := withoutCompression(s.path)
				isBeingCompressed := plain != s.path && plain != place && l.byPath[plain]
				if s.modified >= since && !isBeingCompressed && t.adopt(s, log) {
					found = true
				}
			}
		}
	}
	return found
}

// adopt has a rotation read from its top, and reports whether it can be read.
func (t *tailer) adopt(s *sighting, log alias) bool {
	var format packed.Format
	if withText(s, func(_ io.ReaderAt, found packed.Format) { format = found }) != nil {
		return false
	}
	if format != packed.Plain && format != packed.Gzip {
		t.failures.Add(1)
		t.env.Warn("a rotation that may hold unread lines is compressed in a format that cannot be read",
			slog.String("file", s.path), slog.String("format", string(format)))
		return false
	}
	if known := t.knownAs(s); known != nil {
		isPassedOver := format == packed.Gzip && !known.unzip && known.state.isNamed() && known.unzippedAt != s.modified
		if !isPassedOver {
			return true
		}
	}
	if t.unzipped[s.version()] || t.isClaimed(s) || t.isOwn(s.path, log) {
		return true
	}
	f := t.follow(s, log)
	t.swapProgress(f, progress{readAs: f.alias, unzip: format == packed.Gzip, guessed: true})
	if f.state.isNamed() {
		f.on(matched) // It is read to its end before its successor.
	}
	t.enqueueFirst(f)
	t.pin(f)
	return true
}
