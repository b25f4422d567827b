// Package disk is the seam between stored state and the file system, so that
// tests can fail any operation and forget what was not synced.
package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/flumec/flumec/runtime/internal/store/lock"
)

// FS is a file system. What it makes is private to the user.
type FS interface {
	OpenFile(path string, flag int) (File, error)
	Mkdir(path string) error
	// List returns the names in a folder, sorted.
	List(dir string) ([]string, error)
	Remove(path string) error
	Rename(from, to string) error
	// SyncDir makes the folder's entries survive a power cut.
	SyncDir(dir string) error
	// Free returns the bytes that may still be written under dir.
	Free(dir string) (int64, error)
	// Lock is lock.File.
	Lock(path string) (io.Closer, error)
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Size() (int64, error)
	Truncate(size int64) error
	Sync() error
}

// MkdirAll makes a folder and its parents, so that they survive a power cut.
func MkdirAll(fsys FS, dir string) error {
	parent := filepath.Dir(dir)
	err := fsys.Mkdir(dir)
	if errors.Is(err, fs.ErrNotExist) && parent != dir {
		if err := MkdirAll(fsys, parent); err != nil {
			return err
		}
		err = fsys.Mkdir(dir)
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return nil
	case err != nil:
		return err
	}
	if err := fsys.SyncDir(parent); err != nil {
		// The next call would find the folder, and take it to be safe.
		return errors.Join(err, fsys.Remove(dir))
	}
	return nil
}

// ReadFile returns all of a file.
func ReadFile(fsys FS, path string) (data []byte, err error) {
	f, err := fsys.OpenFile(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	size, err := f.Size()
	if err != nil {
		return nil, err
	}
	data = make([]byte, size)
	_, err = io.ReadFull(io.NewSectionReader(f, 0, size), data)
	return data, err
}

// WriteFile replaces a file, so that it survives a power cut.
func WriteFile(fsys FS, path string, data []byte) error {
	if err := Replace(fsys, path, data); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// Replace replaces a file, so that after any crash it is all old or all new.
func Replace(fsys FS, path string, data []byte) error {
	temporary := path + ".tmp"
	f, err := fsys.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	if _, err = f.WriteAt(data, 0); err == nil {
		err = f.Sync()
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = fsys.Rename(temporary, path)
	}
	if err != nil {
		_ = fsys.Remove(temporary) // The next try overwrites it anyway.
	}
	return err
}

// OS is the real file system.
type OS struct{}

type osFile struct{ *os.File }

func (f osFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// OpenFile implements FS.
func (OS) OpenFile(path string, flag int) (File, error) {
	f, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{f}, nil
}

// Mkdir implements FS.
func (OS) Mkdir(path string) error { return os.Mkdir(path, 0o700) }

// List implements FS.
func (OS) List(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, err
}

// Remove implements FS.
func (OS) Remove(path string) error { return os.Remove(path) }

// Rename implements FS.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// SyncDir implements FS.
func (OS) SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // It has no such call; NTFS journals its folders.
	}
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// Lock implements FS.
func (OS) Lock(path string) (io.Closer, error) { return lock.File(path) }
