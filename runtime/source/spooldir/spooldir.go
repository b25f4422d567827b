package spooldir

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/internal/folder"
	"github.com/flumec/flumec/runtime/source/internal/pace"
	"github.com/flumec/flumec/runtime/source/internal/writers"
)

const (
	// minPoll keeps a pollDelay of 0 from spinning.
	minPoll = 10 * time.Millisecond
	// saveInterval is the least time between two writes of the tracker.
	saveInterval = time.Second
)

// spooler does all its work on the goroutine of Run. Paths are absolute.
type spooler struct {
	config     Config
	env        *component.Env
	out        source.Tracker
	dir        string
	trackerDir string
	lock       io.Closer // nil until the folder exists

	dirs  map[string]*directory
	queue []spooled        // files to read, in order
	holds map[string]*hold // files that must wait

	busy     map[string]bool // files with a step
	steps    []step          // puts that are not yet safe, oldest first
	lastMark source.Mark
	resume   []int64
	pacer    pace.Pacer
	claims   claims

	progress map[string]progress // the safe part of each unfinished file
	ahead    map[string]progress // how far a bookmark goes past that, until it is safe too
	skips    []skipped           // of the bookmark, until the tracker is loaded
	current  string              // the one that the tracker names for Flume
	unsaved  bool
	savedAt  time.Time

	watched        []*watched
	watchesUnsaved bool
	lastAside      int64 // the name of the last file that was set aside
	// writersOf asks whether a file is still being written.
	writersOf func(*os.File) writers.Answer

	completed, failures *atomic.Int64
	waiting, failed     atomic.Int64
	watching            atomic.Int64
}

// New returns a spooling directory source.
func New(c Config) source.Source {
	return &spooler{
		config: c, writersOf: writers.Of,
		holds: map[string]*hold{}, busy: map[string]bool{}, progress: map[string]progress{}, ahead: map[string]progress{},
	}
}

func (s *spooler) Open(env *component.Env, out source.Output) (err error) {
	s.env, s.out = env, out.(source.Tracker)
	if s.dir, err = folder.Abs(s.config.SpoolDir); err != nil {
		return err
	}
	if s.trackerDir = folder.Tidy(s.config.TrackerDir); !filepath.IsAbs(s.trackerDir) {
		s.trackerDir = folder.Join(s.dir, s.trackerDir)
	}
	s.completed, s.failures = env.Counter("FileCompletedCount"), env.Counter("EventReadFail")
	env.Counter("LineSplitCount")
	env.Gauge("WaitingFileCount", s.waiting.Load)
	env.Gauge("WatchedFileCount", s.watching.Load)
	env.Gauge("FailedFileCount", s.failed.Load)
	s.inheritClaims()
	if err := s.claim(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil // Run reports the missing folder, and waits for it.
}

// claim locks and loads the tracker.
func (s *spooler) claim() error {
	if info, err := os.Stat(s.dir); err != nil {
		return fmt.Errorf("spoolDir: %w", err)
	} else if !info.IsDir() {
		return fmt.Errorf("spoolDir %s is not a folder", s.dir)
	}
	if err := disk.MkdirAll(disk.OS{}, s.trackerDir); err != nil {
		return fmt.Errorf("trackerDir: %w", err)
	}
	held, err := lock.Inherit(lock.File, folder.Join(s.trackerDir, lockName))
	if errors.Is(err, lock.ErrHeld) {
		return fmt.Errorf("trackerDir %s is in use by another source or agent; give each its own trackerDir and its own files", s.trackerDir)
	} else if err != nil {
		return fmt.Errorf("trackerDir: %w", err)
	}
	err = s.load()
	if err == nil {
		err = s.loadWatched()
	}
	if err != nil {
		return errors.Join(err, held.Close())
	}
	s.lock = held
	s.applySkips()
	return nil
}

func (s *spooler) Run(ctx context.Context) error {
	if s.lock == nil {
		if err := s.claim(); err != nil {
			return err
		}
	}
	pause := max(s.config.PollDelay, minPoll)
	var listed time.Time
	var cost time.Duration
	for ctx.Err() == nil {
		s.settle()
		// Listing takes a bounded share of the time, however many files there are.
		due := listed.Add(max(pause, cost))
		if len(s.queue) > 0 {
			due = listed.Add(max(pause, 10*cost))
		}
		switch now := time.Now(); {
		case !now.Before(due):
			s.lookAtWatched(ctx)
			if err := s.list(); err != nil {
				return err
			}
			listed, cost = time.Now(), time.Since(now)
		case len(s.queue) > 0:
			next := s.queue[0]
			s.queue = s.queue[1:]
			if err := s.send(ctx, next); err != nil {
				return err
			}
		default:
			s.await(ctx, due.Sub(now))
		}
	}
	return nil
}

// await sleeps for up to d, or until there may be something to settle.
func (s *spooler) await(ctx context.Context, d time.Duration) {
	if s.unsaved || s.watchesUnsaved {
		d = min(d, saveInterval)
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-s.out.Progress():
	case <-ctx.Done():
	}
}

func (s *spooler) Close() error {
	if s.lock == nil {
		return nil
	}
	s.settle()
	return errors.Join(s.save(), s.lock.Close())
}
