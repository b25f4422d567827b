//go:build !linux

package writers

import "os"

// Of has no way to tell on this system.
func Of(*os.File) Answer { return Unknown }
