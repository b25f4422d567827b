package spooldir

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/source/internal/folder"
)

const (
	trackerName = ".flumespool-main.meta"
	lockName    = ".flumec.lock"
	// window is how many bytes at each end of the part read are summed.
	window = 1024
)

// progress is how much of a file has been delivered.
type progress struct {
	Offset int64  `json:"offset"`
	Sum    uint32 `json:"sum"`
	// SavedByFlume, in Unix nanoseconds, stands in for the sum that Flume lacks.
	SavedByFlume int64 `json:"savedByFlume,omitempty"`
}

func progressAt(file io.ReaderAt, offset int64) (progress, error) {
	n := min(offset, window)
	data := make([]byte, 2*n)
	for i, from := range []int64{0, offset - n} {
		if got, err := file.ReadAt(data[int64(i)*n:][:n], from); int64(got) < n {
			return progress{}, err
		}
	}
	return progress{Offset: offset, Sum: crc32.ChecksumIEEE(data)}, nil
}

// resumeAt returns where to go on in a file, and whether it has been begun.
func (s *spooler) resumeAt(f spooled, file *io.SectionReader) (offset int64, begun bool, err error) {
	p, ok := s.reached(f.path)
	if !ok {
		return 0, false, nil
	}
	if p.Offset >= 0 && p.Offset <= file.Size() {
		now, err := progressAt(file, p.Offset)
		if err != nil {
			return 0, false, err
		}
		if now == p || p.SavedByFlume != 0 && f.modified <= p.SavedByFlume {
			return p.Offset, true, nil
		}
	}
	s.env.Log.Warn("a file has been replaced since it was begun, and is read from its top", "file", f.path)
	delete(s.progress, f.path)
	delete(s.ahead, f.path)
	s.unsaved = true
	return 0, false, nil
}

func (s *spooler) trackerPath() string { return folder.Join(s.trackerDir, trackerName) }

func (s *spooler) load() error {
	info, err := os.Stat(s.trackerPath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("tracker: %w", err)
	}
	data, err := os.ReadFile(s.trackerPath())
	if err != nil {
		return fmt.Errorf("tracker: %w", err)
	}
	t, damage := parseTracker(data)
	if damage != nil {
		s.env.Log.Warn("the tracker is damaged, so events may be sent again", "file", s.trackerPath(), component.Err(damage))
		s.unsaved = true
		return nil
	}
	var ours map[string]progress
	if json.Unmarshal(t.extra, &ours) == nil {
		maps.Copy(s.progress, ours)
	}
	if s.current, err = folder.Abs(t.file); err == nil && t.offset != s.progress[s.current].Offset {
		s.progress[s.current] = progress{Offset: t.offset, SavedByFlume: info.ModTime().UnixNano()}
	}
	return err
}

// save writes what has changed of the watches and the tracker.
func (s *spooler) save() error {
	s.savedAt = time.Now()
	if s.watchesUnsaved {
		if err := s.saveWatched(); err != nil {
			return err
		}
		s.watchesUnsaved = false
	}
	if s.unsaved {
		if err := s.saveTracker(); err != nil {
			return err
		}
		s.unsaved = false
		s.forgetSaved()
	}
	return nil
}

// saveTracker replaces the tracker, or removes it if no file is unfinished.
func (s *spooler) saveTracker() (err error) {
	if len(s.progress) == 0 {
		if err := os.Remove(s.trackerPath()); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if _, ok := s.progress[s.current]; !ok {
		s.current = slices.Min(slices.Collect(maps.Keys(s.progress)))
	}
	t := tracker{file: s.current, offset: s.progress[s.current].Offset}
	if rest, ok := strings.CutPrefix(s.current, folder.Join(s.dir, "")); ok {
		t.file = folder.Join(folder.Tidy(s.config.SpoolDir), rest) // as Flume spells it
	}
	if t.extra, err = json.Marshal(s.progress); err != nil {
		return err
	}
	if err := disk.MkdirAll(disk.OS{}, s.trackerDir); err != nil {
		return err
	}
	return disk.WriteFile(disk.OS{}, s.trackerPath(), t.encode())
}
