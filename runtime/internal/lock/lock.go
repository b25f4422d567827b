// Package lock keeps two processes from using one folder or state file.
package lock

import "errors"

// ErrHeld says that another process, or another part of this one, has the lock.
var ErrHeld = errors.New("in use")
