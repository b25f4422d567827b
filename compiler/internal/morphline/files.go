package morphline

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/flumec/flumec/compiler/internal/diag"
)

const (
	maxFileSize = 1 << 20
	maxFiles    = 1000
	lastOrder   = 1 << 20 // Diagnostics in these files follow those in properties files.
)

// Files reads what a configuration names. Without its functions, no file exists.
type Files struct {
	ReadFile func(path string) ([]byte, error)
	ReadDir  func(path string) ([]fs.DirEntry, error)
}

type files struct {
	Files
	properties *diag.File
	opened     map[string]*diag.File
}

// candidates returns where to look for a path. It may be that of the agent's own
// host, so each of its tails is tried beside the files that led to it.
func (f *files) candidates(path string, from *diag.File) []string {
	all := []string{path}
	for _, beside := range []*diag.File{from, f.properties} {
		for tail, more := strings.TrimLeft(strings.ReplaceAll(path, `\`, "/"), "/"), beside != nil; more && tail != ""; {
			all = append(all, filepath.Join(filepath.Dir(beside.Name), tail))
			_, tail, more = strings.Cut(tail, "/")
		}
	}
	return all
}

// search returns the result of the first candidate that exists.
func search[T any](candidates []string, read func(path string) (T, error)) (found T, err error) {
	for _, path := range candidates {
		if found, err = read(path); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			return found, err
		}
	}
	if last := candidates[len(candidates)-1]; last != candidates[0] {
		return found, fmt.Errorf("%w, as %s or as %s", fs.ErrNotExist, candidates[0], last)
	}
	return found, fmt.Errorf("%w: %s", fs.ErrNotExist, candidates[0])
}

// mention reports whether any file that was read holds a word.
func (f *files) mention(word string) bool {
	for _, file := range f.opened {
		if strings.Contains(file.Text, word) {
			return true
		}
	}
	return false
}

func (f *files) open(path string, from *diag.File) (*diag.File, error) {
	return search(f.candidates(path, from), f.read)
}

// include looks beside the including file first, as HOCON does.
func (f *files) include(path string, from *diag.File) (*diag.File, error) {
	all := f.candidates(path, from)
	if !filepath.IsAbs(path) && len(all) > 1 {
		all[0], all[1] = all[1], all[0]
	}
	return search(all, f.read)
}

// openAll opens a file, or all under a folder in order of name.
func (f *files) openAll(path string, from *diag.File) ([]*diag.File, error) {
	return search(f.candidates(path, from), f.readAll)
}

func (f *files) readAll(path string) (all []*diag.File, err error) {
	if f.ReadDir != nil {
		if entries, err := f.ReadDir(path); err == nil {
			for _, entry := range entries {
				more, err := f.readAll(filepath.Join(path, entry.Name()))
				if err != nil {
					return nil, err
				}
				all = append(all, more...)
			}
			return all, nil
		}
	}
	file, err := f.read(path)
	return []*diag.File{file}, err
}

func (f *files) read(path string) (*diag.File, error) {
	if file := f.opened[path]; file != nil {
		return file, nil
	} else if f.ReadFile == nil {
		return nil, fs.ErrNotExist
	}
	data, err := f.ReadFile(path)
	text := strings.TrimPrefix(string(data), "\ufeff")
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxFileSize:
		return nil, fmt.Errorf("%s is larger than %d MB", path, maxFileSize>>20)
	case len(f.opened) == maxFiles:
		return nil, fmt.Errorf("the morphline reads more than %d files", maxFiles)
	case strings.Contains(text, "\x00"):
		return nil, fmt.Errorf("%s is binary or UTF-16, and must be UTF-8", path)
	case f.opened == nil:
		f.opened = map[string]*diag.File{}
	}
	f.opened[path] = diag.NewFile(path, strings.ToValidUTF8(text, "\ufffd"), lastOrder+len(f.opened))
	return f.opened[path], nil
}
