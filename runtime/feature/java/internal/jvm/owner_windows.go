package jvm

import "io/fs"

// isOurs is true, since each user has a temporary folder of their own.
func isOurs(fs.FileInfo) bool { return true }
