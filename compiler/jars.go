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

// FindJars returns the jars at some paths, in order. A folder stands for the class files
// and then the jars beneath it, FOLDER/* for only the jars, and FOLDER/*.class for only the
// class files. The jars at the optional paths come last, and an agent carries them only
// if its classes use one.
func FindJars(paths, optional []string) (*Jars, error) {
	var jars []*jar.Jar
	for i, path := range slices.Concat(paths, optional) {
		found, err := jarsAt(path)
		if err != nil {
			return nil, err
		}
		isOptional := i >= len(paths)
		for _, next := range found {
			isRepeat := slices.ContainsFunc(jars, func(j *jar.Jar) bool { return j.Path == next.Path })
			if isRepeat || isOptional && next.IsFolder {
				continue
			}
			if isOptional {
				next.OptionalWith = path
			}
			jars = append(jars, next)
		}
	}
	return &Jars{all: jars, classes: jar.NewClassPath(jars)}, nil
}

// Has reports whether a jar has a class. The jars may be nil.
func (j *Jars) Has(class string) bool { return j != nil && j.classes.Has(class) }

func jarsAt(path string) (jars []*jar.Jar, err error) {
	path, onlyClasses := strings.CutSuffix(path, "*.class")
	path, onlyJars := strings.CutSuffix(path, "*")
	path, err = filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("no jar or folder: %w", err)
	}
	if !info.IsDir() {
		return []*jar.Jar{{Path: path}}, nil
	}
	if !onlyJars {
		jars = append(jars, &jar.Jar{Path: path, IsFolder: true})
	}
	if onlyClasses {
		return jars, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		// macOS leaves files called ._NAME.jar in archives, which are no jars.
		isJar := strings.EqualFold(filepath.Ext(name), ".jar") && !strings.HasPrefix(filepath.Base(name), "._")
		if err == nil && isJar && !entry.IsDir() {
			jars = append(jars, &jar.Jar{Path: filepath.Join(path, name)})
		}
		return err
	})
	return jars, err
}

// HostsJava reports whether the agent has Java classes, and so needs a JVM.
func (p *Program) HostsJava() bool { return p.agent.JVM != nil }
