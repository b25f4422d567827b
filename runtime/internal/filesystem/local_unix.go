//go:build unix

package filesystem

import (
	"io/fs"
	"syscall"
)

func identity(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

func unlinked(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink == 0 }
