package unread

import (
	"syscall"
	"unsafe"
)

// Queued returns how many bytes wait in a socket or a pipe, or 0 if that is not
// known. For datagrams it is the size of the first.
func Queued(conn syscall.Conn) int {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0
	}
	var bytes int32 // A failure leaves it 0.
	_ = raw.Control(func(fd uintptr) {
		_, _, _ = syscall.Syscall(syscall.SYS_IOCTL, fd, syscall.TIOCINQ, uintptr(unsafe.Pointer(&bytes)))
	})
	return int(bytes)
}
