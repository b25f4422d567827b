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
func Await(path string) (io.Closer, error) { return retry(File, path, 30*time.Second) }

// Inherit takes a lock that an agent keeps while it runs. It waits a second, since a script
// may start an agent before the system has cleared away the one that it has killed.
func Inherit(take func(path string) (io.Closer, error), path string) (io.Closer, error) {
	return retry(take, path, time.Second)
}

func retry(take func(path string) (io.Closer, error), path string, patience time.Duration) (io.Closer, error) {
	deadline := time.Now().Add(patience)
	for {
		held, err := take(path)
		if !errors.Is(err, ErrHeld) || time.Now().After(deadline) {
			return held, err
		}
		time.Sleep(5 * time.Millisecond)
	}
}
