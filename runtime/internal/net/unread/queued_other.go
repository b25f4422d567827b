//go:build !linux

package unread

import "syscall"

// Queued returns 0: only Linux is asked how many bytes wait in a socket or a pipe.
func Queued(syscall.Conn) int { return 0 }
