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
	"github.com/flumec/flumec/runtime/internal/store/localfile"
)

// Local is this host's file system. A change to a closed file is synced before
// the call returns.
type Local struct {
	// Private keeps files from other users.
	Private bool

	// unsynced has the folders that wait for a file's Sync. If it is nil, Create and
	// Flush sync at once, and a file system that has no syncs is an error.
	unsynced *localfile.Folders
}

// NewLocal returns the file system. If sync is set, Create and Flush survive a
// power cut, as in the zero value. Otherwise that takes a call of the file's Sync.
func NewLocal(sync bool) Local {
	if sync {
		return Local{}
	}
	return Local{unsynced: &localfile.Folders{}}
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

// LocalPath implements FS.
func (Local) LocalPath(name string) string { return name }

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
	err := inFolder(name, l.syncFolderSoon, func() (err error) {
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
		err = l.syncFolderSoon(filepath.Dir(name))
	}
	if err != nil {
		return nil, errors.Join(err, f.Close(), os.Remove(name))
	}
	return &localFile{file: f, id: localfile.ID(info), unsynced: l.unsynced}, nil
}

// inFolder calls do, and again after making the folder of name if that is missing.
// It calls changed for each folder in which it made another.
func inFolder(name string, changed func(folder string) error, do func() error) error {
	if err := do(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := localfile.MkdirAll(filepath.Dir(name), changed); err != nil {
		return err
	}
	return do()
}

func (l Local) syncFolder(folder string) error {
	if l.unsynced == nil {
		return localfile.SyncFolder(folder)
	}
	return localfile.SyncFolderIfAble(folder)
}

// syncFolderSoon syncs a folder before the events of a new file in it are relied on.
func (l Local) syncFolderSoon(folder string) error {
	if l.unsynced == nil {
		return localfile.SyncFolder(folder)
	}
	l.unsynced.Add(folder)
	return nil
}

// Rename implements FS.
func (l Local) Rename(_ context.Context, from, to string) error {
	if from == to {
		return nil
	}
	if err := inFolder(to, l.syncFolder, func() error { return renameNew(from, to) }); err != nil {
		return err
	}
	return l.syncFolder(filepath.Dir(to))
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
	case c.ID == 0 && info.Size() > 0, c.ID != 0 && c.ID != localfile.ID(info):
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
	syncFile := localfile.Sync
	if l.unsynced != nil {
		syncFile = localfile.SyncIfAble
	}
	err = do(f)
	if err == nil {
		err = syncFile(f)
	}
	return errors.Join(err, f.Close())
}

// Remove implements FS.
func (Local) Remove(_ context.Context, name string) error {
	if err := os.Remove(name); err != nil {
		return err
	}
	return localfile.SyncFolderIfAble(filepath.Dir(name))
}

type localFile struct {
	file     *os.File
	id       uint64
	unsynced *localfile.Folders // that of Local
}

func (f *localFile) ID() uint64 { return f.id }

func (f *localFile) Write(_ context.Context, p []byte) error {
	_, err := f.file.Write(p)
	return err
}

func (f *localFile) Flush(context.Context) error {
	if f.unsynced == nil {
		if err := localfile.Sync(f.file); err != nil {
			return err
		}
	}
	_, err := localfile.Size(f.file) // It fails if the file has been deleted.
	return err
}

func (f *localFile) Sync() error {
	if f.unsynced == nil {
		return nil // Flush has done it.
	}
	return errors.Join(localfile.SyncIfAble(f.file), f.unsynced.Sync())
}

func (f *localFile) Close(context.Context) error { return f.file.Close() }

func (f *localFile) Abort() { _ = f.file.Close() }
