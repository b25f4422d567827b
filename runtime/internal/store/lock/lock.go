// Package lock keeps two processes from using one folder or state file.
package lock

import (
	"errors"
	"io"
	"time"
)

// ErrHeld says that another process, or another part of this one, has the lock.
var ErrHeld = errors.New("in use")

// Await is File for a lock that others hold only for a moment. It waits for some seconds.
func Await(path string) (io.Closer, error) {
	deadline := time.Now().Add(30 * time.Second)
	for {
		held, err := File(path)
		if !errors.Is(err, ErrHeld) || time.Now().After(deadline) {
			return held, err
		}
		time.Sleep(5 * time.Millisecond)
	}
}
