package taildir

import (
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"time"

	"github.com/flumec/flumec/runtime/source/internal/packed"
)

// inspect opens a file and makes sure that its position belongs to what it holds
// now. It reports whether the file is ready to be read.
func (t *tailer) inspect(f *file) (ready bool, err error) {
	if f.state.isOver() {
		return false, nil
	}
	if f.handle == nil {
		t.makeRoom(needUnread)
		err := t.acquire(f)
		if errors.Is(err, fs.ErrNotExist) {
			return false, t.search(f)
		}
		if err != nil {
			return false, err
		}
	}
	f.missed = time.Time{}
	f.searches = 0
	h := f.handle
	now, err := statFile(h.file)
	if err != nil {
		return false, err
	}
	f.observe(now)

	inodeGeneration := f.generation
	if !h.checked {
		inodeGeneration = generation(h.file)
	}
	recycled := f.generation != 0 && inodeGeneration != 0 && inodeGeneration != f.generation
	if !h.checked || f.isFresh() {
		if err := t.sniff(f); err != nil {
			return false, err
		}
	}
	same := false
	if !recycled {
		same, err = t.fits(f)
		if err != nil {
			return false, err
		}
	}
	f.generation = inodeGeneration
	if !same {
		t.startOver(f, recycled)
		return false, nil
	}
	h.checked = true
	f.readAs = f.alias
	f.shrank = false
	if !f.unzip && f.size < f.seen {
		f.seen = f.read.offset
	}
	return true, nil
}

// observe takes in what the file system says now.
func (f *file) observe(now status) {
	if now.size < f.size {
		f.shrank = true
	}
	f.status = now
	// Only a turn can tell how much of any other kind of file is lines.
	if f.layout.sized == nil && !f.isCompressed() && !f.shrank {
		f.extent = max(f.extent, f.end())
	}
}

// fits reports whether a file's progress belongs to what it holds now.
func (t *tailer) fits(f *file) (bool, error) {
	switch {
	case f.unzip && f.layout.format != packed.Gzip:
		return false, nil
	case f.isArchive():
		// A position in its own bytes is from a reader that took them for lines.
		if !f.isFresh() && !f.read.bare && !t.holds(f.handle.file, f.read) {
			return false, nil
		}
		t.startAt(f, position{})
		return true, nil
	case f.read.bare:
		return t.prove(f)
	case f.isFresh():
		// There are no sums yet. A file that gives up unwritten space has lost nothing.
		return !f.shrank || f.extent == 0 || f.layout.sized != nil && f.size >= f.extent, nil
	case f.unzip && f.handle.checked:
		return true, nil // Each piece is checked as it is read.
	}

	now, err := t.positionAt(f.handle.text, f.read.offset)
	switch {
	case errors.Is(err, io.EOF):
		return false, nil
	case err != nil:
		return false, err
	case now == f.read:
		return true, nil
	case now.sameBytes(f.read):
		// An identity file need not have all of the sums.
	case !t.wasEdited(f.handle.text, f.read, now):
		return false, nil
	case !f.handle.checked && t.hasExactCopy(f):
		return false, nil // It was cut unseen, and has been filled with much the same.
	}
	t.advance(f, now)
	return true, nil
}

// startOver deals with a file whose lines have been replaced by others. Its
// progress becomes an orphan, which looks for a copy before the file is read again.
func (t *tailer) startOver(f *file, recycled bool) {
	if !recycled {
		t.truncations.Add(1)
		t.env.Warn("a file was truncated or replaced, and is read from its top",
			slog.String("file", f.path), slog.Int64("position", f.read.offset))
	}
	unwanted := !f.state.isNamed() && (recycled || !f.isChecked())
	if !f.shrank {
		// Nothing says when the lines were replaced, so a later size may be that of the new ones.
		f.extent = min(f.extent, f.lastEnd)
	}
	isPlain := f.layout.format == packed.Plain
	orphan := t.detach(f)
	orphan.wasCut = !recycled
	f.shrank = false
	if isPlain {
		f.extent = f.size // What it holds now is unread.
	}
	if f.state.isNamed() {
		// The position may be saved before the file's next turn, and must lead to its rotations.
		f.since = f.modified
		if f.size == 0 && !recycled {
			f.since++ // The copy may have the same time.
		}
	}
	f.lastEnd = 0
	f.grew = time.Now()
	if unwanted {
		t.discard(f) // Some other file has the inode, and no group asks for it.
	} else {
		t.enqueueFirst(f)
	}
	t.enqueueFirst(orphan)
}
