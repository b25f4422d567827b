// Package localfile holds what sinks need of this host's files beyond package os.
// It uses only the standard library, as file_roll must.
package localfile

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
)

// Sync makes an open file or folder survive a power cut. It is a variable so that
// tests can see, hold up and fail each sync of a sink.
var Sync = (*os.File).Sync

// SyncFolder makes a folder's entries survive a power cut.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil // It has no such call; NTFS journals its folders.
	}
	folder, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(Sync(folder), folder.Close())
}

// SyncIfAble is Sync, but a file system that has no syncs is not an error. Some
// FUSE and CIFS mounts are like that, and nothing more can be done on them.
func SyncIfAble(file *os.File) error {
	err := Sync(file)
	if unsupported(err) {
		return nil
	}
	return err
}

// SyncFolderIfAble is the same for a folder. It also passes over one that may only
// be written to, and one that whoever collects the files has taken away.
func SyncFolderIfAble(path string) error {
	err := SyncFolder(path)
	gone := errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
	if gone || unsupported(err) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) || errors.Is(err, errInvalidFunction)
}
