package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/internal/filesystem"
)

// file is an in-use file.
type file struct {
	out           filesystem.File
	entry         *entry
	opened        time.Time
	size, flushed int64
}

// create makes a bucket's next file, under the first number that is free.
func (w *writer) create(ctx context.Context, b *bucket) (*file, error) {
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
		e := &entry{
			claim: filesystem.Claim{Name: inUse + strconv.FormatInt(b.number, 10) + w.suffix + w.config.InUseSuffix, Owner: w.fs.Owner()},
			stem:  stem, number: b.number, suffix: w.suffix, trailer: w.frame.Trailer,
		}
		if err := w.journal.add(e); err != nil {
			return nil, err
		}
		out, err := w.fs.Create(ctx, e.claim.Name)
		switch {
		case err == nil:
			f := &file{out: out, entry: e, opened: time.Now()}
			if err := w.journal.identify(e, out.ID()); err != nil {
				w.finisher.abandon(f)
				return nil, err
			}
			w.opened.Add(1)
			w.open.Add(1)
			return f, nil
		case errors.Is(err, filesystem.ErrUncertain):
			w.finisher.salvage(e)
			return nil, err
		}
		if w.journal.remove(e); !errors.Is(err, fs.ErrExist) || ctx.Err() != nil {
			return nil, err
		}
	}
}

// write notes where p will end before any of it can reach the file.
func (f *file) write(ctx context.Context, j *journal, p []byte) error {
	f.size += int64(len(p))
	if err := j.mark(f.entry, f.flushed, f.size); err != nil {
		return err
	}
	return f.out.Write(ctx, p)
}

func (f *file) flush(ctx context.Context) error {
	if f.flushed == f.size {
		return nil
	}
	err := f.out.Flush(ctx)
	if err == nil {
		f.flushed = f.size
	}
	return err
}
