//go:build unix

package localfile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// errInvalidFunction is an error that only Windows has.
var errInvalidFunction = errors.ErrUnsupported

// ID tells a file from the others that exist at the same time.
func ID(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// Size returns an open file's size, with no allocation. It fails if the file has
// no name left, since what is written to it is then lost.
func Size(file *os.File) (int64, error) {
	var stat syscall.Stat_t
	err := syscall.Fstat(int(file.Fd()), &stat)
	for errors.Is(err, syscall.EINTR) {
		err = syscall.Fstat(int(file.Fd()), &stat)
	}
	if err != nil {
		return 0, &fs.PathError{Op: "stat", Path: file.Name(), Err: err}
	}
	if stat.Nlink == 0 {
		return 0, fmt.Errorf("%s was deleted while it was being written", file.Name())
	}
	return stat.Size, nil
}
