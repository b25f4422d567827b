package compiler

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flumec/flumec/compiler/internal/jar"
)

// Jars is a class path for the Java classes that files name. The jars are read only
// if a file names a class.
type Jars struct {
	all     []*jar.Jar
	classes *jar.ClassPath
}

// FindJars returns the jars at some paths, in order. A folder stands for all the jars
// beneath it. Those at the optional paths come last, and an agent carries them only
// if its classes use one.
func FindJars(paths, optional []string) (*Jars, error) {
	var jars []*jar.Jar
	for i, path := range slices.Concat(paths, optional) {
		files, err := jarsAt(path)
		if err != nil {
			return nil, err
		}
		group := ""
		if i >= len(paths) {
			group = path
		}
		for _, file := range files {
			if !slices.ContainsFunc(jars, func(j *jar.Jar) bool { return j.Path == file }) {
				jars = append(jars, &jar.Jar{Path: file, OptionalWith: group})
			}
		}
	}
	return &Jars{all: jars, classes: jar.NewClassPath(jars)}, nil
}

// Has reports whether a jar has a class. The jars may be nil.
func (j *Jars) Has(class string) bool { return j != nil && j.classes.Has(class) }

func jarsAt(path string) (files []string, err error) {
	// A class path writes a folder's jars so.
	path, err = filepath.Abs(strings.TrimSuffix(path, "*"))
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("no jar or folder: %w", err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		// macOS leaves files called ._NAME.jar in archives, which are no jars.
		isJar := strings.EqualFold(filepath.Ext(name), ".jar") && !strings.HasPrefix(filepath.Base(name), "._")
		if err == nil && isJar && !entry.IsDir() {
			files = append(files, filepath.Join(path, name))
		}
		return err
	})
	return files, err
}

// HostsJava reports whether the agent has Java classes, and so needs a JVM.
func (p *Program) HostsJava() bool { return p.agent.JVM != nil }
