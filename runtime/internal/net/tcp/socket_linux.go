//go:build linux && !386

package tcp

import (
	"net"
	"syscall"
	"time"
	"unsafe"
)

// roundTrip returns how long a packet takes to the sender and back, or 0 if that
// is not known.
func roundTrip(conn *net.TCPConn) time.Duration {
	return time.Duration(info(conn).Rtt) * time.Microsecond
}

// silence returns how long ago the sender's last bytes came.
func silence(conn *net.TCPConn) time.Duration {
	return time.Duration(info(conn).Last_data_recv) * time.Millisecond
}

const canAwaitBytes = true

// awaitQueued waits until a socket has so many bytes or has ended, or its deadline has
// passed. Fewer bytes wake no thread of the process.
func awaitQueued(conn *net.TCPConn, bytes int) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return
	}
	wakeAt := func(fd uintptr, bytes int) error {
		return syscall.SetsockoptInt(int(fd), syscall.SOL_SOCKET, syscall.SO_RCVLOWAT, bytes)
	}
	asked := false
	_ = raw.Read(func(fd uintptr) (done bool) { // The deadline is its usual end.
		if asked {
			return true
		}
		asked = true
		// The system wakes us at once if the bytes are there already.
		return wakeAt(fd, bytes) != nil
	})
	control(conn, func(fd uintptr) { _ = wakeAt(fd, 1) }) // It has just taken a larger value.
}

// backlog returns how many connections wait to be accepted, or 0 if that is not known.
func backlog(listener *net.TCPListener) int {
	return int(info(listener).Unacked) // The field has this meaning for a listener.
}

// info returns zeros if it fails.
func info(socket syscall.Conn) (result syscall.TCPInfo) {
	control(socket, func(fd uintptr) {
		size := uint32(syscall.SizeofTCPInfo)
		_, _, _ = syscall.Syscall6(syscall.SYS_GETSOCKOPT, fd, syscall.IPPROTO_TCP, syscall.TCP_INFO,
			uintptr(unsafe.Pointer(&result)), uintptr(unsafe.Pointer(&size)), 0)
	})
	return result
}

// ignoreNewcomers has the system drop requests to connect, while the backlog stays.
// Otherwise a sender could connect and write between the last accept and the close.
// Its system asks again in a second, and may then find the agent's successor.
func ignoreNewcomers(listener *net.TCPListener) {
	const flagsOffset, synFlag = 13, 0x02 // in a TCP header
	const drop, keep = 0, 1<<32 - 1
	filter := []syscall.SockFilter{
		{Code: syscall.BPF_LD | syscall.BPF_B | syscall.BPF_ABS, K: flagsOffset},
		{Code: syscall.BPF_JMP | syscall.BPF_JSET | syscall.BPF_K, K: synFlag, Jf: 1},
		{Code: syscall.BPF_RET | syscall.BPF_K, K: drop},
		{Code: syscall.BPF_RET | syscall.BPF_K, K: keep},
	}
	control(listener, func(fd uintptr) {
		_ = syscall.AttachLsf(int(fd), filter) //nolint:staticcheck // Its successor is outside the standard library.
	})
}

func control(socket syscall.Conn, use func(fd uintptr)) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(use) // It fails only once the socket is closed.
	}
}
