package flumelog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const lockName = "in_use.lock"

var (
	metaSuffixes    = []string{".meta", ".meta.tmp", ".meta.old"}
	checkpointNames = []string{
		"checkpoint", "checkpoint.snappy", "checkpoint.meta", "checkpoint.meta.tmp", "checkpoint.meta.old",
		"inflightputs", "inflighttakes", "backupComplete",
	}
)

// Files returns the files that must all go before Flume starts afresh. Flume
// would deliver again from any that stayed, or fail.
func Files(options Options) ([]string, error) {
	var paths []string
	for _, dir := range slices.Concat(options.DataDirs, []string{options.CheckpointDir, options.BackupDir}) {
		names, err := list(dir)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if isFlumes(name) {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), nil
}

// Holder finds another process that has the lock file of one of dirs open, or
// is writing to one of Flume's files there. The lock itself proves nothing, as
// Flume loses it at once. Holder sees only what /proc shows to this user.
func Holder(dirs []string) (pid int, found bool) {
	processes, _ := list("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process)
		if err != nil || pid == os.Getpid() {
			continue
		}
		fds := filepath.Join("/proc", process, "fd")
		names, _ := list(fds) // It may have ended, or be another user's.
		if slices.ContainsFunc(names, func(fd string) bool { return holds(filepath.Join(fds, fd), dirs) }) {
			return pid, true
		}
	}
	return 0, false
}

// holds compares files and not paths, which differ between containers.
func holds(fd string, dirs []string) bool {
	target, _ := os.Readlink(fd)
	name := filepath.Base(target)
	if name != lockName && !isFlumes(name) {
		return false
	}
	// The link's permissions are the descriptor's.
	if link, err := os.Lstat(fd); err != nil || name != lockName && link.Mode()&0o200 == 0 {
		return false
	}
	open, err := os.Stat(fd)
	return err == nil && slices.ContainsFunc(dirs, func(dir string) bool {
		ours, err := os.Stat(filepath.Join(dir, name))
		return dir != "" && err == nil && os.SameFile(open, ours)
	})
}

func isFlumes(name string) bool {
	_, _, ok := logName(name)
	return ok || slices.Contains(checkpointNames, name)
}

// logName takes apart the name of a log or of its meta file.
func logName(name string) (id int32, suffix string, ok bool) {
	rest, ok := strings.CutPrefix(name, "log-")
	suffix = strings.TrimLeft(rest, "0123456789")
	n, err := strconv.ParseInt(strings.TrimSuffix(rest, suffix), 10, 32)
	return int32(n), suffix, ok && err == nil && (suffix == "" || slices.Contains(metaSuffixes, suffix))
}

// list returns the names in a folder, which need not exist.
func list(dir string) ([]string, error) {
	entries, err := os.ReadDir(dir)
	if dir == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names := make([]string, len(entries))
	for i, e := range entries {
		names[i] = e.Name()
	}
	return names, err
}
