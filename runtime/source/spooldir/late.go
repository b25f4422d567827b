package spooldir

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/source/internal/folder"
)

// Where the system cannot say that a file's writer has finished, a retired file is
// watched for lateWriteTime. If it grows, its retirement is undone, and it is read
// on like any unfinished file. It is held by its name and not by a descriptor, so
// that any number can be watched, and what is added survives a restart.
const (
	watchedName = ".flumec.watched.json"
	// asideName is the folder in trackerDir where files wait to be deleted.
	asideName = ".flumec.deleted"
)

// watched is a retired file to which its writer may still add.
type watched struct {
	Path     string    `json:"path"`
	KeptAt   string    `json:"keptAt"`
	Size     int64     `json:"size"`
	Progress progress  `json:"progress"`
	Retired  time.Time `json:"retired"`
	// Delete is set if the file is to be deleted when the watch ends.
	Delete bool `json:"delete,omitempty"`

	nextLook time.Time
}

func (s *spooler) asideDir() string    { return folder.Join(s.trackerDir, asideName) }
func (s *spooler) watchedPath() string { return folder.Join(s.trackerDir, watchedName) }

// retireAndWatch retires a file in a way that can be undone.
func (s *spooler) retireAndWatch(f spooled) error {
	w := &watched{Path: f.path, Size: f.size, Progress: s.progress[f.path], Retired: time.Now()}
	var err error
	if s.config.DeletePolicy == "immediate" {
		w.Delete = true
		w.KeptAt, err = s.setAside(f)
	} else {
		w.KeptAt, err = s.retire(f)
	}
	if err == nil {
		s.watch(w)
	}
	return err
}

func (s *spooler) watch(w *watched) {
	s.watched = append(s.watched, w)
	s.watching.Add(1)
	s.watchesUnsaved = true
	if w.Delete && w.KeptAt == w.Path {
		s.busy[w.Path] = true
	}
}

// setAside takes a file out of the folder, and returns where it is now. It stays
// where it is if trackerDir is on another file system.
func (s *spooler) setAside(f spooled) (string, error) {
	if err := disk.MkdirAll(disk.OS{}, s.asideDir()); err != nil {
		return "", err
	}
	s.lastAside = max(s.lastAside+1, time.Now().UnixNano())
	to := folder.Join(s.asideDir(), strconv.FormatInt(s.lastAside, 10))
	err := os.Rename(f.path, to)
	if errors.Is(err, syscall.EXDEV) {
		return f.path, nil
	}
	return to, err
}

// lookAtWatched ends the watches that are over, and those of files that have grown.
func (s *spooler) lookAtWatched(ctx context.Context) {
	now := time.Now()
	s.watched = slices.DeleteFunc(s.watched, func(w *watched) bool {
		if now.Before(w.nextLook) {
			return false
		}
		// The looks grow rare, so that many files cost little.
		age := now.Sub(w.Retired)
		w.nextLook = now.Add(min(age/2, s.config.LateWriteTime-age))
		ended, err := s.lookAt(ctx, w, age >= s.config.LateWriteTime)
		if err != nil {
			s.env.Warn("cannot look after a finished file, will retry", slog.String("file", w.KeptAt), component.Err(err))
			return false
		}
		if ended && w.Delete && w.KeptAt == w.Path {
			delete(s.busy, w.Path)
		}
		s.watchesUnsaved = s.watchesUnsaved || ended
		return ended
	})
	s.watching.Store(int64(len(s.watched)))
}

// lookAt reports whether the watch of a file has ended.
func (s *spooler) lookAt(ctx context.Context, w *watched, isOver bool) (ended bool, err error) {
	info, err := os.Stat(w.KeptAt)
	if errors.Is(err, fs.ErrNotExist) {
		if w.Delete && w.KeptAt != w.Path {
			_ = os.Remove(w.KeptAt) // It may be a link that leads nowhere from its new folder.
		}
		return true, nil
	}
	if err != nil {
		return false, err
	}
	if info.Size() == w.Size && !isOver {
		return false, nil
	}
	if info.Size() == w.Size && !w.Delete {
		return true, nil
	}
	same, err := s.stillBegins(ctx, w, info.Size())
	switch {
	case err != nil:
		return false, err
	case same && info.Size() == w.Size:
		return true, os.Remove(w.KeptAt)
	case same || w.Delete:
		return s.revive(w)
	}
	return true, nil // Another file has taken a finished one's name.
}

// stillBegins reports whether a file still has the bytes that were read from it.
func (s *spooler) stillBegins(ctx context.Context, w *watched, size int64) (bool, error) {
	if size < w.Size {
		return false, nil
	}
	file, err := os.Open(w.KeptAt)
	if err != nil {
		return false, err
	}
	defer file.Close() //nolint:errcheck // It was only read.
	contents, err := s.contents(ctx, file, w.Size)
	if err != nil {
		return false, ctx.Err()
	}
	now, err := progressAt(contents, w.Progress.Offset)
	return err == nil && now == w.Progress, nil
}

// revive makes a retired file an unfinished one again. It reports false while a
// newer file has the name.
func (s *spooler) revive(w *watched) (bool, error) {
	if w.KeptAt != w.Path {
		_, err := os.Lstat(w.Path)
		if !errors.Is(err, fs.ErrNotExist) || s.busy[w.Path] {
			return false, nil
		}
	}
	s.env.Warn("a finished file has grown, and is read on", slog.String("file", w.Path))
	s.progress[w.Path] = w.Progress
	s.unsaved = true
	if err := s.save(); err != nil {
		return false, err
	}
	switch {
	case w.KeptAt != w.Path:
		return true, os.Rename(w.KeptAt, w.Path)
	case w.Delete:
		return true, nil
	}
	return true, os.Remove(s.marker(w.Path) + s.config.FileSuffix)
}

// saveWatched replaces the list of watches, or removes it if there are none.
func (s *spooler) saveWatched() error {
	if len(s.watched) == 0 {
		_ = os.Remove(s.asideDir()) // It may not be there.
		if err := os.Remove(s.watchedPath()); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	data, err := json.Marshal(s.watched)
	if err != nil {
		return err
	}
	return disk.WriteFile(disk.OS{}, s.watchedPath(), data)
}

// loadWatched takes up the watches of the last run, and deletes the files that a
// crash has left without one.
func (s *spooler) loadWatched() error {
	data, err := os.ReadFile(s.watchedPath())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var saved []*watched
	if err == nil && json.Unmarshal(data, &saved) != nil {
		s.env.Log.Warn("the list of finished files is damaged, so late writes to them are not read", "file", s.watchedPath())
		saved = nil
	}
	listed := map[string]bool{}
	for _, w := range saved {
		if w != nil {
			s.watch(w)
			listed[w.KeptAt] = true
		}
	}
	_ = folder.Each(s.asideDir(), func(entry fs.DirEntry) { // It need not be there.
		if path := folder.Join(s.asideDir(), entry.Name()); !listed[path] {
			_ = os.Remove(path) // The next start tries again.
		}
	})
	return nil
}
