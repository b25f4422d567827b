// Package folder names and lists files for the sources that read folders.
//
// Paths are spelt as java.io.File spells them, with "." and ".." left in,
// because they appear in headers and in state files that Flume compares as text.
package folder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const separator = string(filepath.Separator)

// coarsest is the longest tick of any file system's clock. A folder listed this
// soon after a change may change again and keep its modification time.
const coarsest = 2 * time.Second

// Tidy drops repeated and final separators.
func Tidy(path string) string {
	if filepath.Separator != '/' {
		return filepath.Clean(path)
	}
	for strings.Contains(path, "//") {
		path = strings.ReplaceAll(path, "//", "/")
	}
	if len(path) > 1 {
		return strings.TrimSuffix(path, "/")
	}
	return path
}

// Abs returns a tidy path that does not depend on the working folder.
func Abs(path string) (string, error) {
	if filepath.IsAbs(path) {
		return Tidy(path), nil
	}
	wd, err := syscall.Getwd() // os.Getwd would keep the symbolic links in $PWD.
	return Tidy(Join(wd, path)), os.NewSyscallError("getwd", err)
}

// Join returns the path of name in dir.
func Join(dir, name string) string {
	return strings.TrimSuffix(dir, separator) + separator + name
}

// Split undoes Join.
func Split(path string) (dir, name string) {
	dir, name = filepath.Split(path)
	if len(dir) > len(filepath.VolumeName(dir))+1 {
		dir = dir[:len(dir)-1]
	}
	return dir, name
}

// Each calls visit for every entry of dir, in no order and in little memory.
func Each(dir string, visit func(fs.DirEntry)) error {
	f, err := os.Open(Join(dir, ".")) // The dot keeps a FIFO from being opened.
	if err != nil {
		return err
	}
	defer f.Close() //nolint:errcheck // It was only read.
	for {
		entries, err := f.ReadDir(1024)
		for _, entry := range entries {
			visit(entry)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Stamp tells whether a folder needs listing again. The zero value says it does.
type Stamp struct {
	info  fs.FileInfo
	since time.Time // when info was first seen, by our clock
	sure  bool      // a listing began a whole tick after that
}

// Stale reports whether dir may have changed since the last call, after which
// the caller listed it. If that listing fails, the caller resets the stamp.
func (s *Stamp) Stale(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || s.info == nil || !os.SameFile(info, s.info) || !info.ModTime().Equal(s.info.ModTime()) {
		*s = Stamp{info: info, since: time.Now()}
		return true
	}
	stale := !s.sure
	s.sure = time.Since(s.since) > coarsest
	return stale
}
