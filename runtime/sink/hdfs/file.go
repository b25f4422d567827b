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

// file is an in-use file. The journal learns of each step before the file system does,
// so that a crash can leave nothing of which the next start does not know.
type file struct {
	out      filesystem.File
	progress *inuse.File
	created  time.Time
}

// createFile makes the bucket's next file, under the first number that is free. It is
// told the first piece, by which the journal will know the file, but does not write it.
func (b *bucket) createFile(ctx context.Context, firstPiece []byte) (*file, error) {
	s := b.sink
	inUseStem, err := resolveStem(s.fs, b.stems.inUse)
	if err != nil {
		return nil, err
	}
	finishedStem, err := resolveStem(s.fs, b.stems.finished)
	if err != nil {
		return nil, err
	}
	for {
		number := b.nextNumber()
		entry := &inuse.Entry{
			Name:    inUseStem + strconv.FormatInt(number, 10) + s.suffix + s.inUseSuffix,
			Owner:   s.fs.Owner(),
			Stem:    finishedStem,
			Number:  number,
			Suffix:  s.suffix,
			Trailer: s.codecFormat.Trailer,
		}
		if err := s.journal.Add(entry); err != nil {
			return nil, err
		}
		out, err := s.fs.Create(ctx, entry.Name)
		if err == nil {
			return b.beginFile(entry, out, firstPiece)
		}
		if errors.Is(err, filesystem.ErrUncertain) {
			s.finisher.adopt(entry) // There may be an empty file to remove.
			return nil, err
		}
		s.journal.Remove(entry)
		nameIsTaken := errors.Is(err, fs.ErrExist)
		if !nameIsTaken || ctx.Err() != nil {
			return nil, err
		}
	}
}

// resolveStem returns the file system's name for a stem, with the dot that follows it.
func resolveStem(files filesystem.FS, stem string) (string, error) {
	// Resolve cleans a path, so it must see a whole name, or an empty prefix would vanish.
	name, err := files.Resolve(stem + ".0")
	return strings.TrimSuffix(name, "0"), err
}

// nextNumber starts from the clock, as Flume does, and then counts.
func (b *bucket) nextNumber() int64 {
	if !b.numberByClock {
		b.lastNumber = max(b.lastNumber, time.Now().UnixMilli())
		b.numberByClock = true
	}
	b.lastNumber++
	return b.lastNumber
}

// beginFile records that a file has been made.
func (b *bucket) beginFile(entry *inuse.Entry, out filesystem.File, firstPiece []byte) (*file, error) {
	s := b.sink
	var local *inuse.Local
	if onDisk, ok := out.(filesystem.LocalFile); ok {
		local = &inuse.Local{Sync: onDisk.Sync, First: firstPiece}
		if s.layout.Codec == nil {
			local.Encoder = b.encoder
		}
	}
	progress, err := s.files.Begin(entry, out.ID(), local)
	f := &file{out: out, progress: progress, created: time.Now()}
	if err != nil {
		s.finisher.abandon(f)
		return nil, err
	}
	s.createdFiles.Add(1)
	s.openFiles.Add(1)
	return f, nil
}

func (f *file) entry() *inuse.Entry { return f.progress.Entry }

func (f *file) write(ctx context.Context, piece []byte) error {
	if err := f.progress.BeforeWrite(piece); err != nil {
		return err
	}
	return f.out.Write(ctx, piece)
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
	// The trailer is no piece. A repair knows it from the entry, and looks for it after the last one.
	if trailer := f.entry().Trailer; trailer != "" {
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
