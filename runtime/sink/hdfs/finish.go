package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/descriptors"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/store/inuse"
)

const (
	// maxClosing is how many files may be closing before the next roll waits.
	maxClosing = 64
	// maxRepairs is how many are recovered at once, which is mostly waiting.
	maxRepairs = 256
)

// finisher closes and renames files in the background, and tries until it succeeds.
type finisher struct {
	env     *component.Env
	fs      filesystem.FS
	journal *inuse.Journal

	ctx              context.Context
	cancel           context.CancelFunc
	group            sync.WaitGroup
	closing, repairs chan struct{}

	mu        sync.Mutex
	lastSpare int64

	unfinished atomic.Int64
	closed     *atomic.Int64
}

func newFinisher(env *component.Env, files filesystem.FS, j *inuse.Journal) *finisher {
	// Each file in hand has a descriptor, so a low limit allows fewer.
	affordable := max(descriptors.Process().Size()/64, 1)
	f := &finisher{
		env: env, fs: files, journal: j, closed: env.Counter("ConnectionClosedCount"),
		closing: make(chan struct{}, min(maxClosing, affordable)), repairs: make(chan struct{}, min(maxRepairs, affordable)),
	}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	env.Gauge("UnfinishedFileCount", f.unfinished.Load)
	return f
}

// close finishes a file that has been flushed.
func (f *finisher) close(ctx context.Context, file *file) {
	select {
	case f.closing <- struct{}{}:
	case <-ctx.Done():
		f.abandon(file)
		return
	}
	f.unfinished.Add(1)
	f.group.Go(func() {
		e := file.progress.Entry
		err := file.close(f.ctx)
		whole := err == nil
		if whole {
			_, err = f.rename(e)
		} else {
			file.abort()
		}
		if <-f.closing; err != nil {
			f.warn(e, err)
			f.insist(e, whole)
		} else {
			f.done(e)
		}
	})
}

// abandon finishes a file with only what has been flushed.
func (f *finisher) abandon(file *file) {
	file.progress.Abandon()
	if !file.progress.IsLocal() {
		file.abort()
		f.salvage(file.progress.Entry)
		return
	}
	f.unfinished.Add(1)
	f.group.Go(func() {
		f.repairs <- struct{}{}
		file.abort() // It waits for the disk.
		<-f.repairs
		f.insist(file.progress.Entry, false)
	})
}

// salvage finishes a file that has no writer.
func (f *finisher) salvage(e *inuse.Entry) {
	f.unfinished.Add(1)
	f.group.Go(func() { f.insist(e, false) })
}

func (f *finisher) insist(e *inuse.Entry, whole bool) {
	spent := false // Nothing in it is needed, whatever its size.
	for failures := 1; ; failures++ {
		f.repairs <- struct{}{}
		size, err := f.fs.Recover(f.ctx, filesystem.Claim{Name: e.Name, Owner: e.Owner, ID: e.ID})
		if err == nil && !whole {
			size, err = f.repair(e, size)
			whole = err == nil
			spent = whole && size == 0
		}
		var name string
		if err == nil && (spent || size == 0) {
			err = f.fs.Remove(f.ctx, e.Name)
		} else if err == nil {
			name, err = f.rename(e)
		}
		<-f.repairs

		switch {
		case errors.Is(err, filesystem.ErrForeign):
			f.env.Log.Warn("an in-use file waits for the hdfs.path that it was written under", "file", e.Name)
			f.unfinished.Add(-1)
			return
		case errors.Is(err, fs.ErrNotExist):
			if e.ID != 0 {
				f.env.Log.Warn("an in-use file has been renamed or deleted already", "file", e.Name)
			}
		case err != nil:
			if f.warn(e, err); component.Sleep(f.ctx, component.RetryDelay(failures)) {
				continue
			}
			return
		case name != "":
			f.env.Log.Info("finished a file that was left in use", "file", name, "bytes", size)
		}
		f.done(e)
		return
	}
}

// repair makes a recovered file valid to its end, and returns its new size, or 0
// if it is to be removed. It may be repeated after a failure at any step.
func (f *finisher) repair(e *inuse.Entry, size int64) (int64, error) {
	if !e.Mendable() {
		return f.repairByMarks(e, size)
	}
	mended, err := e.Mend(f.fs.LocalPath(e.Name))
	if errors.Is(err, inuse.ErrChanged) {
		f.env.Log.Warn("left a file as it is, though its end may be half-written", "file", e.Name, component.Err(err))
		return size, nil
	}
	return mended, err
}

// repairByMarks repairs a file whose content the journal does not describe: one in
// HDFS, or one from version 1.
func (f *finisher) repairByMarks(e *inuse.Entry, size int64) (int64, error) {
	trailer, end := int64(len(e.Trailer)), size
	switch beyond := size - e.Sent; {
	case size == 0:
	case size < e.Flushed:
		f.env.Log.Error("the file system has lost acknowledged bytes", "file", e.Name, "acknowledged", e.Flushed, "bytes", size)
	case beyond < 0:
		end = e.Flushed
	case beyond == trailer:
		return size, nil
	case beyond < trailer:
		end = e.Sent
	default:
		f.env.Log.Warn("the journal is behind a file, as after a power cut, so its last event may be incomplete", "file", e.Name)
	}
	if end == 0 {
		return 0, nil
	}
	// Where there is no truncate, there is no append of a new block either. So it is tried for a trailer too.
	if end < size || trailer > 0 {
		err := f.fs.Truncate(f.ctx, e.Name, end)
		if copier, copies := f.fs.(filesystem.Copier); copies && errors.Is(err, errors.ErrUnsupported) {
			return 0, f.finishCopy(copier, e, end)
		}
		if err != nil {
			return 0, err
		}
	}
	if trailer == 0 {
		return end, nil
	}
	return end + trailer, f.fs.Append(f.ctx, e.Name, []byte(e.Trailer))
}

// finishCopy gives a file's last name to a copy of its start. The file itself stays in
// the journal until it is removed, so a crash may repeat its events but cannot lose them.
func (f *finisher) finishCopy(copier filesystem.Copier, e *inuse.Entry, end int64) error {
	// Hadoop's jobs pass over a name that begins with a dot.
	folder, base := path.Split(e.Name)
	duplicate := &inuse.Entry{Name: folder + "." + base + ".cut", Stem: e.Stem, Number: e.Number, Suffix: e.Suffix}
	if err := copier.CopyStart(f.ctx, e.Name, duplicate.Name, end, e.Trailer); err != nil {
		// Even "not found" says nothing of the file itself, which the next try looks for.
		return fmt.Errorf("copying its whole events: %s", err.Error())
	}
	name, err := f.rename(duplicate)
	if err != nil {
		return fmt.Errorf("renaming its copy: %s", err.Error())
	}
	f.env.Log.Info("finished a file that was left in use", "file", name, "bytes", end+int64(len(e.Trailer)))
	return nil
}

// rename gives a file its own number, or else a later one that is free.
func (f *finisher) rename(e *inuse.Entry) (string, error) {
	for number := e.Number; ; number = f.spare(number) {
		name := e.Stem + strconv.FormatInt(number, 10) + e.Suffix
		if err := f.fs.Rename(f.ctx, e.Name, name); !errors.Is(err, fs.ErrExist) {
			return name, err
		}
	}
}

// spare returns a number after a taken one. It returns none twice, or files that
// collide together would each try all the names that the others have taken.
func (f *finisher) spare(taken int64) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lastSpare = max(taken, f.lastSpare, time.Now().UnixMilli()) + 1
	return f.lastSpare
}

func (f *finisher) done(e *inuse.Entry) {
	f.journal.Remove(e)
	if f.unfinished.Add(-1); e.ID != 0 {
		f.closed.Add(1)
	}
}

func (f *finisher) warn(e *inuse.Entry, err error) {
	if f.ctx.Err() == nil {
		f.env.Warn("could not finish a file, will retry", slog.String("file", e.Name), component.Err(err))
	}
}

// stop waits for every file until ctx ends.
func (f *finisher) stop(ctx context.Context) error {
	defer f.cancel()
	defer context.AfterFunc(ctx, f.cancel)()
	f.group.Wait()
	if n := f.unfinished.Load(); n > 0 {
		return fmt.Errorf("%d files are still in use, and the next start will finish them; %s lists them", n, f.journal.Path())
	}
	return nil
}
