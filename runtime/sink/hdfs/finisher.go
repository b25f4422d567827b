package hdfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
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
	// maxRecovering is how many are recovered at once, which is mostly waiting.
	maxRecovering = 256
)

// finisher closes and renames files in the background, and tries until it succeeds.
//
// Their events have left the channel, so no file may be forgotten: an entry leaves the
// journal only when its file has its last name, or is gone. Files come in three ways:
//
//	close     the bucket has flushed it and is done with it
//	abandon   a write has failed, so its end may be half-written
//	adopt     it has no writer, as after a crash
type finisher struct {
	env     *component.Env
	fs      filesystem.FS
	journal *inuse.Journal

	ctx        context.Context // ends when a stop runs out of time
	cancel     context.CancelFunc
	stopping   chan struct{}
	goroutines sync.WaitGroup // one for each file
	// A goroutine has a value in one of these while it uses a descriptor.
	closing, recovering chan struct{}

	mu              sync.Mutex
	lastSpareNumber int64

	unfinished  atomic.Int64
	closedFiles *atomic.Int64
}

// condition is what is known of the content of a file that is to be finished.
type condition int

const (
	needsRepair condition = iota // Its end may be half-written.
	whole                        // It needs only its last name.
	disposable                   // It has no whole event, or a copy has them all.
)

func newFinisher(env *component.Env, files filesystem.FS, journal *inuse.Journal) *finisher {
	// Each file in hand has a descriptor, so a low limit allows fewer.
	affordable := max(descriptors.Process().Size()/64, 1)
	f := &finisher{
		env:         env,
		fs:          files,
		journal:     journal,
		stopping:    make(chan struct{}),
		closing:     make(chan struct{}, min(maxClosing, affordable)),
		recovering:  make(chan struct{}, min(maxRecovering, affordable)),
		closedFiles: env.Counter("ConnectionClosedCount"),
	}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	env.Gauge("UnfinishedFileCount", f.unfinished.Load)
	return f
}

func (f *finisher) maxDescriptors() int { return cap(f.closing) + cap(f.recovering) }

// start counts a file as unfinished, and runs its goroutine.
func (f *finisher) start(finish func()) {
	f.unfinished.Add(1)
	f.goroutines.Go(finish)
}

// close finishes a file that has been flushed. It waits while too many are closing, so
// that the sink cannot roll faster than the file system follows.
func (f *finisher) close(ctx context.Context, file *file) {
	select {
	case f.closing <- struct{}{}:
	case <-ctx.Done():
		f.abandon(file)
		return
	}
	committed := f.nextCommit()
	f.start(func() {
		state := whole
		err := file.close(f.ctx)
		if err != nil {
			file.abort()
			state = needsRepair
		}
		// The sink may be waiting for a turn within the very transaction that is to commit.
		<-f.closing
		if !f.awaitCommit(committed) {
			return
		}
		if err == nil {
			err = f.renameClosed(file.entry())
		}
		if err != nil {
			f.warn(file.entry(), err)
			f.recoverUntilDone(file.entry(), state)
			return
		}
		f.done(file.entry())
	})
}

func (f *finisher) renameClosed(entry *inuse.Entry) error {
	f.closing <- struct{}{}
	defer func() { <-f.closing }()
	name, err := f.rename(entry)
	if err == nil {
		f.env.Milestone("closed a file", slog.String("file", name))
	}
	return err
}

// nextCommit returns a channel that is closed once all that has been flushed is committed.
func (f *finisher) nextCommit() <-chan struct{} {
	committed := make(chan struct{})
	f.journal.AfterCommit(func() { close(committed) })
	return committed
}

// awaitCommit reports false if a stop leaves the file to the next start. A file with its
// last name cannot be cut, so its events must not be able to come again.
func (f *finisher) awaitCommit(committed <-chan struct{}) bool {
	select {
	case <-committed:
	case <-f.stopping:
		// No commit follows the stop, but one may have come just before.
		select {
		case <-committed:
		default:
			return false
		}
	}
	f.journal.SyncCommits()
	return true
}

// abandon finishes a file with only what has been flushed.
func (f *finisher) abandon(file *file) {
	file.progress.Abandon()
	committed := f.nextCommit()
	isLocal := file.progress.IsLocal()
	if !isLocal {
		file.abort()
	}
	f.start(func() {
		// To abort a local file is to wait for the disk, which the bucket must not.
		if isLocal {
			f.recovering <- struct{}{}
			file.abort()
			<-f.recovering
		}
		if f.awaitCommit(committed) {
			f.recoverUntilDone(file.entry(), needsRepair)
		}
	})
}

// adopt finishes a file that has no writer, and that need not exist.
func (f *finisher) adopt(entry *inuse.Entry) {
	f.start(func() { f.recoverUntilDone(entry, needsRepair) })
}

// recoverUntilDone gives up only at a stop, or on a file of another file system. The
// entry then stays in the journal.
func (f *finisher) recoverUntilDone(entry *inuse.Entry, state condition) {
	for failures := 1; ; failures++ {
		var err error
		state, err = f.recoverOnce(entry, state)
		switch {
		case err == nil:
			f.done(entry)
			return
		case errors.Is(err, filesystem.ErrForeign):
			f.env.Log.Warn("an in-use file waits for the hdfs.path that it was written under", "file", entry.Name)
			f.unfinished.Add(-1)
			return
		case errors.Is(err, fs.ErrNotExist):
			if entry.Existed() {
				f.env.Log.Warn("an in-use file has been renamed or deleted already", "file", entry.Name)
			}
			f.done(entry)
			return
		}
		f.warn(entry, err)
		slept := component.Sleep(f.ctx, component.RetryDelay(failures))
		if !slept {
			return
		}
	}
}

// recoverOnce takes a file from its writer, repairs it if need be, and renames or removes
// it. It returns the condition that it has reached, so that no later try repairs it again.
func (f *finisher) recoverOnce(entry *inuse.Entry, state condition) (condition, error) {
	f.recovering <- struct{}{}
	defer func() { <-f.recovering }()

	size, err := f.fs.Recover(f.ctx, filesystem.Claim{Name: entry.Name, Owner: entry.Owner, ID: entry.ID})
	if err != nil {
		return state, err
	}
	if state == needsRepair {
		size, err = f.repair(entry, size)
		if err != nil {
			return needsRepair, err
		}
		state = whole
	}
	if size == 0 {
		state = disposable
	}
	if state == disposable {
		return disposable, f.fs.Remove(f.ctx, entry.Name)
	}

	name, err := f.rename(entry)
	if err != nil {
		return whole, err
	}
	f.logRecovered(name, size)
	return whole, nil
}

// rename gives a file its own number, or else a later one that is free, and returns its name.
func (f *finisher) rename(entry *inuse.Entry) (string, error) {
	for {
		name := entry.Stem + strconv.FormatInt(entry.Number, 10) + entry.Suffix
		err := f.fs.Rename(f.ctx, entry.Name, name)
		if !errors.Is(err, fs.ErrExist) {
			return name, err
		}
		f.journal.Renumber(entry, f.spareNumber(entry.Number))
	}
}

// spareNumber returns a number after a taken one. It returns none twice, or files that
// collide together would each try all the names that the others have taken.
func (f *finisher) spareNumber(taken int64) int64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.lastSpareNumber = max(taken, f.lastSpareNumber, time.Now().UnixMilli()) + 1
	return f.lastSpareNumber
}

func (f *finisher) done(entry *inuse.Entry) {
	f.journal.Remove(entry)
	f.unfinished.Add(-1)
	if entry.Existed() {
		f.closedFiles.Add(1)
	}
}

func (f *finisher) logRecovered(name string, size int64) {
	f.env.Log.Info("finished a file that was left in use", "file", name, "bytes", size)
}

// warn is silent about the failures that a stop causes.
func (f *finisher) warn(entry *inuse.Entry, err error) {
	if f.ctx.Err() == nil {
		f.env.Warn("could not finish a file, will retry", slog.String("file", entry.Name), component.Err(err))
	}
}

// stop waits for every file until ctx ends.
func (f *finisher) stop(ctx context.Context) error {
	close(f.stopping)
	defer f.cancel()
	unwatch := context.AfterFunc(ctx, f.cancel)
	defer unwatch()

	f.goroutines.Wait()
	if n := f.unfinished.Load(); n > 0 {
		return fmt.Errorf("%d files are still in use, and the next start will finish them; %s lists them", n, f.journal.Path())
	}
	return nil
}
