//go:build integration && linux

// Package java tests agents that host the classes in testdata, which have the habits of real ones.
package java

import (
	"archive/zip"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
)

// shared is a folder for what several tests use.
var shared string

func TestMain(m *testing.M) {
	var err error
	shared, err = os.MkdirTemp("", "flumec-java-test")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	m.Run()
	_ = os.RemoveAll(shared) // It is temporary.
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output returns what a program prints. An error has what it complained of.
func output(cmd *exec.Cmd) (string, error) {
	var complaints strings.Builder
	cmd.Stderr = &complaints
	printed, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", filepath.Base(cmd.Path), err, printed, &complaints)
	}
	return strings.TrimSpace(string(printed)), err
}

// lib returns the folder with the jars of a pom in test/servers.
func lib(t *testing.T, pom string) string {
	t.Helper()
	dir, err := output(exec.Command(harness.Script("jars"), pom))
	must(t, err)
	return dir
}

// compile makes a jar of source files, for a release of Java and against some folders of jars.
func compile(t *testing.T, jar, release string, libs []string, sources ...string) {
	t.Helper()
	classes := t.TempDir()
	args := []string{"-J-XX:TieredStopAtLevel=1", "--release", release, "-proc:none", "-cp", strings.Join(libs, "/*:") + "/*", "-d", classes}
	_, err := output(exec.Command("javac", append(args, sources...)...))
	must(t, err)
	file, err := os.Create(jar)
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, errors.Join(archive.AddFS(os.DirFS(classes)), archive.Close(), file.Close()))
}

var compileOnce, buildOnce sync.Once

// trapsJar returns a jar of testdata's classes.
func trapsJar(t *testing.T) string {
	t.Helper()
	jar := filepath.Join(shared, "traps.jar")
	compileOnce.Do(func() {
		sources, err := filepath.Glob("testdata/*.java")
		must(t, err)
		compile(t, jar, "8", []string{lib(t, "flume"), lib(t, "fastjson")}, sources...)
	})
	return jar
}

// flumec returns the path of the command.
func flumec(t *testing.T) string {
	t.Helper()
	program := filepath.Join(shared, "flumec")
	buildOnce.Do(func() {
		_, err := output(exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program, "github.com/flumec/flumec/cmd/flumec"))
		must(t, err)
	})
	return program
}

// build returns an agent that carries some jars, and serves metrics if it is asked to.
func build(t *testing.T, config string, paths ...string) string {
	t.Helper()
	jars, err := compiler.FindJars(paths, nil)
	must(t, err)
	return harness.BuildWith(t, config, compiler.Options{Jars: jars}, func(p *compiler.Program) { p.LinkMetrics() })
}

// keys gives each line that follows a line in brackets the prefix "a1." and that line's.
func keys(sections string) string {
	var file strings.Builder
	prefix := "a1."
	for line := range strings.Lines(sections) {
		line = strings.TrimSpace(line)
		if name, isHeading := strings.CutPrefix(line, "["); isHeading {
			prefix = "a1." + strings.TrimSuffix(name, "]") + "."
		} else if line != "" {
			fmt.Fprintln(&file, prefix+line)
		}
	}
	return file.String()
}
