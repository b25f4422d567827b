//go:build !race

package tcp

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// maxDirectReads is how many reads in a row may be direct without a wait among them.
const maxDirectReads = 16

// direct reads and writes a socket without telling Go's scheduler of each call.
//
// An ordinary call in an idle process wakes the scheduler's monitor thread, which then
// polls until the process is idle again. For a sender that awaits each answer, that is
// a tenth of all the work. A socket of package net never blocks, so its calls need no monitor.
//
// But the monitor also interrupts a goroutine that keeps others from running. So a
// sender that never lets its socket run dry gets ordinary reads.
type direct struct {
	socket *net.TCPConn
	reads  atomic.Int64 // since the last wait
}

// Read is the socket's Read.
func (d *direct) Read(p []byte) (int, error) {
	raw, err := d.socket.SyscallConn()
	if err != nil || len(p) == 0 {
		return d.socket.Read(p)
	}
	var n int
	var errno syscall.Errno
	err = raw.Read(func(fd uintptr) (done bool) {
		n, errno = transfer(syscall.SYS_READ, fd, p, d.reads.Add(1) <= maxDirectReads)
		if errno == syscall.EAGAIN {
			d.reads.Store(0)
			return false
		}
		return true
	})
	switch {
	case err != nil: // The deadline has passed, or the socket is closed.
		return 0, d.readError(cmp.Or(errors.Unwrap(err), err))
	case errno != 0:
		return 0, d.readError(os.NewSyscallError("read", errno))
	case n == 0:
		return 0, io.EOF
	}
	return n, nil
}

// readError has the form by which package http tells that a sender is gone.
func (d *direct) readError(cause error) error {
	return &net.OpError{Op: "read", Net: "tcp", Source: d.socket.LocalAddr(), Addr: d.socket.RemoteAddr(), Err: cause}
}

// Write is the socket's Write. It tries once, and leaves waiting and failing to the socket.
func (d *direct) Write(p []byte) (int, error) {
	written := 0
	raw, err := d.socket.SyscallConn()
	if err == nil {
		_ = raw.Write(func(fd uintptr) (done bool) {
			written, _ = transfer(syscall.SYS_WRITE, fd, p, true)
			return true
		})
	}
	if written == len(p) {
		return written, nil
	}
	n, err := d.socket.Write(p[written:])
	return written + n, err
}

// transfer makes the system call read or write, and returns the bytes moved.
func transfer(call, fd uintptr, p []byte, isDirect bool) (int, syscall.Errno) {
	for {
		var n uintptr
		var errno syscall.Errno
		if isDirect {
			n, _, errno = syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		} else {
			n, _, errno = syscall.Syscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		}
		if errno == 0 {
			return int(n), 0
		}
		if errno != syscall.EINTR {
			return 0, errno
		}
	}
}
