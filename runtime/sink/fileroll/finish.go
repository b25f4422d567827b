package fileroll

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/inuse"
	"github.com/flumec/flumec/runtime/internal/store/localfile"
)

// maxPending is how many syncs may run in the background before the sink waits.
const maxPending = 16

// Sync implements sink.Syncer.
func (r *roller) Sync() error { return r.files.Sync() }

// AppendNote implements sink.Committer.
func (r *roller) AppendNote(dst []byte) []byte { return r.journal.AppendNote(dst) }

// Committed implements sink.Committer.
func (r *roller) Committed() { r.journal.Committed() }

func (r *roller) inBackground(job func()) {
	r.pending <- struct{}{}
	r.background.Go(func() {
		job()
		<-r.pending
	})
}

// folderChanged syncs a folder's new entry, or leaves that to the next sync of a file.
func (r *roller) folderChanged(folder string) error {
	if r.env.Durable {
		return localfile.SyncFolder(folder)
	}
	r.folders.Add(folder)
	return nil
}

// track puts the file in the journal, before its first write.
func (r *roller) track(first []byte) error {
	file := r.file
	info, err := file.Stat()
	if err != nil {
		return err
	}
	// The next start may have another working folder.
	path, err := filepath.Abs(file.Name())
	if err != nil {
		return err
	}
	entry := &inuse.Entry{Name: path}
	if err := r.journal.Add(entry); err != nil {
		return err
	}
	syncFile := func() error { return errors.Join(localfile.SyncIfAble(file), r.folders.Sync()) }
	r.progress, err = r.files.Begin(entry, localfile.ID(info), &inuse.Local{Sync: syncFile, Encoder: r.encoder, First: first})
	if err != nil {
		return err
	}
	// The entry must reach the disk before the file's bytes do.
	if r.env.Durable {
		return r.journal.Commit()
	}
	// The system is in no hurry to write those out. The journal itself warns of a failure.
	r.inBackground(func() { _ = r.journal.Commit() })
	return nil
}

// endFile ends the present file, if there is one, at its last flush.
func (r *roller) endFile() {
	file, progress := r.file, r.progress
	if file == nil {
		return
	}
	r.file, r.progress = nil, nil
	r.rollAt = time.Time{}
	r.closed.Add(1)
	if progress == nil {
		// Nothing was written, and an empty file that stays does no harm.
		_ = file.Close()
		_ = os.Remove(file.Name())
		return
	}
	// The cut comes at once, since a full disk needs the room for the retry.
	cutErr := cutToLastFlush(file, progress)
	// The descriptor does not wait for the commit, since one transaction may end many files.
	isWhole := make(chan bool, 1)
	r.inBackground(func() { isWhole <- r.finish(file, progress, cutErr) })
	forget := func() {
		whole := <-isWhole
		if whole {
			r.journal.SyncCommits()
			r.journal.Remove(progress.Entry)
		}
	}
	r.journal.AfterCommit(func() { r.inBackground(forget) })
}

func cutToLastFlush(file *os.File, progress *inuse.File) error {
	if progress.Size() == progress.FlushedSize() {
		return nil
	}
	info, err := file.Stat()
	if err != nil || info.Size() <= progress.FlushedSize() {
		return err
	}
	return file.Truncate(progress.FlushedSize())
}

// finish syncs and closes a file. If it may not be whole, it stays in the journal for the next start.
func (r *roller) finish(file *os.File, progress *inuse.File, cutErr error) (whole bool) {
	syncErr := progress.Release()
	// A file system that has no syncs reports a failed write only now.
	closeErr := file.Close()
	r.files.Fail(closeErr)
	if progress.FlushedSize() == 0 {
		if err := os.Remove(file.Name()); err == nil {
			return true
		}
	}
	if err := errors.Join(cutErr, syncErr, closeErr); err != nil {
		r.env.Warn("could not finish a file, so its end may be missing or half-written", slog.String("file", file.Name()), component.Err(err))
		return false
	}
	r.env.Milestone("closed a file", slog.String("file", file.Name()), slog.Int64("bytes", progress.FlushedSize()))
	return true
}

// mend finishes a file that the last run left.
func (r *roller) mend(e *inuse.Entry) {
	cut, err := cutTornEnd(e)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		r.env.Log.Info("the file that was being written has been moved or deleted, so its end is not checked", "file", e.Name)
	case errors.Is(err, inuse.ErrChanged):
		r.env.Log.Warn("left a file as it is, though its end may be half-written", "file", e.Name, component.Err(err))
	case err != nil:
		r.env.Log.Warn("could not check the end of a file; the next start will try again", "file", e.Name, component.Err(err))
		return
	case cut > 0:
		r.env.Log.Info("cut a half-written end from a file", "file", e.Name, "bytes", cut)
	}
	r.journal.Remove(e)
}

// cutTornEnd returns how many bytes it cut. The error is fs.ErrNotExist also if
// another file has taken the name.
func cutTornEnd(e *inuse.Entry) (int64, error) {
	info, err := os.Lstat(e.Name)
	if err != nil {
		return 0, err
	}
	if !e.Mendable() || !info.Mode().IsRegular() || localfile.ID(info) != e.ID {
		return 0, fs.ErrNotExist
	}
	size, err := e.Mend(e.Name)
	if err == nil && size == 0 {
		err = os.Remove(e.Name)
	}
	return info.Size() - size, err
}
