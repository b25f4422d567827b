package taildir

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/source/internal/folder"
)

const (
	// copyWait is how long the copy of a log waits for the log to be cut.
	copyWait = 3 * time.Second
	// chaseTime is how long further renames of a stray are followed. It is less
	// than goneTime, so a file that has been read is never taken for new.
	chaseTime = 2 * time.Second
)

// inspect opens a file and makes sure that its position belongs to what it holds
// now. It reports whether the file is ready to be read.
func (t *tailer) inspect(f *file) (ready bool, err error) {
	if !f.gone.IsZero() {
		return false, nil
	}
	if f.handle == nil {
		if err := t.reopen(f); errors.Is(err, fs.ErrNotExist) {
			t.giveUp(f)
			return false, nil
		} else if err != nil {
			return false, err
		}
	}
	s, err := statFile(f.handle)
	if err != nil {
		return false, err
	}
	unread := f.lastSize - f.read.offset
	f.status = s

	if !f.checked {
		was := f.generation
		f.generation = generation(f.handle)
		f.recycled = f.recycled || was != 0 && f.generation != 0 && was != f.generation
	}
	same := false
	switch {
	case f.recycled:
	case f.unproven:
		same, err = t.prove(f)
	default:
		same, err = t.holds(f.handle, f.read)
	}
	if err != nil {
		return false, err
	}
	if same {
		if f.checked = true; f.size < f.seen {
			f.seen = f.read.offset
		}
		return true, nil
	}

	copied := t.handOver(f)
	if !copied {
		t.abandon(f, unread)
	}
	if f.stray && !f.checked {
		// Some other file has the inode, and no group asks for it.
		f.size, f.deleted = 0, true
		t.giveUp(f)
		return false, nil
	}
	if !f.recycled {
		t.truncations.Add(1)
		t.env.Warn("a file was truncated or replaced, and is read from its top",
			slog.String("file", f.path), slog.Int64("position", f.read.offset))
	}
	f.startAt(position{})
	f.checked, f.recycled, f.lastSize, f.grew = true, false, f.size, time.Now()
	nudge(t.saveNow)
	if copied {
		t.enqueue(f)
	}
	return !copied, nil
}

// reopen opens a file, under a new name in its folder if need be.
func (t *tailer) reopen(f *file) error {
	t.makeRoom(needUnread)
	dir, _ := folder.Split(f.path)
	err := t.acquire(f)
	for try := 0; try < 3 && errors.Is(err, fs.ErrNotExist); try++ {
		if try > 0 || !f.stray {
			delete(t.inodes, dir) // It is out of date.
		}
		t.lose(f)
		found, ok := t.inodesOf(dir)[f.id.inode]
		if !ok || found.id != f.id || !f.mayBe(found.path) {
			break
		}
		f.location = found.path
		err = t.acquire(f)
	}
	return err
}

// mayBe reports whether the file could have been renamed to a path that has its
// inode. With sums to check later, any path will do.
func (f *file) mayBe(path string) bool {
	return !f.unproven && (f.read.offset > 0 || f.generation != 0) || rotatedName(f.path, path)
}

// rotatedName reports whether a path looks like an uncompressed rotation of
// another, as app.log.1 and app-1.log do of app.log.
func rotatedName(from, to string) bool {
	switch filepath.Ext(to) {
	case ".gz", ".bz2", ".xz", ".zst", ".lz4", ".zip", ".Z":
		return false
	}
	dir, name := folder.Split(from)
	stem, _, _ := strings.Cut(name, ".")
	return strings.HasPrefix(to, folder.Join(dir, stem))
}

// origin is where and when a file left its group.
type origin struct {
	path  string
	group *group
	left  time.Time
}

// catchStrays follows files that were renamed out of their groups, even before
// any scan saw them.
func (t *tailer) catchStrays(renames []rename) {
	maps.DeleteFunc(t.origins, func(_ string, o origin) bool { return time.Since(o.left) > chaseTime })
	for _, r := range renames {
		o := t.origins[r.from]
		if g := t.groupFor(r.from); g != nil && !t.store.owns(r.from) {
			o = origin{r.from, g, time.Now()}
		}
		delete(t.origins, r.from)
		if delete(t.origins, r.to); o.group != nil && t.groupFor(r.to) == nil {
			t.origins[r.to] = o
		}
	}
	var seen []sighting
	for _, r := range renames {
		if o, ok := t.origins[r.to]; ok {
			if s, err := statPath(r.to); err == nil && s.mode.IsRegular() {
				seen = append(seen, sighting{r.to, o.group, s})
			}
		}
	}
	slices.SortStableFunc(seen, func(a, b sighting) int { return cmp.Compare(a.modified, b.modified) })
	for _, s := range seen {
		f := t.files[s.id]
		if f == nil {
			f = &file{status: s.status, stray: true}
			t.name(f, t.origins[s.path].path, s.group)
			t.files[s.id] = f
			nudge(t.saveNow)
		}
		if f.stray || !isAt(f.path, f.id) {
			t.lose(f)
			f.location, f.gone, f.rotated = s.path, time.Time{}, true
			t.enqueue(f)
			t.pin(f)
		}
	}
}

// inodes are the regular files of a folder.
type inodes map[uint64]sighting

func (t *tailer) inodesOf(dir string) inodes {
	if t.inodes[dir] == nil {
		found := inodes{}
		_ = folder.Each(dir, func(entry fs.DirEntry) { // A rescan reports a folder's errors.
			path := folder.Join(dir, entry.Name())
			if s, err := statPath(path); err == nil && s.mode.IsRegular() {
				found[s.id.inode] = sighting{path: path, status: s}
			}
		})
		t.inodes[dir] = found
	}
	return t.inodes[dir]
}

// handOver looks beside a file that has been cut for the copy made before the
// cut. The copy takes over the position, and is read next.
func (t *tailer) handOver(f *file) bool {
	if f.unproven || f.read.offset == 0 {
		return false
	}
	dir, _ := folder.Split(f.path)
	var candidates []sighting
	_ = folder.Each(dir, func(entry fs.DirEntry) { // A rescan reports a folder's errors.
		path := folder.Join(dir, entry.Name())
		if !rotatedName(f.path, path) {
			return
		}
		s, err := statPath(path)
		if known := t.files[s.id]; err == nil && s.mode.IsRegular() && (known == nil || known.read.offset == 0) {
			candidates = append(candidates, sighting{path: path, status: s})
		}
	})
	slices.SortFunc(candidates, oldestFirst)
	for _, s := range slices.Backward(candidates) {
		at, ok := t.positionInCopy(s, f.read)
		if !ok {
			continue
		}
		c := t.files[s.id]
		if c == nil {
			c = &file{status: s.status, location: s.path, stray: true}
			t.name(c, f.path, f.group)
			t.files[s.id] = c
		}
		c.safe, c.unsafe, c.gone = f.safe, slices.Clone(f.unsafe), time.Time{}
		c.seen = 0
		t.advance(c, at)
		c.queued, c.rotated = true, true
		t.queue = slices.Insert(slices.DeleteFunc(t.queue, func(o *file) bool { return o == c }), 0, c)
		return true
	}
	return false
}

// positionInCopy returns where to go on in a file, if it is a copy of the one in
// which p was reached.
func (t *tailer) positionInCopy(s sighting, p position) (position, bool) {
	handle, err := openFile(s.path)
	if err != nil {
		return p, false
	}
	defer handle.Close() //nolint:errcheck // It was only read.
	if s.size < p.offset && t.beginsLike(handle, p) {
		// We read lines that were written between the copy and the cut.
		end, err := t.positionAt(handle, s.size)
		return end, err == nil
	}
	same, err := t.holds(handle, p)
	return p, same && err == nil
}

// awaitsCut reports whether a new file should not be read yet, because it seems
// to be the copy of a log that is about to be cut: app.log.1 with the first bytes
// of app.log. If no cut follows, it is a file in its own right.
func (t *tailer) awaitsCut(f *file, quiet time.Duration) bool {
	if f.seen > 0 {
		return false
	}
	dir, _ := folder.Split(f.path)
	for i := len(f.path) - 1; i > len(dir); i-- {
		if log := t.byPath[f.path[:i]]; log != nil && t.beginsLike(f.handle, log.read) {
			if _, err := t.inspect(log); err == nil {
				t.enqueue(log)
			}
			return quiet < copyWait || f.queued
		}
	}
	return false
}
