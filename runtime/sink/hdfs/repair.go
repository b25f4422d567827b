package hdfs

import (
	"errors"
	"fmt"
	"path"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/store/inuse"
)

// repair makes a recovered file valid to its end, and returns its new size, or 0 if it
// is to be removed. It never cuts an event that may have been committed, and it may be
// repeated after a failure at any step.
func (f *finisher) repair(entry *inuse.Entry, size int64) (int64, error) {
	if !entry.Mendable() {
		return f.repairByMarks(entry, size)
	}
	mended, err := entry.Mend(f.fs.LocalPath(entry.Name))
	if errors.Is(err, inuse.ErrChanged) {
		f.env.Log.Warn("left a file as it is, though its end may be half-written", "file", entry.Name, component.Err(err))
		return size, nil
	}
	return mended, err
}

// repairByMarks repairs a file whose content the journal does not describe: one in
// HDFS, one in an encrypted spool, or one from version 1 of the journal.
func (f *finisher) repairByMarks(entry *inuse.Entry, size int64) (int64, error) {
	if size == 0 {
		return 0, nil
	}
	trailerSize := int64(len(entry.Trailer))

	// The marks Flushed and Sent are ends of pieces. Where does the file end?
	var keep int64
	switch {
	case size < entry.Flushed:
		f.env.Log.Error("the file system has lost acknowledged bytes", "file", entry.Name, "acknowledged", entry.Flushed, "bytes", size)
		keep = size
	case size < entry.Sent: // within a write, so nothing since the last flush was committed
		keep = entry.Flushed
	case size < entry.Sent+trailerSize: // within the trailer
		keep = entry.Sent
	case size == entry.Sent+trailerSize: // where a finished file does
		return size, nil
	default:
		f.env.Log.Warn("the journal is behind a file, as after a power cut, so its last event may be incomplete", "file", entry.Name)
		keep = size
	}
	if keep == 0 || keep == size && trailerSize == 0 {
		return keep, nil
	}
	return f.cutAndAddTrailer(entry, keep)
}

// cutAndAddTrailer returns the new size, or 0 if a copy has taken the file's place.
func (f *finisher) cutAndAddTrailer(entry *inuse.Entry, keep int64) (int64, error) {
	// Hadoop 2.6 can neither truncate nor append a new block, and says so only of the
	// first. So that is tried even when there is nothing to cut.
	err := f.fs.Truncate(f.ctx, entry.Name, keep)
	copier, canCopy := f.fs.(filesystem.Copier)
	if canCopy && errors.Is(err, errors.ErrUnsupported) {
		return 0, f.finishCopy(copier, entry, keep)
	}
	if err != nil {
		return 0, err
	}
	if entry.Trailer != "" {
		if err := f.fs.Append(f.ctx, entry.Name, []byte(entry.Trailer)); err != nil {
			return 0, err
		}
	}
	return keep + int64(len(entry.Trailer)), nil
}

// finishCopy gives a file's last name to a copy of its start. The file itself stays in
// the journal until it is removed, so a crash may repeat its events but cannot lose them.
func (f *finisher) finishCopy(copier filesystem.Copier, entry *inuse.Entry, keep int64) error {
	// Hadoop's jobs pass over a name that begins with a dot.
	folder, base := path.Split(entry.Name)
	duplicate := &inuse.Entry{Name: folder + "." + base + ".cut", Stem: entry.Stem, Number: entry.Number, Suffix: entry.Suffix}

	// These errors keep only their text. A "not found" about the copy must not pass
	// for one about the file, which would then be forgotten.
	if err := copier.CopyStart(f.ctx, entry.Name, duplicate.Name, keep, entry.Trailer); err != nil {
		return fmt.Errorf("copying its whole events: %s", err.Error())
	}
	name, err := f.rename(duplicate)
	if err != nil {
		return fmt.Errorf("renaming its copy: %s", err.Error())
	}
	f.logRecovered(name, keep+int64(len(entry.Trailer)))
	return nil
}
