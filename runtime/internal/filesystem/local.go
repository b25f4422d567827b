package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/disk"
)

// Local is this host's file system.
type Local struct {
	// Sync makes Flush and Rename survive a power cut.
	Sync bool
	// Private keeps files from other users.
	Private bool
}

// Resolve implements FS.
func (Local) Resolve(path string) (string, error) {
	if filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" {
		path = strings.TrimPrefix(path, "/") // as in file:///C:/logs
	}
	return filepath.Abs(path)
}

// Owner implements FS.
func (Local) Owner() string { return "" }

// Confined implements FS.
func (Local) Confined(err error) bool { return !errors.Is(err, syscall.ENOSPC) }

// Close implements FS.
func (Local) Close() {}

// Probe implements FS.
func (Local) Probe(_ context.Context, folder string) error { return component.CheckWritable(folder) }

// Create implements FS.
func (l Local) Create(_ context.Context, name string) (File, error) {
	mode := fs.FileMode(0o666)
	if l.Private {
		mode = 0o600
	}
	var f *os.File
	err := l.inFolder(name, func() (err error) {
		f, err = os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		return err
	})
	if errors.Is(err, syscall.ENAMETOOLONG) || errors.Is(err, syscall.EILSEQ) {
		err = fmt.Errorf("%w: %w", ErrBadName, err)
	}
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil {
		err = l.syncFolder(name)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close(), os.Remove(name))
	}
	return &localFile{f, identity(info), l.Sync}, nil
}

// inFolder calls do, and again after making the folder of name if that is missing.
func (l Local) inFolder(name string, do func() error) error {
	if err := do(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	mkdir := func() error { return os.Mkdir(filepath.Dir(name), 0o777) }
	err := mkdir()
	if dir := filepath.Dir(name); errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		err = l.inFolder(dir, mkdir)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := l.syncFolder(filepath.Dir(name)); err != nil {
		return err
	}
	return do()
}

func (l Local) syncFolder(name string) error {
	if !l.Sync {
		return nil
	}
	return disk.OS{}.SyncDir(filepath.Dir(name))
}

// Rename implements FS.
func (l Local) Rename(_ context.Context, from, to string) error {
	if from == to {
		return nil
	}
	if err := l.inFolder(to, func() error { return renameNew(from, to) }); err != nil {
		return err
	}
	return l.syncFolder(to)
}

// relink renames in two steps, and goes on from the middle after a crash.
func relink(from, to string) error {
	if err := os.Link(from, to); err != nil {
		a, _ := os.Lstat(from)
		if b, _ := os.Lstat(to); !os.SameFile(a, b) {
			return err
		}
	}
	return os.Remove(from)
}

// Recover implements FS.
func (Local) Recover(_ context.Context, c Claim) (int64, error) {
	if !filepath.IsAbs(c.Name) {
		return 0, ErrForeign
	}
	info, err := os.Lstat(c.Name)
	switch {
	case err != nil:
		return 0, err
	case c.ID == 0 && info.Size() > 0, c.ID != 0 && c.ID != identity(info):
		return 0, fs.ErrNotExist
	}
	return info.Size(), nil
}

// Truncate implements FS.
func (l Local) Truncate(_ context.Context, name string, size int64) error {
	return l.change(name, 0, func(f *os.File) error { return f.Truncate(size) })
}

// Append implements FS.
func (l Local) Append(_ context.Context, name string, p []byte) error {
	return l.change(name, os.O_APPEND, func(f *os.File) error {
		_, err := f.Write(p)
		return err
	})
}

func (l Local) change(name string, flag int, do func(*os.File) error) error {
	f, err := os.OpenFile(name, os.O_WRONLY|flag, 0)
	if err != nil {
		return err
	}
	if err = do(f); err == nil && l.Sync {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// Remove implements FS.
func (Local) Remove(_ context.Context, name string) error { return os.Remove(name) }

type localFile struct {
	file *os.File
	id   uint64
	sync bool
}

func (f *localFile) ID() uint64 { return f.id }

func (f *localFile) Write(_ context.Context, p []byte) error {
	_, err := f.file.Write(p)
	return err
}

func (f *localFile) Flush(context.Context) error {
	if f.sync {
		if err := f.file.Sync(); err != nil {
			return err
		}
	}
	info, err := f.file.Stat()
	if err == nil && unlinked(info) {
		err = fmt.Errorf("%s was deleted while it was being written", f.file.Name())
	}
	return err
}

func (f *localFile) Close(context.Context) error { return f.file.Close() }

func (f *localFile) Abort() { _ = f.file.Close() }
