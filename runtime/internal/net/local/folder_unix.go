//go:build unix

package local

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	// The path of a socket is PARENT/flumec@NAME/s. It is short, since Linux takes 107 bytes.
	folderPrefix = "flumec@"
	socketFile   = "s"
	// lockTime is more than it takes a process to lock a folder that it has made.
	lockTime = time.Minute
)

// sharedParents are where a command looks without being told. TMPDIR differs between a
// service and a shell, so it is the last resort. A read-only container has /dev/shm.
func sharedParents() (parents []string) {
	for _, dir := range []string{"/tmp", "/dev/shm", filepath.Clean(os.TempDir())} {
		if !slices.Contains(parents, dir) {
			parents = append(parents, dir)
		}
	}
	return parents
}

// parents returns the folders to try, best first. The one of systemd's RuntimeDirectory=
// can be seen from outside even if the service has a /tmp of its own.
func parents() []string {
	own, _, _ := strings.Cut(os.Getenv("RUNTIME_DIRECTORY"), ":")
	if filepath.Dir(own) == "/run" {
		return append([]string{own}, sharedParents()...)
	}
	return sharedParents()
}

// List returns the sockets that may be listening.
func List() (all []Address, err error) {
	services, _ := filepath.Glob("/run/*") // The pattern is sound.
	for _, parent := range append(services, sharedParents()...) {
		for _, a := range listIn(parent) {
			// TMPDIR may be another name for one of the others.
			if !slices.ContainsFunc(all, func(other Address) bool { return other.Name == a.Name }) {
				all = append(all, a)
			}
		}
	}
	return all, nil
}

func listIn(parent string) (found []Address) {
	entries, _ := os.ReadDir(parent) // What cannot be listed has no socket for us.
	for _, entry := range entries {
		if name, isOurs := strings.CutPrefix(entry.Name(), folderPrefix); isOurs && entry.IsDir() {
			found = append(found, Address{Name: name, folder: filepath.Join(parent, entry.Name())})
		}
	}
	return found
}

func (a Address) path() string { return filepath.Join(a.folder, socketFile) }

// makeFolder fails if the folder is there. The lock shows that it is in use, to
// removeStale and to systemd's cleaning of /tmp.
func (a Address) makeFolder() (lock *os.File, err error) {
	if err := os.Mkdir(a.folder, 0o700); err != nil {
		return nil, err
	}
	lock, err = a.lock()
	if err != nil {
		a.remove()
	}
	return lock, err
}

func (a Address) lock() (*os.File, error) {
	folder, err := os.OpenFile(a.folder, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}

// remove ignores failures, since a socket that stays only refuses connections.
func (a Address) remove() {
	_ = os.Remove(a.path())
	_ = os.Remove(a.folder)
}

// removeStale removes what this user's processes have left behind when they were killed.
func removeStale(parent string) {
	for _, a := range listIn(parent) {
		info, err := os.Lstat(a.folder)
		if err != nil || ownerOf(info) != os.Geteuid() || time.Since(info.ModTime()) < lockTime {
			continue
		}
		if lock, err := a.lock(); err == nil {
			a.remove()
			_ = lock.Close() // Nothing was written.
		}
	}
}

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }
