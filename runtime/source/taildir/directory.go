package taildir

import (
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source/internal/folder"
)

// directory is a folder in which groups look for files.
type directory struct {
	groups  []*group
	stamp   folder.Stamp
	matches map[string]*group // by path, as of the last listing
}

// groupFor returns the group that wants a path, or nil.
func (t *tailer) groupFor(path string) *group {
	dir, name := folder.Split(path)
	if d := t.dirs[dir]; d != nil {
		return t.match(d, name)
	}
	return nil
}

// countUnmatched reports the groups that match no file.
func (t *tailer) countUnmatched() {
	matching := map[*group]bool{}
	for _, d := range t.dirs {
		for _, g := range d.matches {
			matching[g] = true
		}
	}
	t.unmatchedGroups = 0
	for _, g := range t.groups {
		unmatched := !matching[g] && !t.isShadowed(g)
		if unmatched {
			t.unmatchedGroups++
		}
		if unmatched && !g.missing && !g.reported {
			g.warnUnmatched(t.env)
			g.reported = true
		}
	}
}

// isShadowed reports whether a group matches files that an earlier group has taken.
func (t *tailer) isShadowed(g *group) bool {
	for _, d := range t.dirs {
		if !slices.Contains(d.groups, g) {
			continue
		}
		for path := range d.matches {
			_, name := folder.Split(path)
			if matched, _ := g.Files.Name.Match([]byte(name)); matched {
				return true
			}
		}
	}
	return false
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
