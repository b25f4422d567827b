package localfile

import (
	"os"
	"syscall"
	"unsafe"
)

// WritePieces writes a few slices one after another, as a rule in one system call.
func WritePieces(f *os.File, pieces [][]byte) error {
	raw, err := f.SyscallConn()
	if err != nil {
		return err
	}
	vectors := make([]syscall.Iovec, len(pieces))
	for i, p := range pieces {
		vectors[i].Base = unsafe.SliceData(p)
		vectors[i].SetLen(len(p))
	}
	written := 0
	err = raw.Write(func(fd uintptr) (done bool) {
		n, _, errno := syscall.Syscall(syscall.SYS_WRITEV, fd, uintptr(unsafe.Pointer(unsafe.SliceData(vectors))), uintptr(len(vectors)))
		if errno == 0 {
			written = int(n)
		}
		return true
	})
	if err != nil {
		return err
	}
	// Ordinary writes finish what is left, or meet the same error and report it.
	return writeEach(f, pieces, written)
}
