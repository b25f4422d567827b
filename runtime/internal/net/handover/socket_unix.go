//go:build unix

package handover

import (
	"net/netip"
	"os"
	"strconv"
	"syscall"
)

// firstExtraDescriptor follows standard input, output and error.
const firstExtraDescriptor = 3

// FromSystemd returns the sockets of socket activation, and keeps them from child processes.
func FromSystemd() (sockets []*Socket) {
	if os.Getenv("LISTEN_PID") != strconv.Itoa(os.Getpid()) {
		return nil
	}
	count, _ := strconv.Atoi(os.Getenv("LISTEN_FDS")) // Nonsense means none.
	for _, name := range []string{"LISTEN_PID", "LISTEN_FDS", "LISTEN_FDNAMES"} {
		_ = os.Unsetenv(name) // It cannot fail.
	}
	for i := range count {
		s, err := adopt(firstExtraDescriptor + i)
		if err != nil {
			break // It is no socket, so it may be a descriptor of our own.
		}
		s.IsLent = true
		sockets = append(sockets, s)
	}
	return sockets
}

// adopt asks the system what a socket is.
func adopt(fd int) (*Socket, error) {
	socketType, err := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_TYPE)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	s := &Socket{fd: fd}
	name, _ := syscall.Getsockname(fd) // Without one, its kind is Other.
	switch name := name.(type) {
	case *syscall.SockaddrInet4:
		s.Address = netip.AddrPortFrom(netip.AddrFrom4(name.Addr), uint16(name.Port))
	case *syscall.SockaddrInet6:
		s.Address = netip.AddrPortFrom(netip.AddrFrom16(name.Addr).Unmap(), uint16(name.Port))
	default:
		return s, nil
	}
	switch socketType {
	case syscall.SOCK_STREAM:
		s.Kind = TCPPort
	case syscall.SOCK_DGRAM:
		s.Kind = UDPPort
	}
	return s, nil
}

func duplicate(fd int) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	copied, err := syscall.Dup(fd)
	if err == nil {
		syscall.CloseOnExec(copied)
	}
	return copied, err
}

func closeDescriptor(fd int) { _ = syscall.Close(fd) } // A socket has nothing to flush.
