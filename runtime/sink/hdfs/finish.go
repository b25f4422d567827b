package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"math"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/filesystem"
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
	journal *journal

	ctx              context.Context
	cancel           context.CancelFunc
	group            sync.WaitGroup
	closing, repairs chan struct{}

	mu        sync.Mutex
	lastSpare int64

	unfinished atomic.Int64
	closed     *atomic.Int64
}

func newFinisher(env *component.Env, files filesystem.FS, j *journal) *finisher {
	f := &finisher{
		env: env, fs: files, journal: j, closed: env.Counter("ConnectionClosedCount"),
		closing: make(chan struct{}, maxClosing), repairs: make(chan struct{}, maxRepairs),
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
		e := file.entry
		var err error
		if e.trailer != "" {
			err = file.out.Write(f.ctx, []byte(e.trailer))
			err = errors.Join(err, file.out.Flush(f.ctx))
		}
		if err == nil {
			err = file.out.Close(f.ctx)
		}
		whole := err == nil
		if whole {
			_, err = f.rename(e)
		} else {
			file.out.Abort()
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
	file.out.Abort()
	_ = f.journal.mark(file.entry, file.flushed, math.MaxInt64) // The mark before is true too.
	f.salvage(file.entry)
}

// salvage finishes a file that has no writer.
func (f *finisher) salvage(e *entry) {
	f.unfinished.Add(1)
	f.group.Go(func() { f.insist(e, false) })
}

func (f *finisher) insist(e *entry, whole bool) {
	for failures := 1; ; failures++ {
		f.repairs <- struct{}{}
		size, err := f.fs.Recover(f.ctx, e.claim)
		if err == nil && !whole {
			size, err = f.repair(e, size)
			whole = err == nil
		}
		var name string
		if err == nil && size == 0 {
			err = f.fs.Remove(f.ctx, e.claim.Name)
		} else if err == nil {
			name, err = f.rename(e)
		}
		<-f.repairs

		switch {
		case errors.Is(err, filesystem.ErrForeign):
			f.env.Log.Warn("an in-use file waits for the hdfs.path that it was written under", "file", e.claim.Name)
			f.unfinished.Add(-1)
			return
		case errors.Is(err, fs.ErrNotExist):
			if e.sent > 0 {
				f.env.Log.Warn("an in-use file has been renamed or deleted already", "file", e.claim.Name)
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

// repair makes a recovered file valid to its end, and returns its new size. It
// may be repeated after a failure at any step.
func (f *finisher) repair(e *entry, size int64) (int64, error) {
	trailer, end := int64(len(e.trailer)), size
	switch beyond := size - e.sent; {
	case size == 0:
	case size < e.flushed:
		f.env.Log.Error("the file system has lost acknowledged bytes", "file", e.claim.Name, "acknowledged", e.flushed, "bytes", size)
	case beyond < 0:
		end = e.flushed
	case beyond == trailer:
		return size, nil
	case beyond < trailer:
		end = e.sent
	default:
		f.env.Log.Warn("the journal is behind a file, as after a power cut, so its last event may be incomplete", "file", e.claim.Name)
	}
	if end == 0 {
		return 0, nil
	}
	if end < size {
		if err := f.fs.Truncate(f.ctx, e.claim.Name, end); err != nil {
			return 0, err
		}
	}
	if trailer == 0 {
		return end, nil
	}
	return end + trailer, f.fs.Append(f.ctx, e.claim.Name, []byte(e.trailer))
}

// rename gives a file its own number, or else a later one that is free.
func (f *finisher) rename(e *entry) (string, error) {
	for number := e.number; ; number = f.spare(number) {
		name := e.stem + strconv.FormatInt(number, 10) + e.suffix
		if err := f.fs.Rename(f.ctx, e.claim.Name, name); !errors.Is(err, fs.ErrExist) {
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

func (f *finisher) done(e *entry) {
	f.journal.remove(e)
	if f.unfinished.Add(-1); e.claim.ID != 0 {
		f.closed.Add(1)
	}
}

func (f *finisher) warn(e *entry, err error) {
	if f.ctx.Err() == nil {
		f.env.Warn("could not finish a file, will retry", slog.String("file", e.claim.Name), component.Err(err))
	}
}

// stop waits for every file until ctx ends.
func (f *finisher) stop(ctx context.Context) error {
	defer f.cancel()
	defer context.AfterFunc(ctx, f.cancel)()
	f.group.Wait()
	if n := f.unfinished.Load(); n > 0 {
		return fmt.Errorf("%d files are still in use, and the next start will finish them; %s lists them", n, f.journal.path)
	}
	return nil
}
