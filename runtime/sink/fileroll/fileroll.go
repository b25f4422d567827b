package fileroll

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/internal/store/inuse"
	"github.com/flumec/flumec/runtime/internal/store/localfile"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink"
)

// writeSize makes system calls rare, and still fits a processor's cache.
const writeSize = 256 << 10

type roller struct {
	config  Config
	env     sink.Env
	started time.Time

	file     *os.File    // nil until an event comes
	progress *inuse.File // nil until the file is written to
	encoder  serializer.Encoder
	buffer   []byte
	remote   serializer.Remote // the encoder, if it is one
	appended []appended        // to that, since the last exchange
	// With a serializer of bare lines, run follows the buffer if inRun is set.
	bareLines bool
	run       run
	inRun     bool
	rollAt    time.Time

	batches []*sink.Batch // of the open transaction

	journal *inuse.Journal
	files   *inuse.Files
	folders localfile.Folders

	background sync.WaitGroup
	pending    chan struct{} // has a value for each job in the background

	opened, closed, failed *atomic.Int64
}

// New returns a file_roll sink.
func New(c Config) sink.Sink { return &roller{config: c, pending: make(chan struct{}, maxPending)} }

func (r *roller) Open(env sink.Env) error {
	r.env, r.started = env, time.Now()
	r.bareLines = text.WritesLines(r.config.Serializer)
	r.opened, r.closed = env.Counter("ConnectionCreatedCount"), env.Counter("ConnectionClosedCount")
	r.failed = env.Counter("ConnectionFailedCount")

	journal, leftovers := inuse.OpenOptional(env)
	r.journal = journal
	r.files = inuse.NewFiles(journal)
	for _, e := range leftovers {
		r.mend(e)
	}

	// New folders are synced at once, since another sink may be the first to use them.
	if err := localfile.MkdirAll(r.config.Directory, localfile.SyncFolderIfAble); err != nil {
		env.Failing(err) // An outage, but say so before the first event finds out.
	}
	return nil
}

func (r *roller) BatchSize() int { return r.config.BatchSize }

func (r *roller) Write(_ context.Context, b *sink.Batch) error {
	r.journal.BeginTransaction()
	r.batches = append(r.batches, b)
	if r.file == nil {
		if err := r.create(); err != nil {
			r.failed.Add(1)
			r.batches = r.batches[:0]
			return err
		}
	}
	if r.bareLines {
		if err := r.writeLines(b.Events); err != nil {
			return r.abandon(err)
		}
		return nil
	}
	for i := range b.Events {
		buffer, err := r.encoder.Append(r.buffer, &b.Events[i])
		if err != nil {
			buffer, err = r.turnedDown(b, i, err)
			if err != nil {
				return err
			}
		}
		r.buffer = buffer
		if r.remote != nil {
			r.appended = append(r.appended, appended{batch: b, index: i})
		}
		if len(buffer) >= writeSize {
			if err := r.write(); err != nil {
				return r.abandon(err)
			}
		}
	}
	return nil
}

// turnedDown deals with an event that the encoder would not take, and returns the buffer.
func (r *roller) turnedDown(b *sink.Batch, i int, cause error) ([]byte, error) {
	buffer := r.buffer
	if errors.Is(cause, serializer.ErrNewFile) {
		if err := r.rollNow(i); err != nil {
			return nil, err
		}
		buffer, cause = r.encoder.Append(r.buffer, &b.Events[i])
	}
	if errors.Is(cause, serializer.ErrUnavailable) {
		return nil, r.abandon(cause)
	} else if cause != nil {
		b.Reject(i, cause)
		return r.buffer, nil
	}
	return buffer, nil
}

func (r *roller) Flush(context.Context) error {
	r.batches = r.batches[:0]
	if err := r.flush(); err != nil {
		return r.abandon(err)
	}
	return nil
}

func (r *roller) flush() error {
	if err := r.endRun(); err != nil {
		return err
	}
	if err := r.write(); err != nil {
		return err
	}
	if r.progress == nil {
		return nil // Every event so far was turned down.
	}
	if r.env.Durable {
		if err := localfile.Sync(r.file); err != nil {
			return err
		}
	}
	size, err := localfile.Size(r.file)
	if err != nil {
		return err
	}
	if size != r.progress.Size() {
		// Another program has changed the file, as logrotate's copytruncate does.
		if err := r.progress.Disown(); err != nil {
			return err
		}
	}
	if err := r.progress.AfterFlush(); err != nil {
		return err
	}
	if r.env.Durable {
		return r.journal.Commit()
	}
	return nil
}

// rollNow begins a new file within a transaction, before an event of its last batch.
func (r *roller) rollNow(next int) error {
	if err := r.flush(); err != nil {
		return r.abandon(err)
	}
	// The file keeps these events even if the transaction fails.
	last := r.batches[len(r.batches)-1]
	for _, b := range r.batches {
		for i := range b.Events {
			fate, _ := b.Fate(i)
			if fate == sink.Pending && (b != last || i < next) {
				b.Settle(i)
			}
		}
	}
	r.closeFile()
	if err := r.create(); err != nil {
		r.batches = r.batches[:0]
		return err
	}
	r.batches = append(r.batches[:0], last)
	return nil
}

// write writes what has been encoded, so that the file could end after it.
func (r *roller) write() error {
	if err := r.exchange(); err != nil {
		return err
	}
	data := r.encoder.Flush(r.buffer)
	r.buffer = data[:0]
	if cap(data) > 4*writeSize {
		r.buffer = nil
	}
	if len(data) == 0 {
		return nil
	}
	if r.progress == nil {
		if err := r.track(data); err != nil {
			return err
		}
	}
	if err := r.progress.BeforeWrite(data); err != nil {
		return err
	}
	_, err := r.file.Write(data)
	return err
}

// create opens a file that did not exist, so two sinks never share one.
func (r *roller) create() error {
	now := time.Now()
	for r.file == nil {
		path := filepath.Join(r.config.Directory, r.config.PathManager.Next(now))
		err := localfile.MkdirAll(filepath.Dir(path), r.folderChanged)
		if err != nil {
			return err
		}
		r.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o666)
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	r.opened.Add(1)
	r.encoder = r.config.Serializer.NewEncoder()
	r.remote, _ = r.encoder.(serializer.Remote)
	if interval := r.config.RollInterval; interval > 0 {
		r.rollAt = r.started.Add(now.Sub(r.started).Truncate(interval) + interval)
	}
	if err := r.folderChanged(filepath.Dir(r.file.Name())); err != nil {
		return r.abandon(err)
	}
	return nil
}

// abandon ends the file at its last flush, since what follows will come again and
// may end within an event. The retry goes to a new file.
func (r *roller) abandon(cause error) error {
	r.failed.Add(1)
	r.buffer = r.buffer[:0]
	r.appended = r.appended[:0]
	r.batches = r.batches[:0]
	r.run = nil
	r.inRun = false
	if r.progress != nil {
		r.progress.Abandon()
	}
	r.endFile()
	return cause
}

func (r *roller) NextTick() time.Time { return r.rollAt }

func (r *roller) Tick(context.Context, time.Time) error {
	r.closeFile()
	return nil
}

func (r *roller) Close(context.Context) error {
	r.closeFile()
	r.background.Wait()
	return r.journal.Close()
}
