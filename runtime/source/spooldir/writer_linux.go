package spooldir

import (
	"os"
	"syscall"
)

// Local file systems, from statfs(2). Those on a network refuse leases for
// reasons of their own, with the same error.
const (
	ext4    = 0xef53
	xfs     = 0x58465342
	btrfs   = 0x9123683e
	zfs     = 0x2fc12fc1
	tmpfs   = 0x01021994
	overlay = 0x794c7630
)

// openForWriting reports whether some process is known to be writing a file.
// The kernel then refuses a read lease, which only the owner or root may ask for.
func openForWriting(f *os.File) bool {
	fd := f.Fd()
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_SETLEASE, syscall.F_RDLCK)
	if errno == 0 {
		_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_SETLEASE, syscall.F_UNLCK) // Closing would end it too.
	}
	var fs syscall.Statfs_t
	if errno != syscall.EAGAIN || syscall.Fstatfs(int(fd), &fs) != nil {
		return false
	}
	switch uint32(fs.Type) {
	case ext4, xfs, btrfs, zfs, tmpfs, overlay:
		return true
	}
	return false
}
