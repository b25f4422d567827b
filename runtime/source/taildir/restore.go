package taildir

import (
	"cmp"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/source/internal/folder"
)

// begin makes the first scan, and pairs the files with the saved positions.
func (t *tailer) begin(saved []entry, skipToEnd bool) {
	now := time.Now()
	savedPaths := make(map[string]bool, len(saved))
	restored := make(map[*file]bool, len(saved))
	for _, e := range saved {
		f := &file{generation: e.Generation, path: e.File, stray: true, gone: now}
		f.startAt(position{e.Pos, e.Head, e.Tail})
		f.id.inode, f.unproven = uint64(e.Inode), !e.known
		if to, ok := t.skips[e]; ok {
			t.advance(f, to)
		}
		t.restored[f.id.inode] = append(t.restored[f.id.inode], f)
		savedPaths[e.File], restored[f] = true, true
	}
	t.skips = nil
	t.rescan()

	// Files may have been renamed out of their groups with lines unread.
	for f := range restored {
		if f.gone.IsZero() {
			continue
		}
		g := t.groupFor(f.path)
		if g == nil {
			continue
		}
		dir, _ := folder.Split(f.path)
		if s, found := t.inodesOf(dir)[f.id.inode]; found && t.files[s.id] == nil && f.mayBe(s.path) {
			t.unrestore(f)
			t.name(f, f.path, g)
			f.status, f.location, f.gone, f.rotated = s.status, s.path, time.Time{}, true
			t.files[s.id] = f
			t.enqueue(f)
		}
	}
	slices.SortStableFunc(t.queue, func(a, b *file) int {
		if a.modified == b.modified && a.rotated != b.rotated {
			if a.rotated {
				return -1
			}
			return 1
		}
		return cmp.Compare(a.modified, b.modified)
	})

	for _, f := range t.queue {
		// A new file under a known name was written while the agent was down.
		if skipToEnd && !restored[f] && !savedPaths[f.path] {
			t.skip(f)
		}
	}
}

// skip moves to the end of a file. One that cannot be read yet keeps its offset
// as a position of Flume's would.
func (t *tailer) skip(f *file) {
	if f.handle == nil && t.acquire(f) == nil {
		defer t.release(f)
	}
	if f.handle != nil {
		if end, err := t.lastLineEnd(f); err == nil {
			f.startAt(end)
			return
		}
	}
	f.startAt(position{offset: f.size})
	f.unproven = true
}

// claim returns the saved position that a new file may have, or nil. Device
// numbers are not saved, since they change from one boot to the next.
func (t *tailer) claim(s sighting) *file {
	files := t.restored[s.id.inode]
	i := slices.IndexFunc(files, func(f *file) bool { return f.path == s.path })
	if i < 0 {
		i = slices.IndexFunc(files, func(f *file) bool {
			if old, err := statPath(f.path); err == nil && old.id.inode == s.id.inode {
				return old.id == s.id // a second name, or else another device
			}
			return f.mayBe(s.path)
		})
	}
	if i < 0 {
		return nil
	}
	f := files[i]
	t.unrestore(f)
	f.rotated = f.path != s.path
	return f
}

func (t *tailer) unrestore(f *file) {
	t.restored[f.id.inode] = slices.DeleteFunc(t.restored[f.id.inode], func(o *file) bool { return o == f })
}
