package taildir

import (
	"container/list"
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
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/internal/folder"
	"github.com/flumec/flumec/runtime/source/internal/pace"
)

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
	findOnce sync.Once  // Run is called again after a failure.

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
	orphans  map[uint64][]*file // by the inode in their entries
	heads    heads              // of files and orphans
	failed   map[*file]struct{} // those whose turns the next rescan repeats
	listings map[string]*listing
	unzipped map[version]bool  // gzip files that were read while those listings were kept
	origins  map[string]origin // of files just renamed out of their groups, by new path
	queue    list.List         // of files
	open     []*file
	cutter   cutter
	scratch  []byte
	began    time.Time // when the first scan did
	scans    int
	lastMark source.Mark
	claims   claims
	// lastCompared is where in open the last look for a file to close ended.
	lastCompared int
	// lastOrphan is the inode that detach made up last.
	lastOrphan      int64
	unmatchedGroups int64
	// skips is where to go on in each file, by its entry at the last stop. Open uses it up.
	skips map[skipKey]position
}

// New returns a TAILDIR source.
func New(c Config) source.Source {
	c.IdleTimeout = max(c.IdleTimeout, time.Second) // Less would cut lines as they are written.
	t := &tailer{
		config: c, maxLines: math.MaxInt64,
		work: make(chan struct{}, 1), saveNow: make(chan struct{}, 1),
		dirs: map[string]*directory{}, files: map[fileID]*file{}, byPath: map[string]*file{},
		orphans: map[uint64][]*file{}, failed: map[*file]struct{}{}, origins: map[string]origin{},
		listings: map[string]*listing{}, unzipped: map[version]bool{},
		heads: heads{files: map[headKey]map[*file]struct{}{}},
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
	path, err := t.positionFile(env.Properties)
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
	t.gauge("UnmatchedGroupCount", func() int64 { return t.unmatchedGroups })
	t.gauge("OpenFileCount", func() int64 { return int64(len(t.open)) })
	t.descriptors = descriptors.Process().JoinAsCache(fixedDescriptors, t.shrink)

	t.mu.Lock()
	defer t.mu.Unlock()
	saved = t.inheritClaims(saved)
	t.begin(saved, t.config.SkipToEnd && damage == nil)
	return nil
}

func (t *tailer) positionFile(properties component.Properties) (string, error) {
	if t.config.PositionFile != "" {
		return folder.Abs(t.config.PositionFile)
	}
	home, err := properties.Home()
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
		if !f.state.isOver() {
			bytes += max(f.end()-f.read.offset, 0)
		}
	}
	return bytes
}

func (t *tailer) Run(ctx context.Context) error {
	t.findOnce.Do(func() { t.findAll(ctx) })
	if t.claims.out != nil {
		// A start that finds no position file reads everything again, so no put may come before it.
		_ = t.save() // The saver tries again, and reports.
	}

	var others sync.WaitGroup
	defer others.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	others.Go(func() { t.keepScanning(ctx) })
	others.Go(func() { t.keepSaving(ctx) })
	return t.keepReading(ctx)
}

func (t *tailer) Close() error {
	t.mu.Lock()
	for _, f := range t.byPath {
		f.noteIdle()
	}
	t.mu.Unlock()
	err := t.save()
	t.mu.Lock()
	defer t.mu.Unlock()
	for f := range t.allFiles() {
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
