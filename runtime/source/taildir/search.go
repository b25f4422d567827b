package taildir

import (
	"errors"
	"io/fs"
	"slices"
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
	// A guide may be the claim on a later file that has got the same inode.
	if p.since == 0 || p.guided {
		return p.since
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
