package filesystem

import (
	"io/fs"
	"syscall"
)

func identity(info fs.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
}

// Windows does not let an open file be deleted.
func unlinked(fs.FileInfo) bool { return false }
