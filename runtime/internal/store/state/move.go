package state

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/internal/store/disk"
)

// partialSuffix marks a copy that is not yet whole.
const partialSuffix = "~partial"

// ErrStays says that a folder's events were moved, and its private files were not.
var ErrStays = errors.New("its other files stay")

// Move gives what a folder holds to the component that has the folder to, and the
// label. Whenever it is interrupted, each file is in at least one of the two.
//
// Private files move together or not at all, since they refer to each other. They
// stay if the component is of another type, or has some of its own.
func Move(from Folder, to string, label Label) error {
	theirs, err := ContentsOf(from.Path)
	if err != nil {
		return err
	}
	ours, err := ContentsOf(to)
	if err != nil {
		return err
	}
	var stays error
	switch {
	case len(theirs.Private) == 0:
	case from.Labelled && from.Label.Type != label.Type:
		stays = fmt.Errorf("%w, since only a %s of type %s can use them", ErrStays, label.Kind, from.Label.Type)
	case len(ours.Private) > 0:
		stays = fmt.Errorf("%w until %s %s has finished its own, as it does at a clean stop", ErrStays, label.Kind, label.Name)
	default:
		// Both folders' events end up in the one that has the private files.
		if err := moveFiles(ours.portable(), to, from.Path); err != nil {
			return err
		}
		if err := replaceFolder(from.Path, to); err != nil {
			return err
		}
		return Make(to, label)
	}

	if err := Make(to, label); err != nil {
		return err
	}
	if err := moveFiles(theirs.portable(), from.Path, to); err != nil {
		return err
	}
	if stays != nil {
		return stays
	}
	return os.RemoveAll(from.Path)
}

// SetApart renames a folder within its root, so that it is no component's own.
func SetApart(f Folder) (Folder, error) {
	to := f.Path + "~" + strconv.FormatInt(time.Now().UnixNano(), 10)
	err := rename(f.Path, to)
	f.Path = to
	return f, err
}

// moveFiles moves files that replace none worth keeping, as the names of events are unique.
func moveFiles(names []string, from, to string) error {
	for _, name := range names {
		source, target := filepath.Join(from, name), filepath.Join(to, name)
		err := rename(source, target)
		if errors.Is(err, syscall.EXDEV) {
			err = copyThenRemove(source, target, func(partial string) error { return copyFile(source, partial) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// replaceFolder moves a folder to where there is nothing worth keeping.
func replaceFolder(from, to string) error {
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	err := rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	return copyThenRemove(from, to, func(partial string) error {
		contents, err := ContentsOf(from)
		for _, name := range append(contents.portable(), contents.Private...) {
			err = errors.Join(err, copyFile(filepath.Join(from, name), filepath.Join(partial, name)))
		}
		return err
	})
}

// copyThenRemove moves a file or a folder to another file system, where it appears whole.
func copyThenRemove(from, to string, copyTo func(partial string) error) error {
	partial := to + partialSuffix
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	if err := copyTo(partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	if err := rename(partial, to); err != nil {
		return err
	}
	return os.RemoveAll(from)
}

// rename makes the new name's folder, and renames so that it survives a power cut.
func rename(from, to string) error {
	if err := disk.MkdirAll(disk.OS{}, filepath.Dir(to)); err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return err
	}
	return disk.OS{}.SyncDir(filepath.Dir(to))
}

// copyFile makes a synced copy. It keeps the time, by which an upload is known again.
func copyFile(from, to string) (err error) {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // It is only read.
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := disk.MkdirAll(disk.OS{}, filepath.Dir(to)); err != nil {
		return err
	}
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()
	if _, err := io.Copy(target, source); err != nil {
		return err
	}
	return errors.Join(os.Chtimes(to, time.Time{}, info.ModTime()), target.Sync(), disk.OS{}.SyncDir(filepath.Dir(to)))
}
