package localfile

import (
	"io/fs"
	"os"
	"syscall"
)

// errInvalidFunction is ERROR_INVALID_FUNCTION, the answer of a driver that has no syncs.
const errInvalidFunction = syscall.Errno(1)

// ID tells a file from the others that exist at the same time.
func ID(info fs.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Win32FileAttributeData).CreationTime.Nanoseconds())
}

// Size returns an open file's size. Windows does not let an open file be deleted.
func Size(file *os.File) (int64, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
