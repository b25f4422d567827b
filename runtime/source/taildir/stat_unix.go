//go:build unix

package taildir

import (
	"io/fs"
	"os"
	"syscall"
)

// openFile does not block, should a FIFO have taken the path.
func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func statPath(path string) (status, error)  { return statusOf(os.Stat(path)) }
func lstatPath(path string) (status, error) { return statusOf(os.Lstat(path)) }
func statFile(f *os.File) (status, error)   { return statusOf(f.Stat()) }

func statusOf(info fs.FileInfo, err error) (status, error) {
	if err != nil {
		return status{}, err
	}
	sys := info.Sys().(*syscall.Stat_t)
	return status{
		id:   fileID{uint64(sys.Dev), sys.Ino}, //nolint:unconvert // The type differs by system.
		size: info.Size(), modified: info.ModTime().UnixNano(), mode: info.Mode(), deleted: sys.Nlink == 0,
	}, nil
}
