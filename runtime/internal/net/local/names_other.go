//go:build unix && !linux

package local

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// folder returns the user's own folder of sockets. It is not under TMPDIR, which differs
// between a service and a shell, and may be too long for the address of a socket.
func folder() (string, error) {
	dir := fmt.Sprintf("/tmp/flumec-%d", os.Geteuid())
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return "", err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || int(stat.Uid) != os.Geteuid() || !info.IsDir() || info.Mode().Perm() != 0o700 {
		return "", fmt.Errorf("%s is not a folder of this user alone", dir)
	}
	return dir, nil
}

func addressOf(name string) (string, error) {
	dir, err := folder()
	return filepath.Join(dir, name), err
}

func release(address string) { _ = os.Remove(address) } // One that stays refuses connections.

// Names lists the sockets that may be listening.
func Names() (names []string, err error) {
	dir, err := folder()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names, err
}

// peerOf need not ask, since nobody else can enter the folder.
func peerOf(int) (user int, known bool) { return os.Geteuid(), true }
