package fileroll

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/internal/disk"
	"github.com/flumec/flumec/runtime/serializer"
	"github.com/flumec/flumec/runtime/sink"
)

// writeSize makes system calls rare, and still fits a processor's cache.
const writeSize = 256 << 10

type roller struct {
	config  Config
	env     sink.Env
	started time.Time

	file      *os.File // nil until an event comes
	encoder   serializer.Encoder
	buffer    []byte
	written   int64
	committed int64 // the file's size at the last Flush
	rollAt    time.Time

	opened, closed, failed *atomic.Int64
}

// New returns a file_roll sink.
func New(c Config) sink.Sink { return &roller{config: c} }

func (r *roller) Open(env sink.Env) error {
	r.env, r.started = env, time.Now()
	r.opened, r.closed = env.Counter("ConnectionCreatedCount"), env.Counter("ConnectionClosedCount")
	r.failed = env.Counter("ConnectionFailedCount")
	if err := os.MkdirAll(r.config.Directory, 0o777); err != nil {
		env.Failing(err) // An outage, but say so before the first event finds out.
	}
	return nil
}

func (r *roller) BatchSize() int { return r.config.BatchSize }

func (r *roller) Write(ctx context.Context, b *sink.Batch) error {
	if r.file == nil {
		if err := r.create(); err != nil {
			r.failed.Add(1)
			return err
		}
	}
	for i := range b.Events {
		buffer, err := r.encoder.Append(r.buffer, &b.Events[i])
		if err != nil {
			if buffer, err = r.turnedDown(ctx, b, i, err); err != nil {
				return err
			}
		}
		if r.buffer = buffer; len(buffer) >= writeSize {
			if err := r.write(); err != nil {
				return r.abandon(err)
			}
		}
	}
	return nil
}

// turnedDown deals with an event that the encoder would not take, and returns the buffer.
func (r *roller) turnedDown(ctx context.Context, b *sink.Batch, i int, cause error) ([]byte, error) {
	buffer := r.buffer
	if errors.Is(cause, serializer.ErrNewFile) {
		if err := r.rollNow(ctx); err != nil {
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
	r.buffer = r.encoder.Flush(r.buffer)
	err := r.write()
	if err == nil && r.env.Durable {
		err = r.file.Sync()
	}
	if err == nil && unlinked(r.file) {
		err = fmt.Errorf("%s was deleted while it was being written", r.file.Name())
	}
	if err != nil {
		return r.abandon(err)
	}
	r.committed = r.written
	return nil
}

// rollNow begins a new file within a transaction.
func (r *roller) rollNow(ctx context.Context) error {
	if err := r.Flush(ctx); err != nil {
		return err
	}
	if err := r.closeFile(); err != nil {
		return err
	}
	return r.create()
}

func (r *roller) write() error {
	n, err := r.file.Write(r.buffer)
	r.written += int64(n)
	if r.buffer = r.buffer[:0]; cap(r.buffer) > 4*writeSize {
		r.buffer = nil
	}
	return err
}

// create opens a file that did not exist, so two sinks never share one.
func (r *roller) create() error {
	now := time.Now()
	for r.file == nil {
		path := filepath.Join(r.config.Directory, r.config.PathManager.Next(now))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		var err error
		if r.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o666); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	r.opened.Add(1)
	r.encoder, r.written, r.committed = r.config.Serializer.NewEncoder(), 0, 0
	if interval := r.config.RollInterval; interval > 0 {
		r.rollAt = r.started.Add(now.Sub(r.started).Truncate(interval) + interval)
	}
	if r.env.Durable {
		if err := (disk.OS{}).SyncDir(filepath.Dir(r.file.Name())); err != nil {
			return r.abandon(err)
		}
	}
	return nil
}

// abandon cuts off what was not committed, since it will come again and may end
// within an event. The retry goes to a new file.
func (r *roller) abandon(cause error) error {
	r.failed.Add(1)
	r.buffer = r.buffer[:0]
	// These are best efforts on a disk that has just failed.
	_ = r.file.Truncate(r.committed)
	_ = r.closeFile()
	return cause
}

func (r *roller) closeFile() error {
	if r.file == nil {
		return nil
	}
	err := r.file.Close()
	if r.committed == 0 {
		_ = os.Remove(r.file.Name()) // An empty file that stays does no harm.
	}
	r.closed.Add(1)
	r.file, r.rollAt = nil, time.Time{}
	return err
}

func (r *roller) NextTick() time.Time { return r.rollAt }

func (r *roller) Tick(context.Context, time.Time) error { return r.closeFile() }

func (r *roller) Close(context.Context) error { return r.closeFile() }
