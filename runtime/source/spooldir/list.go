package spooldir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/regex"
	"github.com/flumec/flumec/runtime/source/internal/folder"
)

// version tells one state of a file from the next.
type version struct {
	size     int64
	modified int64 // in Unix nanoseconds
}

func versionOf(info fs.FileInfo) version { return version{info.Size(), info.ModTime().UnixNano()} }

// spooled is a file as a listing found it.
type spooled struct {
	path, name string
	version
	begun bool
	// mayGrow is set if its writer is not known to have finished.
	mayGrow bool
}

// hold keeps a version of a file from being read for a while.
type hold struct {
	version
	until    time.Time
	failures int
}

// directory is the last listing of a folder.
type directory struct {
	stamp, markerStamp folder.Stamp
	files, folders     []string // the names that are wanted
}

// list finds the files to read, and forgets what it knew of those that have gone.
func (s *spooler) list() error {
	known := s.dirs
	s.dirs, s.queue = map[string]*directory{}, nil
	present, complete := map[string]bool{}, true
	for todo := []string{s.dir}; len(todo) > 0; todo = todo[1:] {
		dir := todo[0]
		d := cmp.Or(known[dir], &directory{})
		if err := s.refresh(dir, d); err != nil && dir == s.dir {
			return fmt.Errorf("spoolDir: %w", err)
		} else if err != nil {
			complete = false
			s.env.Warn("cannot list a folder, will retry", component.Err(err))
			continue
		}
		s.dirs[dir] = d
		for _, name := range d.folders {
			todo = append(todo, folder.Join(dir, name))
		}
		for _, name := range d.files {
			path := folder.Join(dir, name)
			present[path] = true
			s.consider(path, name)
		}
	}
	slices.SortFunc(s.queue, s.compare)

	if complete {
		before := len(s.progress)
		maps.DeleteFunc(s.progress, func(path string, _ progress) bool { return !present[path] })
		maps.DeleteFunc(s.holds, func(path string, _ *hold) bool { return !present[path] })
		s.claims.forgetAbsent(present)
		s.unsaved = s.unsaved || len(s.progress) < before
	}
	var failed int64
	for _, h := range s.holds {
		failed += int64(min(h.failures, 1))
	}
	s.failed.Store(failed)
	s.waiting.Store(int64(len(present)))
	return nil
}

// refresh lists a folder, unless neither it nor its markers have changed.
func (s *spooler) refresh(dir string, d *directory) error {
	stale := d.stamp.Stale(dir)
	marked := map[string]bool{}
	if s.config.TrackingPolicy == "tracker_dir" {
		markers := s.marker(dir)
		if stale = d.markerStamp.Stale(markers) || stale; stale {
			err := folder.Each(markers, func(entry fs.DirEntry) { marked[entry.Name()] = true })
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	if !stale {
		return nil
	}
	d.files, d.folders = nil, nil
	return folder.Each(dir, func(entry fs.DirEntry) {
		switch name := entry.Name(); {
		case strings.HasPrefix(name, "."):
		case entry.IsDir():
			if s.config.Recursive && !s.matches(s.config.IgnorePattern, name, false) && folder.Join(dir, name) != s.trackerDir {
				d.folders = append(d.folders, name)
			}
		case strings.HasSuffix(name, s.config.FileSuffix) || marked[name+s.config.FileSuffix]:
		case s.matches(s.config.IncludePattern, name, true) && !s.matches(s.config.IgnorePattern, name, false):
			d.files = append(d.files, name)
		}
	})
}

// marker returns the counterpart in trackerDir of a path in spoolDir.
func (s *spooler) marker(path string) string {
	return folder.Join(s.trackerDir, path[len(s.dir):])
}

func (s *spooler) matches(m regex.Matcher, name string, absent bool) bool {
	if m == nil {
		return absent
	}
	matched, err := m.Match([]byte(name))
	if err != nil {
		s.env.Warn("a pattern gave up on a name, which counts as no match", slog.String("name", name), component.Err(err))
	}
	return matched
}

// consider queues a file if it is ready.
func (s *spooler) consider(path, name string) {
	if s.busy[path] {
		return
	}
	f := spooled{path: path, name: name}
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a regular file")
	}
	if err != nil {
		if _, lerr := os.Lstat(path); !errors.Is(lerr, fs.ErrNotExist) && s.holds[path].over(f.version) {
			s.fail(f, err)
		}
		return
	}
	f.version = versionOf(info)
	_, f.begun = s.reached(path)

	// A time in the future is another host's, so then we time the wait ourselves.
	wait := s.config.SettleTime - max(time.Since(info.ModTime()), 0)
	if h := s.holds[path]; wait > 0 && (h == nil || h.version != f.version) {
		s.holds[path] = &hold{version: f.version, until: time.Now().Add(wait)}
	} else if h.over(f.version) {
		s.queue = append(s.queue, f)
	}
}

// over reports whether a version of the file may be tried now.
func (h *hold) over(v version) bool {
	return h == nil || h.version != v || !time.Now().Before(h.until)
}

// fail leaves a file where it is, to be tried again after a growing pause. It
// logs once for each version of each file.
func (s *spooler) fail(f spooled, err error) {
	h := s.holds[f.path]
	if h == nil || h.version != f.version {
		h = &hold{version: f.version}
		s.holds[f.path] = h
	}
	if h.failures == 0 {
		s.failures.Add(1)
		s.env.Log.Error("cannot finish a file; it stays in the folder and will be tried again", "file", f.path, component.Err(err))
	}
	h.until = time.Now().Add(min(time.Second<<min(h.failures, 6), time.Minute))
	h.failures++
}

// compare puts files that have been begun first. Flume's times are in milliseconds.
func (s *spooler) compare(a, b spooled) int {
	if a.begun != b.begun {
		if a.begun {
			return -1
		}
		return 1
	}
	byTime := cmp.Compare(a.modified/1e6, b.modified/1e6)
	switch s.config.ConsumeOrder {
	case "random":
		return 0
	case "youngest":
		byTime = -byTime
	}
	return cmp.Or(byTime, cmp.Compare(a.name, b.name))
}
