package taildir

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/source/internal/packed"
)

// begin makes the first scan, and pairs the files with the saved positions.
func (t *tailer) begin(saved []entry, skipToEnd bool) {
	savedPaths := make(map[string]bool, len(saved))
	restored := make([]*file, len(saved))
	for i, e := range saved {
		restored[i] = t.restore(e)
		savedPaths[e.File] = true
	}
	t.skips = nil
	t.guide(restored)
	t.began = time.Now()
	t.rescan(true)

	var found []*file
	for f := t.dequeue(); f != nil; f = t.dequeue() {
		found = append(found, f)
	}
	for _, f := range found {
		// A new file under a known name was written while the agent was down.
		if skipToEnd && !savedPaths[f.path] && !savedPaths[f.readAs.path] {
			t.skip(f)
		}
	}

	// The others may have been renamed out of their groups, or compressed, with lines unread.
	slices.SortStableFunc(restored, func(a, b *file) int { return cmp.Compare(a.since, b.since) })
	for _, f := range restored {
		if f.state != gone {
			t.adoptMissed(f)
			continue
		}
		f.group = t.groupFor(f.path)
		if f.group == nil {
			continue
		}
		if f.target == "" {
			f.target = targetOf(f.path)
		}
		f.readAs = f.alias
		f.missed = t.began
		f.grew = t.began
		f.on(displaced)
		t.enqueue(f)
	}
	slices.SortStableFunc(found, func(a, b *file) int {
		if a.modified == b.modified && a.state != b.state {
			return cmp.Compare(b.state, a.state) // A renamed file goes before its successor.
		}
		return cmp.Compare(a.modified, b.modified)
	})
	for _, f := range found {
		t.enqueue(f)
	}
}

// findAll has every saved position find its lines before any are read. Otherwise one
// could adopt a rotation, and read it from its top, that a later one has a place in.
func (t *tailer) findAll(ctx context.Context) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A file is not taken for a copy while it has a position, so wrong ones go first.
	for _, f := range t.queued() {
		if f.state.isNamed() && !f.isNew() && ctx.Err() == nil {
			_, _ = t.inspect(f) // It is inspected again below, unless that went well.
		}
	}

	var ready []*file
	for ctx.Err() == nil && t.queue.Len() > 0 {
		f := t.dequeue()
		if f.isNew() || f.isChecked() {
			ready = append(ready, f)
			continue
		}
		f.missed = t.began // One listing serves all, so none has to wait for the next.
		isReady, err := t.inspect(f)
		if errors.Is(err, errChanged) {
			t.enqueueAfter(f, strayPoll)
		} else if isReady || err != nil {
			ready = append(ready, f) // Its turn meets the error again, and deals with it.
		}
	}
	for _, f := range ready {
		t.enqueue(f)
	}
}

// isNew reports whether a file has neither a position nor an old name.
func (f *file) isNew() bool { return f.isFresh() && f.state.isNamed() && f.readAs.path == f.path }

// restore makes an orphan of a saved position.
func (t *tailer) restore(e entry) *file {
	// The old name is the one that leads to the rotations, so a rename is found out again.
	known := alias{path: cmp.Or(e.ReadAs, e.File), target: e.Target}
	f := &file{state: gone, entered: time.Now(), generation: e.Generation, alias: known}
	f.id.inode = uint64(e.Inode)
	f.progress = progress{readAs: f.alias, extent: e.Pos + e.Unread, since: e.Since, unzip: e.Unzip, unzippedAt: e.UnzippedAt, guessed: e.Guessed}
	if e.Pos == 0 && e.Unread > 0 && e.Since > 0 {
		// With no sums to find its copy by, a rotation that has kept the log's time must count as new.
		f.since--
	}
	f.savedStream = e.Stream
	f.lastEnd = f.extent
	t.startAt(f, e.position())
	if to, ok := t.skips[e.skipKey()]; ok {
		t.advance(f, to)
	}
	t.addOrphan(f)
	return f
}

// adoptMissed looks for the rotations of a log that no position leads to: those
// after one that a group matches, and copies made when nothing had been read.
func (t *tailer) adoptMissed(f *file) {
	log := f.readAs
	log.group = t.groupFor(log.path)
	since := f.since
	switch {
	case log.group == nil:
		return
	case f.path != log.path:
		since = f.afterRename(f.modified)
	case !f.isFresh():
		return
	}
	var listings []*listing
	for _, dir := range log.folders() {
		if l, _ := t.listingSince(dir, t.began); l != nil {
			listings = append(listings, l)
		}
	}
	t.adoptRotations(log, listings, since)
}

// targetOf returns where a path leads if it is a symbolic link, or else nothing.
func targetOf(path string) string {
	s, err := lstatPath(path)
	if err != nil || s.mode.IsRegular() {
		return ""
	}
	target, _ := filepath.EvalSymlinks(path)
	return target
}

// skip moves to the end of a file. One that cannot be read yet keeps its offset
// as a position of Flume's would.
func (t *tailer) skip(f *file) {
	if f.handle == nil && t.acquire(f) == nil {
		defer t.release(f)
	}
	if f.handle != nil {
		if format, _ := packed.FormatOf(f.handle.file); format != packed.Plain {
			return
		}
		if end, err := t.lastLineEnd(f); err == nil {
			t.startAt(f, end)
			return
		}
	}
	t.startAt(f, position{offset: f.size, bare: true})
}

// claim returns the saved position that a new file may have, or nil. Device
// numbers are not saved, since they change from one boot to the next.
func (t *tailer) claim(s *sighting) *file {
	files := t.orphans[s.id.inode]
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
	t.removeOrphan(f)
	return f
}
