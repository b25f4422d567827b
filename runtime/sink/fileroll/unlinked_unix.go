//go:build unix

package fileroll

import (
	"os"
	"syscall"
)

// unlinked reports whether the file has no name left, so that writes to it are lost.
func unlinked(f *os.File) bool {
	var stat syscall.Stat_t
	return syscall.Fstat(int(f.Fd()), &stat) == nil && stat.Nlink == 0
}
