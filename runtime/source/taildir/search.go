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

const (
	// clockSlack is the longest tick of any file system's clock.
	clockSlack = 2 * time.Second
	// maxSearches is how often a file is looked for before it is given up.
	maxSearches = 2
)

// search looks for the lines of a file that is not where it was: in the same inode
// under a new name, or else in a copy. It queues whatever it finds.
func (t *tailer) search(f *file) error {
	if f.state.isNamed() {
		t.unname(f)
	}
	if f.missed.IsZero() {
		f.missed = time.Now()
	}
	var listings []*listing
	for _, dir := range f.folders() {
		l, wait := t.listingSince(dir, f.missed)
		if l == nil {
			t.enqueueAfter(f, wait)
			return nil
		}
		listings = append(listings, l)
	}
	// Whatever has moved since then is looked for in a new listing.
	f.missed = time.Time{}

	if s, found := t.findRenamed(f, listings); found {
		t.relocate(f, s)
		t.adoptRotations(f.alias, listings, f.afterRename(s.modified))
		t.makeRoom(needUnread)
		if errors.Is(t.acquire(f), fs.ErrNotExist) {
			return errChanged
		}
		t.enqueueFirst(f)
		return nil
	}

	found, err := t.findCopy(f, listings)
	if err != nil {
		return err
	}
	if found == nil {
		// With no line read, only its name can tell a copy.
		if t.adoptByName(f, listings) && f.isFresh() {
			f.extent = 0
		}
		// A listing can miss a file that is renamed or compressed meanwhile.
		f.searches++
		if f.searches < maxSearches {
			return errChanged
		}
		if t.byPath[f.path] != nil {
			f.since = 0 // Or each start would look once more for rotations that have been read.
		}
		f.deleted = f.deleted || f.hasNoInode()
		t.giveUp(f)
		return nil
	}
	log, since := f.alias, f.after(found.modified)
	heir := t.follow(found.sighting, log)
	t.handOver(f, heir, found.at, found.format)
	t.adoptRotations(log, listings, since)
	t.enqueueFirst(heir)
	return nil
}

// after returns the value of since for the rotations that follow one with the file's lines.
func (p progress) after(modified int64) int64 {
	if p.since == 0 {
		return 0
	}
	return max(p.since, modified)
}

// afterRename is after for a file that was found by its inode. With no line read, nothing
// shows whether it was copied and cut before its rename, so earlier rotations count too.
func (f *file) afterRename(modified int64) int64 {
	if f.isFresh() {
		return f.since
	}
	return f.after(modified)
}

// folders returns those in which the file's rotations are.
func (a alias) folders() (dirs []string) {
	for _, place := range a.places() {
		dir, _ := folder.Split(place)
		dirs = append(dirs, dir)
	}
	return slices.Compact(dirs)
}

func (t *tailer) findRenamed(f *file, listings []*listing) (*sighting, bool) {
	for _, l := range listings {
		s, found := l.byInode[f.id.inode]
		if !found || !f.mayBe(s.path) {
			continue
		}
		// A saved position has no device.
		if owner := t.files[s.id]; owner == f || owner == nil && t.files[f.id] != f {
			return s, true
		}
	}
	return nil, false
}

// mayBe reports whether the file could have been renamed to a path that has its
// inode. With sums to check later, any path will do.
func (f *file) mayBe(path string) bool {
	if !f.read.bare && (f.read.offset > 0 || f.generation != 0) {
		return true
	}
	return f.isNamedLike(path) && (f.unzip || withoutCompression(path) == path)
}

// relocate has a stray or an orphan read from where it has been found.
func (t *tailer) relocate(f *file, s *sighting) {
	if t.files[s.id] != f {
		t.removeOrphan(f)
		t.files[s.id] = f
		t.name(f, f.alias)
	}
	f.status = s.status
	f.location = s.path
}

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

// follow returns the file that was sighted. Unless a group matches it, it becomes
// a stray whose events are those of a log.
func (t *tailer) follow(s *sighting, log alias) *file {
	f := t.files[s.id]
	if f != nil && f.state.isNamed() {
		return f
	}
	if f == nil {
		f = &file{state: draining}
		t.files[s.id] = f
	} else if f.state.isOver() {
		t.swapProgress(f, progress{}) // It is of a file that had the inode before.
		f.generation = 0
	}
	t.name(f, log)
	f.status = s.status
	f.location = s.path
	f.grew = time.Now()
	f.on(displaced)
	return f
}

// handOver moves the progress of a stray or an orphan to the file that now has its lines.
func (t *tailer) handOver(from, to *file, at position, format packed.Format) {
	moved := t.swapProgress(from, progress{})
	moved.readAs = to.alias
	moved.seen = 0
	moved.since = 0
	if to.state.isNamed() && format == packed.Plain {
		moved.since = to.modified // It may be saved before its next turn, and must lead to its own rotations.
	}
	moved.extent = min(moved.extent, max(moved.extent-moved.read.offset, 0)+at.offset)
	moved.unzip = format == packed.Gzip
	moved.guessed = false
	moved.wasCut = false
	t.swapProgress(to, moved)
	t.advance(to, at)
	t.discard(from)
	to.generation = 0
	to.shrank = false
	if to.state.isNamed() {
		to.on(matched)
	}
	t.pin(to)
}

// isBeingRead reports whether a file has a position of its own.
func (t *tailer) isBeingRead(s *sighting) bool {
	known := t.knownAs(s)
	return known != nil && !known.isFresh()
}

// knownAs returns the followed file that was sighted, or nil. An inode that has
// turned up under a new name may belong to another file by now.
func (t *tailer) knownAs(s *sighting) *file {
	f := t.files[s.id]
	if f == nil || f.isChecked() {
		return f
	}
	hasMoved := f.location != s.path
	if f.state.isNamed() {
		hasMoved = !slices.Contains(f.readAs.places(), s.path)
	}
	if !hasMoved || !t.isAnother(f, s) {
		return f
	}
	f.generation = 0
	if f.state.isOver() {
		t.discard(f)
	} else {
		t.startOver(f, true)
	}
	return t.files[s.id]
}

// isAnother reports whether a sighted file has the inode of f and is not f.
func (t *tailer) isAnother(f *file, s *sighting) (another bool) {
	if handle, err := openFile(s.path); err == nil {
		now := generation(handle)
		_ = handle.Close() // It was only opened.
		if now != 0 && f.generation != 0 {
			return now != f.generation
		}
	}
	_ = withText(s, func(text io.ReaderAt, format packed.Format) { // Its own turn reports an error.
		wasPacked := f.unzip || f.layout.format != packed.Plain
		if format != packed.Plain && !wasPacked && f.extent > 0 {
			another = true
		} else if f.read.key().length > 0 {
			now, err := t.positionAt(text, f.read.offset)
			another = err != nil || !now.sameBytes(f.read) && !t.wasEdited(text, f.read, now)
		}
	})
	return another
}

// isClaimed reports whether a saved position will find a file by its inode.
func (t *tailer) isClaimed(s *sighting) bool {
	return slices.ContainsFunc(t.orphans[s.id.inode], func(o *file) bool {
		return !o.state.isOver() && o.mayBe(s.path) && !t.isAnother(o, s)
	})
}

// version tells a finished file from any other, whatever it is renamed to.
type version struct {
	id             fileID
	size, modified int64
}

func (s status) version() version { return version{s.id, s.size, s.modified} }
