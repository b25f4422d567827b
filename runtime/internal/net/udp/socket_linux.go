package udp

import (
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// dropped returns how many datagrams the socket has dropped, or 0 if unknown.
func dropped(conn *net.UDPConn) int64 {
	var stat syscall.Stat_t
	raw, err := conn.SyscallConn()
	if err != nil || raw.Control(func(fd uintptr) { err = syscall.Fstat(int(fd), &stat) }) != nil || err != nil {
		return 0
	}
	const inodeColumn, dropsColumn = 9, 12
	inode := strconv.FormatUint(stat.Ino, 10)
	for _, table := range []string{"/proc/net/udp", "/proc/net/udp6"} {
		text, _ := os.ReadFile(table)
		for line := range strings.Lines(string(text)) {
			if columns := strings.Fields(line); len(columns) > dropsColumn && columns[inodeColumn] == inode {
				total, _ := strconv.ParseInt(columns[dropsColumn], 10, 64)
				return total
			}
		}
	}
	return 0
}

// seal has the system drop and count the datagrams that come from now on, and keep
// those that are queued.
func seal(conn *net.UDPConn) {
	dropAll := []syscall.SockFilter{{Code: syscall.BPF_RET | syscall.BPF_K, K: 0}}
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			_ = syscall.AttachLsf(int(fd), dropAll) //nolint:staticcheck // Its successor is outside the standard library.
		})
	}
}
