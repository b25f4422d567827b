package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// MkdirAll makes a folder and its parents, so that they survive a power cut.
func MkdirAll(fsys FS, dir string) error {
	parent := filepath.Dir(dir)
	err := fsys.Mkdir(dir)
	parentIsMissing := errors.Is(err, fs.ErrNotExist) && parent != dir
	if parentIsMissing {
		if err := MkdirAll(fsys, parent); err != nil {
			return err
		}
		err = fsys.Mkdir(dir)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}

	if err := fsys.SyncDir(parent); err != nil {
		// If the folder stayed, the next call would find it and take it to be safe.
		return errors.Join(err, fsys.Remove(dir))
	}
	return nil
}

// Size returns the length of a file.
func Size(fsys FS, path string) (int64, error) {
	f, err := fsys.OpenFile(path, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	size, err := f.Size()
	return size, errors.Join(err, f.Close())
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

// WriteFile replaces a file, so that the new contents survive a power cut.
func WriteFile(fsys FS, path string, data []byte) error {
	if err := Replace(fsys, path, data); err != nil {
		return err
	}
	return fsys.SyncDir(filepath.Dir(path))
}

// Replace replaces a file, so that after any crash it is all old or all new. It is
// cheaper than WriteFile, and a power cut may still bring the old one back.
func Replace(fsys FS, path string, data []byte) error {
	temporary := path + ".tmp"
	f, err := fsys.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC)
	if err != nil {
		return err
	}
	// The bytes are synced before the rename, or a power cut could leave the name on an empty file.
	err = WriteSynced(f, data, 0)
	err = errors.Join(err, f.Close())
	if err == nil {
		err = fsys.Rename(temporary, path)
	}
	if err != nil {
		_ = fsys.Remove(temporary) // The next try overwrites it anyway.
	}
	return err
}

// WriteSynced writes at an offset of a file, and syncs the file.
func WriteSynced(f File, data []byte, offset int64) error {
	if _, err := f.WriteAt(data, offset); err != nil {
		return err
	}
	return f.Sync()
}
