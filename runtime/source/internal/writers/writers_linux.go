package writers

import (
	"os"
	"syscall"
)

// Of asks about a file that is open for reading. The kernel refuses a read lease
// while there is a writer, but only the file's owner or root may ask for one.
func Of(f *os.File) Answer {
	fd := f.Fd()
	// File systems on a network grant and refuse leases for reasons of their own.
	var fs syscall.Statfs_t
	if syscall.Fstatfs(int(fd), &fs) != nil || !isLocal(&fs) {
		return Unknown
	}
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_SETLEASE, syscall.F_RDLCK)
	switch errno {
	case 0:
		_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_SETLEASE, syscall.F_UNLCK) // Closing would end it too.
		return None
	case syscall.EAGAIN:
		return Some
	}
	return Unknown
}

// AreAllHere reports whether only this host can write to the files in a folder.
func AreAllHere(dir string) bool {
	var fs syscall.Statfs_t
	return syscall.Statfs(dir, &fs) == nil && isLocal(&fs)
}

// Local file systems, from statfs(2). Those on a network do not know of other hosts' writers.
const (
	ext4    = 0xef53
	xfs     = 0x58465342
	btrfs   = 0x9123683e
	zfs     = 0x2fc12fc1
	tmpfs   = 0x01021994
	overlay = 0x794c7630
)

func isLocal(fs *syscall.Statfs_t) bool {
	switch uint32(fs.Type) {
	case ext4, xfs, btrfs, zfs, tmpfs, overlay:
		return true
	}
	return false
}
