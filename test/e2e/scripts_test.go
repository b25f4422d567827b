//go:build unix

// Package e2e_test tests the flumec command, and the agents it builds, from outside.
package e2e_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flumec/flumec/internal/fakejar"
	"github.com/flumec/flumec/internal/harness"
)

var update = flag.Bool("update", false, "rewrite the files that scripts compare with cmp")

// binDir holds the flumec under test.
var binDir string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if binDir, err = os.MkdirTemp("", "flumec-e2e"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(binDir) }()
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binDir, "github.com/flumec/flumec/cmd/flumec")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building flumec: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

// TestScripts runs testdata/check, whose scripts need no Go, and testdata/build,
// whose scripts build agents. $ROOT is the top of the repository.
func TestScripts(t *testing.T) {
	names := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GONOSUMDB", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN"}
	values, err := exec.Command("go", append([]string{"env"}, names...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	setup := func(env *testscript.Env) error {
		for i, value := range strings.Split(string(values), "\n")[:len(names)] {
			env.Setenv(names[i], value)
		}
		env.Setenv("PATH", binDir+string(filepath.ListSeparator)+env.Getenv("PATH"))
		env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
		env.Setenv("ROOT", harness.Root())
		return os.Mkdir(env.Getenv("HOME"), 0o700)
	}
	for _, group := range []string{"check", "build"} {
		t.Run(group, func(t *testing.T) {
			testscript.Run(t, testscript.Params{
				Dir: filepath.Join("testdata", group), Setup: setup, Cmds: commands, UpdateScripts: *update,
			})
		})
	}
}

var commands = map[string]func(ts *testscript.TestScript, neg bool, args []string){
	"flumec":   flumec,
	"status":   command("status N PROGRAM [ARG...]", 2, status),
	"waitfor":  command("waitfor PATTERN GLOB", 2, waitFor),
	"freeport": command("freeport VARIABLE", 1, freePort),
	"jar":      command("jar JAR [CLASSES]", 1, writeJar),
	"unescape": command("unescape FILE", 1, unescape),
}

func command(usage string, least int, do func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, neg bool, args []string) {
		if neg || len(args) < least {
			ts.Fatalf("usage: %s", usage)
		}
		do(ts, args)
	}
}

// flumec is short for exec flumec.
func flumec(ts *testscript.TestScript, neg bool, args []string) {
	if err := ts.Exec("flumec", args...); (err != nil) != neg {
		ts.Fatalf("unexpected outcome: %v", err)
	}
}

// status runs a program, which must exit with the given status.
func status(ts *testscript.TestScript, args []string) {
	got := "exit status 0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = err.Error()
	}
	if got != "exit status "+args[0] {
		ts.Fatalf("%s, want %s", got, args[0])
	}
}

// waitFor waits until the files that a glob names, joined, match a pattern. Their
// text becomes the standard output.
func waitFor(ts *testscript.TestScript, args []string) {
	pattern, err := regexp.Compile("(?m)" + args[0])
	ts.Check(err)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		paths, err := filepath.Glob(ts.MkAbs(args[1]))
		ts.Check(err)
		var text []byte
		for _, path := range paths {
			data, _ := os.ReadFile(path) // The agent may have renamed it.
			text = append(text, data...)
		}
		if pattern.Match(text) {
			_, err := ts.Stdout().Write(text)
			ts.Check(err)
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("%s never matched %s:\n%s", args[1], args[0], text)
		}
	}
}

// freePort sets a variable to a TCP port of the loopback that nothing listens on.
func freePort(ts *testscript.TestScript, args []string) {
	port, err := harness.ReservePort()
	ts.Check(err)
	ts.Setenv(args[0], strconv.Itoa(port))
}

// writeJar writes a jar of the classes that a file describes, or else of Flume's API.
func writeJar(ts *testscript.TestScript, args []string) {
	classes := fakejar.FlumeAPI
	if len(args) > 1 {
		classes = ts.ReadFile(args[1])
	}
	ts.Check(fakejar.Write(ts.MkAbs(args[0]), classes))
}

var hexByte = regexp.MustCompile(`<([0-9A-F]{2})>`)

// unescape turns each <FF> in a file into that byte, so scripts stay plain text.
func unescape(ts *testscript.TestScript, args []string) {
	text := hexByte.ReplaceAllStringFunc(ts.ReadFile(args[0]), func(match string) string {
		b, err := strconv.ParseUint(match[1:3], 16, 8)
		ts.Check(err)
		return string([]byte{byte(b)})
	})
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o666))
}
