package taildir

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/source/internal/folder"
	"github.com/flumec/flumec/runtime/source/internal/packed"
)

// copyOfLog is a file that holds the lines of a log.
type copyOfLog struct {
	*sighting
	format packed.Format
	at     position // where to go on in it
}

// findCopy returns the newest file that holds what has been read of f, or nil. A
// plain one goes before a gzip file, which may be unfinished while both are there.
func (t *tailer) findCopy(f *file, listings []*listing) (*copyOfLog, error) {
	if f.read.key().length == 0 {
		return nil, nil
	}
	isUnlisted := func(other *file) bool { return !other.state.isNamed() || !t.isListed(other) }
	if found := t.findDeletedCopy(f, isUnlisted); found != nil {
		return found, nil
	}
	var candidates []*sighting
	for _, l := range listings {
		candidates = append(candidates, t.beginningLike(l, f.read)...)
	}
	slices.Reverse(candidates)
	rank := func(s *sighting) (n int) {
		if strings.HasSuffix(s.path, ".gz") {
			n += 2
		}
		if !f.isNamedLike(s.path) {
			n++
		}
		return n
	}
	slices.SortStableFunc(candidates, func(a, b *sighting) int { return rank(a) - rank(b) })

	for _, s := range candidates {
		if t.isBeingRead(s) || t.isOwn(s.path, f.alias) {
			continue
		}
		var found *copyOfLog
		err := withText(s, func(text io.ReaderAt, format packed.Format) {
			if at, ok := t.positionInCopy(f, s, text, format); ok {
				found = &copyOfLog{s, format, at}
			}
		})
		if errors.Is(err, fs.ErrNotExist) {
			return nil, errChanged // It has been renamed or compressed in its turn.
		}
		if found == nil {
			continue
		}
		if found.format == packed.Gzip {
			// The compressor may have deleted its input only after the listing.
			isInput := func(other *file) bool { return other.location == withoutCompression(s.path) }
			found = cmp.Or(t.findDeletedCopy(f, isInput), found)
		}
		return found, nil
	}
	return nil, nil
}

// findDeletedCopy looks among some of the open files for a copy that has been compressed
// since it was opened. It would otherwise be read as well as the gzip file.
func (t *tailer) findDeletedCopy(f *file, among func(*file) bool) *copyOfLog {
	stems := f.stems()
	for _, other := range t.open {
		if !other.isFresh() || other.unzip || !hasAnyPrefix(other.location, stems) || other.location == f.path {
			continue
		}
		if !among(other) {
			continue
		}
		// The last scan may have seen the copy before anything was written to it.
		now, err := statFile(other.handle.file)
		if err != nil || !now.deleted || now.size == 0 {
			continue
		}
		s := &sighting{alias{path: other.location}, now}
		if at, ok := t.positionInCopy(f, s, other.handle.file, packed.Plain); ok {
			return &copyOfLog{s, packed.Plain, at}
		}
	}
	return nil
}

// isListed reports whether the last listing of a file's folder has it.
func (t *tailer) isListed(f *file) bool {
	dir, _ := folder.Split(f.location)
	l := t.listings[dir]
	return l != nil && l.byPath[f.location]
}

// positionInCopy returns where to go on in a file that begins like f, if it is a copy.
func (t *tailer) positionInCopy(f *file, s *sighting, text io.ReaderAt, format packed.Format) (position, bool) {
	p := f.read
	isSuccessor := s.path == f.path || s.path == f.target
	if isSuccessor {
		return p, t.continues(f, s.status, text)
	}
	looksRotated := f.isNamedLike(s.path) && s.modified >= f.since-int64(clockSlack)
	if format == packed.Plain && s.size < p.offset {
		// We read lines that were written between the copy and the cut.
		end, err := t.positionAt(text, s.size)
		return end, err == nil && f.wasCut && s.modified >= f.since-int64(copyWait)
	}
	if !t.holds(text, p) {
		return p, false
	}
	if f.guided && !f.wasCut {
		return p, looksRotated // Channels would skip the lines of a twin.
	}
	return p, looksRotated || t.isDistinctive(text, p) || f.wasCut && s.size == p.offset
}

// continues reports whether a file that has taken the name of another is the same
// log: the same inode after a remount, or a copy that was moved into place.
func (t *tailer) continues(old *file, next status, text io.ReaderAt) bool {
	if !t.holds(text, old.read) {
		return false
	}
	if next.id.inode == old.id.inode && next.id.device != old.id.device {
		return true
	}
	// A short file that is written anew may well say the same again.
	isLonger := next.size > old.read.offset
	return old.read.offset >= window || isLonger && t.isDistinctive(text, old.read)
}

// hasExactCopy reports whether a rotation holds just what was read of a file.
func (t *tailer) hasExactCopy(f *file) bool {
	var listings []*listing
	for _, dir := range f.folders() {
		l := t.listings[dir]
		if l == nil || l.cost <= cheapListing || time.Since(l.began) > listingPause*l.cost {
			l = t.listAll(dir)
		}
		listings = append(listings, l)
	}
	found, err := t.findCopy(f, listings)
	return err != nil || found != nil && f.isNamedLike(found.path)
}
