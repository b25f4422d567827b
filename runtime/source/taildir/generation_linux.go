package taildir

import (
	"os"
	"syscall"
	"unsafe"
)

// getVersion is FS_IOC_GETVERSION, which is _IOR('v', 1, long).
const getVersion = 2<<30 | unsafe.Sizeof(uintptr(0))<<16 | 'v'<<8 | 1

// generation returns the number that the file system changes when it gives an
// inode to another file, or 0 if it keeps none.
func generation(f *os.File) uint32 {
	var out [2]uint32 // The kernel writes an int, whatever the request says.
	if _, _, errno := syscall.Syscall(syscall.SYS_IOCTL, f.Fd(), getVersion, uintptr(unsafe.Pointer(&out))); errno != 0 {
		return 0
	}
	return out[0]
}
