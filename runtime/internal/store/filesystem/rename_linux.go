package filesystem

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// renameNew renames, unless the new name is taken.
func renameNew(from, to string) error {
	switch err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE); {
	case errors.Is(err, unix.EINVAL), errors.Is(err, unix.ENOSYS):
		return relink(from, to) // NFS has no such flag.
	case err != nil:
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}
