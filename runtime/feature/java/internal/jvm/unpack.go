package jvm

import (
	"cmp"
	_ "embed" // for hostJar
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/lock"
)

//go:embed host.jar
var hostJar string

const (
	folderPrefix = "flumec-jars-"
	lockName     = "lock"
)

// unpacked is a private folder with the jars of one run of the JVM.
type unpacked struct {
	dir   string
	lock  io.Closer
	paths []string // ours first
}

func unpack(jars fs.FS, properties component.Properties) (*unpacked, error) {
	parent := cmp.Or(properties["java.io.tmpdir"], os.TempDir())
	removeAbandoned(parent)
	dir, err := os.MkdirTemp(parent, folderPrefix)
	if err != nil {
		return nil, err
	}
	u := &unpacked{dir: dir}
	u.lock, err = lock.File(filepath.Join(dir, lockName))
	if err == nil {
		err = u.addAll(jars)
	}
	if err != nil {
		u.remove()
		return nil, err
	}
	return u, nil
}

func (u *unpacked) addAll(jars fs.FS) error {
	if err := u.add("flumec-host.jar", strings.NewReader(hostJar)); err != nil {
		return err
	}
	return fs.WalkDir(jars, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".jar" {
			return err
		}
		jar, err := jars.Open(name)
		if err != nil {
			return err
		}
		defer jar.Close() //nolint:errcheck // It is only read.
		return u.add(entry.Name(), jar)
	})
}

func (u *unpacked) add(name string, content io.Reader) error {
	file, err := os.Create(filepath.Join(u.dir, name))
	if err != nil {
		return err
	}
	u.paths = append(u.paths, file.Name())
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// remove does its best: what stays is removed at a later start.
func (u *unpacked) remove() {
	if u.lock != nil {
		_ = u.lock.Close()
	}
	_ = os.RemoveAll(u.dir)
}

// removeAbandoned removes the folders of this user's agents that were killed.
func removeAbandoned(parent string) {
	entries, _ := os.ReadDir(parent) // Making the new folder reports any trouble.
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		info, err := entry.Info()
		// A new folder may be about to be locked.
		if err != nil || !isOurs(info) || time.Since(info.ModTime()) < 5*time.Second {
			continue
		}
		u := unpacked{dir: filepath.Join(parent, entry.Name())}
		u.lock, err = lock.File(filepath.Join(u.dir, lockName))
		if err == nil {
			u.remove()
		}
	}
}
