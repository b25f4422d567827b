//go:build !linux

package writers

import "os"

// Of has no way to tell on this system.
func Of(*os.File) Answer { return Unknown }

// AreAllHere reports whether only this host can write to the files in a folder.
func AreAllHere(string) bool { return false }
