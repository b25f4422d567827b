package taildir

import (
	"io"
	"slices"

	"github.com/flumec/flumec/runtime/source/internal/packed"
)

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
