package spooldir

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/source"
)

// maxSteps bounds how far reading runs ahead of delivery. A full channel
// usually stops it sooner.
const maxSteps = 1 << 16

// step is what may be done about a file once a mark is safe.
type step struct {
	mark     source.Mark
	file     spooled
	outcome  outcome
	progress progress
}

type outcome int

const (
	advanced    outcome = iota // Keep the progress.
	interrupted                // Let the file be listed again.
	finished                   // Retire it.
)

// settle takes the steps that have become safe.
func (s *spooler) settle() {
	for safe := s.out.Safe(); len(s.steps) > 0 && s.steps[0].mark <= safe; s.steps = s.steps[1:] {
		st := &s.steps[0]
		path := st.file.path
		if st.outcome == advanced {
			s.progress[path], s.current, s.unsaved = st.progress, path, true
			delete(s.ahead, path)
			continue
		}
		delete(s.busy, path)
		// A file that has changed is listed again, and goes on from its progress.
		if st.outcome == interrupted || !st.file.is(os.Stat(path)) {
			continue
		}
		if err := s.finish(st.file); err != nil {
			s.fail(st.file, err)
			continue
		}
		s.claims.endStream(path)
		s.completed.Add(1)
		s.env.Milestone("finished a file", slog.String("file", path), slog.Int64("bytes", st.file.size))
		delete(s.progress, path)
		delete(s.holds, path)
		s.unsaved = true
	}
	s.forgetRetired()
	if (s.unsaved || s.watchesUnsaved) && time.Since(s.savedAt) >= saveInterval {
		if err := s.save(); err != nil {
			s.env.Warn("cannot save progress, so a restart may repeat events", component.Err(err))
		}
	}
}

func (s *spooler) finish(f spooled) error {
	if f.mayGrow && s.config.LateWriteTime > 0 {
		return s.retireAndWatch(f)
	}
	_, err := s.retire(f)
	return err
}

// retire deletes, marks or renames a file, and returns where it is now.
func (s *spooler) retire(f spooled) (string, error) {
	suffix := s.config.FileSuffix
	switch {
	case s.config.DeletePolicy == "immediate":
		return "", os.Remove(f.path)
	case s.config.TrackingPolicy == "tracker_dir":
		marker := s.marker(f.path) + suffix
		if err := disk.MkdirAll(disk.OS{}, filepath.Dir(marker)); err != nil {
			return "", err
		}
		return f.path, os.WriteFile(marker, nil, 0o600)
	}
	for to, n := f.path+suffix, f.modified/1e6; ; n++ {
		if _, err := os.Lstat(to); errors.Is(err, fs.ErrNotExist) {
			if to != f.path+suffix {
				s.env.Warn("a file reuses the name of a finished one, and is kept under another", slog.String("file", f.path), slog.String("as", to))
			}
			return to, os.Rename(f.path, to)
		} else if err != nil {
			return "", err
		}
		to = f.path + "." + strconv.FormatInt(n, 10) + suffix
	}
}
