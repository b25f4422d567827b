//go:build !linux

package spooldir

import "os"

// openForWriting has no way to tell on this system.
func openForWriting(*os.File) bool { return false }
