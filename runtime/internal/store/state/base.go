package state

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
)

const (
	lockName = "lock"
	// idLength is that of the hash in a root's name.
	idLength = 16
)

// Base is a folder with a root for each agent, as one agent sees it.
type Base struct {
	Dir   string
	Agent string
	// ID names the agent's root. Agents that differ only in their destinations, or
	// not at all, have the same, and their roots end in -2, -3 and so on.
	ID uint64
	// Setup tells those roots apart. If it is empty, they all count as the agent's.
	Setup string
}

// Root is an agent's folder in a base.
type Root struct {
	Path    string
	Folders []Folder
	// Own is set if an agent just like ours made it. Namesake is set if one of our name did.
	Own, Namesake bool
}

// Lock waits until no other process is looking at or changing the roots. Looking
// takes a root's lock for a moment, which its owner must not mistake for a twin's.
func (b Base) Lock() (io.Closer, error) { return lock.Await(filepath.Join(b.Dir, lockName)) }

// LockRoot claims a root. It fails with lock.ErrHeld while an agent runs on it.
func LockRoot(root string) (io.Closer, error) { return lock.File(filepath.Join(root, lockName)) }

func (b Base) rootName(n int) string {
	name := fmt.Sprintf("%s-%0*x", url.QueryEscape(b.Agent), idLength, b.ID)
	if n > 1 {
		name += "-" + strconv.Itoa(n)
	}
	return name
}

// idIn returns the hash in the name of a root, if an agent of our name made it.
func (b Base) idIn(name string) (id uint64, ok bool) {
	rest, ok := strings.CutPrefix(name, url.QueryEscape(b.Agent)+"-")
	hash, number, numbered := strings.Cut(rest, "-")
	if _, err := strconv.Atoi(number); !ok || len(hash) != idLength || numbered && err != nil {
		return 0, false
	}
	id, err := strconv.ParseUint(hash, 16, 64)
	return id, err == nil
}

// Owns reports whether a name in the base is its lock, or a root of an agent of our name.
func (b Base) Owns(name string) bool {
	_, isRoot := b.idIn(name)
	return isRoot || name == lockName
}

// Roots lists the roots. One that cannot be read, as another user's, is left out,
// unless it has the name of ours.
func (b Base) Roots() (roots []Root, err error) {
	entries, err := os.ReadDir(b.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		id, namesake := b.idIn(entry.Name())
		root := Root{Path: filepath.Join(b.Dir, entry.Name()), Namesake: namesake, Own: namesake && id == b.ID}
		folders, err := Folders(root.Path)
		if err != nil && root.Own {
			return nil, err
		} else if err != nil {
			continue
		}
		foreign := func(f Folder) bool { return f.Labelled && b.Setup != "" && f.Label.Setup != b.Setup }
		root.Own = root.Own && !slices.ContainsFunc(folders, foreign)
		root.Folders = folders
		roots = append(roots, root)
	}
	return roots, err
}

// Claim locks the first of the agent's own roots that no other process holds. If
// there is none it makes one or, unless told to, fails with fs.ErrNotExist.
// The caller holds the base's lock.
func (b Base) Claim(create bool) (root string, held io.Closer, err error) {
	roots, err := b.Roots()
	if err != nil {
		return "", nil, err
	}
	for _, r := range roots {
		if !r.Own {
			continue
		}
		held, err := lock.Inherit(LockRoot, r.Path)
		if !errors.Is(err, lock.ErrHeld) {
			return r.Path, held, err
		}
	}
	if !create {
		return "", nil, fs.ErrNotExist
	}
	for n := 1; ; n++ {
		root := filepath.Join(b.Dir, b.rootName(n))
		if _, err := os.Lstat(root); err == nil {
			continue
		}
		if err := disk.MkdirAll(disk.OS{}, root); err != nil {
			return "", nil, err
		}
		held, err := LockRoot(root)
		return root, held, err
	}
}

// Tidy removes a root that holds nothing worth keeping. The caller holds the
// base's lock, and knows that no agent runs on the root.
func Tidy(root string) error {
	folders, err := Folders(root)
	if err != nil {
		return err
	}
	for _, f := range folders {
		contents, err := ContentsOf(f.Path)
		if err != nil || !contents.Empty() {
			return err
		}
	}
	entries, err := os.ReadDir(root)
	stranger := func(entry fs.DirEntry) bool {
		return entry.Name() != lockName && !strings.HasPrefix(entry.Name(), "flumec-")
	}
	if err != nil || slices.ContainsFunc(entries, stranger) {
		return err
	}
	return os.RemoveAll(root)
}
