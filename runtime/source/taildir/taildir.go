package taildir

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/descriptors"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/internal/folder"
	"github.com/flumec/flumec/runtime/source/internal/pace"
)

// saveGap is the least time between two saves that new files ask for.
const saveGap = 200 * time.Millisecond

// tailer runs three goroutines. The scanner learns which files there are, the
// reader gives them turns, and the saver stores positions. They are apart so
// that a full channel stops neither the opening of new files, which may be
// deleted soon, nor the saving of what has been delivered.
type tailer struct {
	config   Config
	env      *component.Env
	out      source.Tracker
	store    *store
	watcher  *watcher
	pacer    pace.Pacer // the reader's
	maxLines int64      // in one turn

	descriptors *descriptors.Account // of the open files

	work    chan struct{} // The queue has a file.
	saveNow chan struct{} // There is a file that the position file lacks.

	truncations, padding, abandoned, failures *atomic.Int64

	// mu guards the rest, every file, and the matchers. The reader lets go of it
	// while it puts, and only the reader moves a file's position.
	mu       sync.Mutex
	groups   []*group
	dirs     map[string]*directory
	files    map[fileID]*file
	byPath   map[string]*file   // those that a group matches
	restored map[uint64][]*file // saved positions that no file has claimed, by inode
	inodes   map[string]inodes  // of the folders searched since the last scan
	origins  map[string]origin  // of files just renamed out of their groups, by new path
	queue    []*file
	open     []*file
	cutter   cutter
	scratch  []byte
	scans    int
	lastMark source.Mark
	// skips is where to go on in each file, by its entry at the last stop. Open uses it up.
	skips map[entry]position
	// bookmarked is set once the stop has been told to save all that was read.
	bookmarked bool
}

// New returns a TAILDIR source.
func New(c Config) source.Source {
	c.IdleTimeout = max(c.IdleTimeout, time.Second) // Less would cut lines as they are written.
	t := &tailer{
		config: c, maxLines: math.MaxInt64,
		work: make(chan struct{}, 1), saveNow: make(chan struct{}, 1),
		dirs: map[string]*directory{}, files: map[fileID]*file{}, byPath: map[string]*file{},
		restored: map[uint64][]*file{}, inodes: map[string]inodes{}, origins: map[string]origin{},
	}
	if size := int64(max(c.BatchSize, 1)); c.MaxBatchCount > 0 && c.MaxBatchCount < math.MaxInt64/size {
		t.maxLines = c.MaxBatchCount * size
	}
	return t
}

func (t *tailer) Open(env *component.Env, out source.Output) error {
	t.env, t.out = env, out.(source.Tracker)
	for _, g := range t.config.Groups {
		group, err := newGroup(g, t.config.WildcardDirectories)
		if err != nil {
			return fmt.Errorf("filegroups.%s: %w", g.Name, err)
		}
		t.groups = append(t.groups, group)
	}
	path, err := t.positionFile()
	if err != nil {
		return fmt.Errorf("positionFile: %w", err)
	}
	if t.store, err = openStore(path); err != nil {
		return err
	}
	saved, damage, err := t.store.load()
	if err != nil {
		return errors.Join(err, t.store.close())
	}
	if damage != nil {
		env.Log.Warn("the position file is damaged, so lines may be sent again", "file", path, component.Err(damage))
	}
	if t.watcher, err = newWatcher(); err != nil {
		t.unwatched(err)
	}
	t.cutter = cutter{Multiline: t.config.Multiline, max: t.config.MaxLineBytes, env: env, splits: env.Counter("LineSplitCount")}
	t.truncations, t.failures = env.Counter("FileTruncatedCount"), env.Counter("EventReadFail")
	t.padding, t.abandoned = env.Counter("PaddingByteCount"), env.Counter("AbandonedByteCount")
	t.gauge("BytesBehind", t.behind)
	t.gauge("MatchedFileCount", func() int64 { return int64(len(t.byPath)) })
	t.gauge("OpenFileCount", func() int64 { return int64(len(t.open)) })
	t.descriptors = descriptors.Process().JoinAsCache(fixedDescriptors, t.shrink)

	t.mu.Lock()
	defer t.mu.Unlock()
	t.begin(saved, t.config.SkipToEnd && damage == nil)
	return nil
}

func (t *tailer) positionFile() (string, error) {
	if t.config.PositionFile != "" {
		return folder.Abs(t.config.PositionFile)
	}
	home, err := t.env.Properties.Home()
	return filepath.Join(home, ".flume", "taildir_position.json"), err
}

func (t *tailer) gauge(name string, read func() int64) {
	t.env.Gauge(name, func() int64 {
		t.mu.Lock()
		defer t.mu.Unlock()
		return read()
	})
}

func (t *tailer) behind() (bytes int64) {
	for _, f := range t.files {
		if f.gone.IsZero() {
			bytes += max(f.size-f.read.offset, 0)
		}
	}
	return bytes
}

func (t *tailer) Run(ctx context.Context) error {
	var others sync.WaitGroup
	defer others.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	others.Go(func() { t.keepScanning(ctx) })
	others.Go(func() { t.keepSaving(ctx) })
	return t.keepReading(ctx)
}

func (t *tailer) keepSaving(ctx context.Context) {
	clock := gather.Of(t.out).Clock()
	due := time.NewTimer(clock.Until(t.config.WritePosInterval))
	defer due.Stop()
	for failing := false; ; {
		saved := time.Now()
		if err := t.store.save(t.entries()); err != nil {
			t.env.Failing(err)
			failing = true
		} else if failing {
			t.env.Working()
			failing = false
		}
		select {
		case <-due.C:
			t.out.Sync()
			due.Reset(clock.Until(t.config.WritePosInterval))
		case <-t.saveNow:
			if !component.Sleep(ctx, min(saveGap, t.config.WritePosInterval)-time.Since(saved)) {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// entries returns the safe position of every file.
func (t *tailer) entries() []entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	safe := t.out.Safe()
	entries := make([]entry, 0, len(t.files))
	for f := range t.allFiles() {
		f.settle(safe)
		entries = append(entries, f.entryAt(f.safe))
	}
	return entries
}

func (t *tailer) Close() error {
	err := t.store.save(t.entries())
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range t.files {
		if f.handle != nil {
			if s, err := statFile(f.handle); err == nil && s.deleted {
				kept := f.safe
				if t.bookmarked {
					kept = f.read
				}
				t.abandon(f, s.size-kept.offset)
			}
		}
		t.release(f)
		f.stopTimer()
	}
	t.descriptors.Leave()
	t.watcher.close()
	return errors.Join(err, t.store.close())
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
