package taildir

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source/internal/folder"
)

const (
	// The position of a file that has gone is kept for goneTime, or for outageTime
	// if its folder has gone too, as when a volume is not mounted.
	goneTime   = time.Minute
	outageTime = 24 * time.Hour
)

// directory is a folder in which groups look for files.
type directory struct {
	groups  []*group
	stamp   folder.Stamp
	matches map[string]*group // by path, as of the last listing
}

// sighting is a file found under a path.
type sighting struct {
	path  string
	group *group
	status
}

// notices is what the system has reported.
type notices struct {
	paths   []string // that have changed
	renames []rename // in order
	all     bool     // Everything needs a look.
	// namesChanged is set if there was more than writes.
	namesChanged bool
}

type rename struct{ from, to string }

func oldestFirst(a, b sighting) int {
	return cmp.Or(cmp.Compare(a.modified, b.modified), cmp.Compare(a.path, b.path))
}

// notice looks at paths that the system says have changed.
func (t *tailer) notice(paths []string) growth {
	var seen []sighting
	for _, path := range paths {
		if g := t.groupFor(path); g != nil {
			seen = t.look(seen, path, g)
		}
	}
	grown := t.growthOf(seen)
	t.apply(seen, true)
	return grown
}

// groupFor returns the group that wants a path, or nil.
func (t *tailer) groupFor(path string) *group {
	dir, name := folder.Split(path)
	if d := t.dirs[dir]; d != nil {
		return t.match(d, name)
	}
	return nil
}

// pin opens a file that has or may get unread lines, if there is room. It can
// then be read after it is deleted, however long it waits for its turn.
func (t *tailer) pin(f *file) {
	if f.handle == nil && (f.size > f.read.offset || f.size == 0) && t.makeRoom(needNone) {
		_ = t.acquire(f) // Its turn tries again, and reports.
	}
}

// rescan looks at every file of every group, and reports whether one had changed.
func (t *tailer) rescan() bool {
	t.scans++
	t.findDirectories()
	var seen []sighting
	for dir, d := range t.dirs {
		if d.stamp.Stale(dir) || !t.config.CachePatternMatching {
			t.list(dir, d)
		}
		for path, g := range d.matches {
			seen = t.look(seen, path, g)
		}
	}
	t.watcher.sweep()
	changed := t.apply(seen, false)

	expired := func(f *file) bool {
		age := time.Since(f.gone)
		if f.gone.IsZero() || age < goneTime || len(f.unsafe) > 0 {
			return false
		}
		dir, _ := folder.Split(f.path)
		return age > outageTime || t.dirs[dir] != nil
	}
	for id, f := range t.files {
		switch {
		case expired(f):
			delete(t.files, id)
		case !f.stray && f.scan != t.scans:
			t.lose(f)
		case f.retry:
			t.enqueue(f)
		}
	}
	for inode, files := range t.restored {
		if t.restored[inode] = slices.DeleteFunc(files, expired); len(t.restored[inode]) == 0 {
			delete(t.restored, inode)
		}
	}
	return changed
}

// findDirectories brings dirs up to date, and watches them before they are listed.
func (t *tailer) findDirectories() {
	groups := map[string][]*group{}
	passed := func(dir string) { t.unwatched(t.watcher.add(dir, watchFolders)) }
	for _, g := range t.groups {
		missing := true
		found := func(dir string) {
			missing, groups[dir] = false, append(groups[dir], g)
			t.unwatched(t.watcher.add(dir, watchFiles))
		}
		info, err := os.Stat(g.root)
		if err == nil && info.IsDir() {
			expand(g.root, g.below, found, passed, t.unlisted)
		} else {
			parent := g.root
			for last := ""; parent != last && !isDir(parent); {
				last = parent
				parent, _ = folder.Split(parent)
			}
			passed(parent)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				t.unlisted(err)
			}
		}
		if missing && !g.missing {
			t.env.Log.Warn("a group has no folder yet, and waits for one", "group", g.Name, "folder", g.Files.Dir)
		}
		g.missing = missing
	}
	maps.DeleteFunc(t.dirs, func(dir string, d *directory) bool { return !slices.Equal(d.groups, groups[dir]) })
	for dir, groups := range groups {
		if t.dirs[dir] == nil {
			t.dirs[dir] = &directory{groups: groups, matches: map[string]*group{}}
		}
	}
}

func (t *tailer) list(dir string, d *directory) {
	matches := make(map[string]*group, len(d.matches))
	err := folder.Each(dir, func(entry fs.DirEntry) {
		if g := t.match(d, entry.Name()); g != nil && !entry.IsDir() {
			matches[folder.Join(dir, entry.Name())] = g
		}
	})
	if err != nil {
		t.unlisted(err)
		d.stamp = folder.Stamp{}
		maps.Copy(matches, d.matches)
	}
	d.matches = matches
}

// match returns the first group that wants a name, or nil.
func (t *tailer) match(d *directory, name string) *group {
	for _, g := range d.groups {
		matched, err := g.Files.Name.Match([]byte(name))
		if matched {
			return g
		} else if err != nil {
			t.env.Warn("a group's pattern gave up on a name", slog.String("name", name), component.Err(err))
		}
	}
	return nil
}

// look adds the file at a path to seen, and takes the path from a file that has left it.
func (t *tailer) look(seen []sighting, path string, g *group) []sighting {
	if t.store.owns(path) {
		return seen
	}
	s, err := lstatPath(path)
	isLink := err == nil && s.mode&fs.ModeSymlink != 0
	if isLink {
		t.unwatched(t.watcher.add(path, watchTarget))
		s, err = statPath(path)
	}
	f := t.byPath[path]
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.failures.Add(1)
		t.env.Warn("cannot read a file, will retry", slog.String("file", path), component.Err(err))
		if f != nil {
			f.scan = t.scans
		}
		return seen
	}
	if f != nil && (err != nil || s.id != f.id || !s.mode.IsRegular()) {
		t.lose(f)
	}
	switch {
	case err != nil || s.mode.IsDir():
	case s.mode.IsRegular():
		t.unwatched(t.watcher.follow(path, s.id, isLink))
		seen = append(seen, sighting{path, g, s})
	default:
		t.env.Warn("a group matches something that is not a regular file, which is skipped", slog.String("file", path))
	}
	return seen
}

// lose makes a stray of a file that is no longer at its path.
func (t *tailer) lose(f *file) {
	if !f.stray {
		delete(t.byPath, f.path)
		f.stray, f.rotated, f.grew = true, true, time.Now()
		t.enqueue(f)
	}
}

// apply queues the files that have changed, oldest first, and reports whether
// there were any. A notice counts as a change, since times are coarse.
func (t *tailer) apply(seen []sighting, noticed bool) (changed bool) {
	clear(t.inodes)
	slices.SortFunc(seen, oldestFirst)
	for _, s := range seen {
		f := t.identify(s)
		f.scan = t.scans
		moved := f.stray || f.path != s.path && !isAt(f.path, f.id) // or else it has two names
		if moved {
			t.lose(f)
			t.name(f, s.path, s.group)
			f.location, f.stray, f.gone = s.path, false, time.Time{}
			t.byPath[s.path] = f
			nudge(t.saveNow)
		}
		if moved || noticed || s.size != f.size || s.modified != f.modified {
			changed = true
			f.status = s.status
			t.enqueue(f)
			t.pin(f)
		}
	}
	return changed
}

func isAt(path string, id fileID) bool {
	s, err := statPath(path)
	return err == nil && s.id == id
}

// identify returns the file that was sighted. A new one is a stray until it is named.
func (t *tailer) identify(s sighting) *file {
	f := t.files[s.id]
	if f == nil {
		if f = t.claim(s); f == nil {
			f = &file{stray: true}
		}
		f.status, t.files[s.id] = s.status, f
	}
	return f
}

func (t *tailer) unlisted(err error) {
	if !errors.Is(err, fs.ErrNotExist) {
		t.failures.Add(1)
		t.env.Warn("cannot list a folder, will retry", component.Err(err))
	}
}

func (t *tailer) unwatched(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.env.Warn("cannot watch for changes, so new lines wait for a rescan", component.Err(err))
	}
}
