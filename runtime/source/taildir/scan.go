package taildir

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source/internal/writers"
)

const (
	// The position of a file that has gone is kept for goneTime, or for outageTime
	// if its folder has gone too, as when a volume is not mounted.
	goneTime   = time.Minute
	outageTime = 24 * time.Hour
)

// sighting is a file found under a path.
type sighting struct {
	alias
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

func oldestFirst(a, b *sighting) int {
	return cmp.Or(cmp.Compare(a.modified, b.modified), cmp.Compare(a.path, b.path))
}

// notice looks at paths that the system says have changed.
func (t *tailer) notice(paths []string) growth {
	var seen []*sighting
	for _, path := range paths {
		if g := t.groupFor(path); g != nil {
			seen = t.look(seen, path, g)
		}
	}
	grown := t.growthOf(seen)
	t.apply(seen, true)
	return grown
}

// rescan looks at the files of every group, and reports whether one had changed. Unless
// it is thorough, it leaves out those whose every change the system reports.
func (t *tailer) rescan(thorough bool) bool {
	t.scans++
	t.findDirectories()
	var seen []*sighting
	for dir, d := range t.dirs {
		namesMayDiffer := d.stamp.Stale(dir) || !t.config.CachePatternMatching
		if namesMayDiffer {
			t.list(dir, d)
		}
		trustsNotices := !thorough && !namesMayDiffer && writers.AreAllHere(dir)
		for path, g := range d.matches {
			f := t.byPath[path]
			if trustsNotices && f != nil && f.target == "" && t.watcher.keep(path, f.id) {
				f.scan = t.scans
				continue
			}
			seen = t.look(seen, path, g)
		}
	}
	t.watcher.sweep()
	changed := t.apply(seen, false)

	for _, f := range slices.Collect(t.allFiles()) {
		switch {
		case t.hasExpired(f):
			t.discard(f)
		case f.state.isNamed() && f.scan != t.scans:
			t.lose(f)
		}
	}
	for f := range t.failed {
		t.enqueue(f)
	}
	clear(t.failed)
	maps.DeleteFunc(t.listings, func(_ string, l *listing) bool { return time.Since(l.began) > listingLife })
	if len(t.listings) == 0 {
		clear(t.unzipped)
	}
	t.countUnmatched()
	return changed
}

// hasExpired reports whether the position of a file that is no longer read can be forgotten.
func (t *tailer) hasExpired(f *file) bool {
	if !f.state.isOver() || len(f.unsafe) > 0 {
		return false
	}
	age := time.Since(f.entered)
	if f.state == spent || age > outageTime {
		return true
	}
	if age < goneTime {
		return false
	}
	// The folder on which a volume was mounted is still there, on another device.
	dir, err := statPath(f.folders()[0])
	if err != nil {
		return false
	}
	return f.id.device == 0 || dir.id.device == f.id.device
}

// look adds the file at a path to seen, and takes the path from a file that has left it.
func (t *tailer) look(seen []*sighting, path string, g *group) []*sighting {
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
		a, wanted := t.aliasAt(path, g, isLink)
		if !wanted {
			return seen
		}
		t.unwatched(t.watcher.follow(path, s.id, isLink))
		seen = append(seen, &sighting{a, s})
	default:
		t.env.Warn("a group matches something that is not a regular file, which is skipped", slog.String("file", path))
	}
	return seen
}

// aliasAt returns the alias of the file at a path, and false if it is the agent's own.
func (t *tailer) aliasAt(path string, g *group, isLink bool) (a alias, wanted bool) {
	if f := t.byPath[path]; f != nil {
		return f.alias, true
	}
	a = alias{path: path, group: g}
	if isLink {
		a.target, _ = filepath.EvalSymlinks(path) // If it has just gone, so has the file.
	}
	return a, !t.isOwn(path, a)
}

// lose makes a stray of a file that is no longer at its path.
func (t *tailer) lose(f *file) {
	if f.state.isNamed() {
		t.unname(f)
		t.enqueue(f)
	}
}

func (t *tailer) unname(f *file) {
	t.logRotated(f)
	if t.byPath[f.path] == f {
		delete(t.byPath, f.path)
	}
	f.on(displaced)
	f.grew = time.Now()
}

// apply queues the files that have changed, oldest first, and reports whether
// there were any. A notice counts as a change, since times are coarse.
func (t *tailer) apply(seen []*sighting, noticed bool) (changed bool) {
	slices.SortFunc(seen, oldestFirst)
	for _, s := range seen {
		f := t.identify(s)
		f.scan = t.scans
		// A file that is also at its old path has two names.
		moved := t.byPath[f.path] != f || f.path != s.path && !isAt(f.path, f.id)
		if moved {
			t.rename(f, s.alias)
			f.namedAt = s.modified
		}
		if moved || noticed || s.size != f.size || s.modified != f.modified {
			changed = true
			f.observe(s.status)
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

// rename records that a group matches a file under a new name.
func (t *tailer) rename(f *file, a alias) {
	if f.path != a.path {
		t.logRotated(f)
	}
	isNew := f.path == ""
	isBack := f.path == a.path && f.state == gone
	if t.byPath[f.path] == f {
		delete(t.byPath, f.path)
	}
	t.name(f, a)
	f.location = a.path
	f.guessed = false
	t.byPath[a.path] = f
	f.on(matched)
	if isNew || isBack {
		f.on(caughtUp) // It has no successor to go before.
	}
	nudge(t.saveNow)
}

// identify returns the file that was sighted. A new one has no name yet.
func (t *tailer) identify(s *sighting) *file {
	f := t.files[s.id]
	if f != nil {
		return f
	}
	f = t.claim(s)
	if f == nil {
		f = &file{progress: progress{since: s.modified}}
	}
	f.id = s.id
	t.files[s.id] = f
	return f
}
