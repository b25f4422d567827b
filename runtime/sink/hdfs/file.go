package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/store/inuse"
)

// file is an in-use file.
type file struct {
	out      filesystem.File
	progress *inuse.File
	opened   time.Time
}

// create makes a bucket's next file, under the first number that is free. It is
// told the first write, but does not make it.
func (w *writer) create(ctx context.Context, b *bucket, first []byte) (*file, error) {
	// The dot that comes before the number keeps an empty prefix from being cleaned away.
	resolve := func(stem string) (string, error) {
		name, err := w.fs.Resolve(stem + ".0")
		return strings.TrimSuffix(name, "0"), err
	}
	inUse, err := resolve(b.inUseStem)
	if err != nil {
		return nil, err
	}
	stem, err := resolve(b.stem)
	if err != nil {
		return nil, err
	}
	if !b.numbered {
		b.number, b.numbered = max(b.number, time.Now().UnixMilli()), true
	}
	for {
		b.number++
		e := &inuse.Entry{
			Name: inUse + strconv.FormatInt(b.number, 10) + w.suffix + w.config.InUseSuffix, Owner: w.fs.Owner(),
			Stem: stem, Number: b.number, Suffix: w.suffix, Trailer: w.frame.Trailer,
		}
		if err := w.journal.Add(e); err != nil {
			return nil, err
		}
		out, err := w.fs.Create(ctx, e.Name)
		switch {
		case err == nil:
			return w.track(b, e, out, first)
		case errors.Is(err, filesystem.ErrUncertain):
			w.finisher.salvage(e)
			return nil, err
		}
		w.journal.Remove(e)
		if !errors.Is(err, fs.ErrExist) || ctx.Err() != nil {
			return nil, err
		}
	}
}

// track records a file that has been made.
func (w *writer) track(b *bucket, e *inuse.Entry, out filesystem.File, first []byte) (*file, error) {
	var local *inuse.Local
	if onDisk, ok := out.(filesystem.LocalFile); ok {
		local = &inuse.Local{Sync: onDisk.Sync, First: first}
		if w.layout.Codec == nil {
			local.Encoder = b.encoder
		}
	}
	progress, err := w.files.Begin(e, out.ID(), local)
	f := &file{out: out, progress: progress, opened: time.Now()}
	if err != nil {
		w.finisher.abandon(f)
		return nil, err
	}
	w.opened.Add(1)
	w.open.Add(1)
	return f, nil
}

func (f *file) write(ctx context.Context, p []byte) error {
	if err := f.progress.BeforeWrite(p); err != nil {
		return err
	}
	return f.out.Write(ctx, p)
}

func (f *file) flush(ctx context.Context) error {
	if f.progress.FlushedSize() == f.progress.Size() {
		return nil
	}
	if err := f.out.Flush(ctx); err != nil {
		return err
	}
	return f.progress.AfterFlush()
}

// close ends a file that has been flushed, and syncs it if it is local.
func (f *file) close(ctx context.Context) error {
	if trailer := f.progress.Entry.Trailer; trailer != "" {
		if err := f.out.Write(ctx, []byte(trailer)); err != nil {
			return err
		}
		if err := f.out.Flush(ctx); err != nil {
			return err
		}
	}
	if err := f.progress.Release(); err != nil {
		return err
	}
	return f.out.Close(ctx)
}

// abort lets go of a file, and leaves it to be recovered. What was flushed to a
// local one is synced first, so that no Sync depends on the recovery.
func (f *file) abort() {
	_ = f.progress.Release() // The next Sync returns the error.
	f.out.Abort()
}
