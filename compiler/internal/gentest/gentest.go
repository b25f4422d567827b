// Package gentest runs generated Go code and Java programs side by side, for
// differential tests. Each program answers a line of input with a line of output.
package gentest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dave/jennifer/jen"
)

// Program answers each request with a line.
type Program func(requests []string) []string

// Go vets and builds f, which is in package main, together with the file driver,
// which holds its main function.
func Go(t *testing.T, f *jen.File, driver string) Program {
	t.Helper()
	dir := t.TempDir()
	generated, copied, binary := filepath.Join(dir, "generated.go"), filepath.Join(dir, "driver.go"), filepath.Join(dir, "program.exe")
	if err := f.Save(generated); err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(driver)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(copied, source, 0o600); err != nil {
		t.Fatal(err)
	}
	run(t, "", "go", "vet", generated, copied)
	run(t, "", "go", "build", "-o", binary, generated, copied)
	return program(t, binary)
}

// Java returns the program in a source file, with Flume's jars on its class path.
func Java(t *testing.T, source string) Program {
	t.Helper()
	root := filepath.Dir(run(t, "", "go", "env", "GOMOD"))
	jars := run(t, "", filepath.Join(root, "test", "servers", "jars"), "flume")
	return program(t, "java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dfile.encoding=UTF-8",
		"-Duser.language=en", "-Duser.country=US", "-cp", filepath.Join(jars, "*"), source)
}

func program(t *testing.T, name string, args ...string) Program {
	return func(requests []string) []string {
		t.Helper()
		answers := strings.Split(run(t, strings.Join(requests, "\n")+"\n", name, args...), "\n")
		if len(answers) != len(requests) {
			t.Fatalf("%s gave %d answers to %d requests", name, len(answers), len(requests))
		}
		return answers
	}
}

// run returns a command's output without its last LF.
func run(t *testing.T, stdin, name string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Compare reports the first requests to which the answers differ.
func Compare(t *testing.T, requests, got, want []string) {
	t.Helper()
	const maxShown = 25
	wrong := 0
	for i, request := range requests {
		if got[i] != want[i] {
			if wrong++; wrong <= maxShown {
				t.Errorf("%q: got %q, want %q", request, got[i], want[i])
			}
		}
	}
	t.Logf("%d of %d answers differ", wrong, len(requests))
}
