//go:build unix

// Package harness builds and runs real agents, real Flumes and servers for tests.
package harness

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/runtime/agenttest"
)

// root is found at once, since a test may change its folder.
var root = func() string {
	dir, _ := os.Getwd() // With none, the first file that is needed is reported missing.
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "test", "servers")); err == nil {
			break
		}
	}
	return dir
}()

// Root returns the top of the repository.
func Root() string { return root }

// Script returns the path of a script in test/servers.
func Script(name string) string { return filepath.Join(Root(), "test", "servers", name) }

// Build compiles a configuration, and returns the path of the agent. Errors
// fail the test; warnings do not.
func Build(t testing.TB, config string) string {
	t.Helper()
	return BuildWith(t, config, compiler.Options{})
}

// BuildWith is Build with options, and with changes to the program.
func BuildWith(t testing.TB, config string, options compiler.Options, changes ...func(*compiler.Program)) string {
	t.Helper()
	report, err := compiler.Check([]compiler.File{{Name: "agent.properties", Data: []byte(config)}}, options)
	if err != nil {
		t.Fatal(err)
	}
	program, err := report.Program()
	if err != nil {
		t.Fatalf("%v:\n%v", err, report.Diagnostics)
	}
	for _, change := range changes {
		change(program)
	}
	binary := filepath.Join(t.TempDir(), "agent")
	if err := program.Build(t.Context(), binary, compiler.BuildOptions{}); err != nil {
		t.Fatal(err)
	}
	return binary
}

// Options says how to start a process.
type Options struct {
	Dir  string   // its working folder and its home; a new one if empty
	Env  []string // NAME=value, beside the test's own
	Args []string // for Flume, these are the JVM's flags

	Files []*os.File // its descriptors from 3 on
}

// Process is a running program. The test's end kills it, and shows its output if
// the test failed.
type Process struct {
	*exec.Cmd
	t      testing.TB
	output agenttest.Log
	exited chan struct{}
}

// Start starts a program.
func Start(t testing.TB, program string, o Options) *Process {
	t.Helper()
	if o.Dir == "" {
		o.Dir = t.TempDir()
	}
	p := &Process{Cmd: exec.Command(program, o.Args...), t: t, exited: make(chan struct{})}
	p.Dir, p.Env = o.Dir, append(os.Environ(), o.Env...)
	p.ExtraFiles = o.Files
	p.Stdout, p.Stderr, p.WaitDelay = &p.output, &p.output, time.Second
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.Cmd.Wait() // ProcessState has the outcome.
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.Kill()
		if log := p.Log(); t.Failed() {
			t.Logf("output of %s:\n%s", filepath.Base(program), log[max(len(log)-20_000, 0):])
		}
	})
	return p
}

// StartAgent starts an agent that Build made, and waits until it has started.
func StartAgent(t testing.TB, binary string, o Options) *Process {
	t.Helper()
	if o.Dir == "" {
		o.Dir = t.TempDir()
	}
	o.Env = append([]string{"HOME=" + o.Dir}, o.Env...)
	p := Start(t, binary, o)
	p.WaitLog("INFO started")
	return p
}

// StartFlume starts Flume 1.11 on a configuration whose agent is called a1. It
// does not wait, since Flume has no one line for "ready".
func StartFlume(t testing.TB, config string, o Options) *Process {
	t.Helper()
	if output, err := exec.Command(Script("jars"), "flume").CombinedOutput(); err != nil {
		t.Fatalf("fetching Flume: %v\n%s", err, output)
	}
	file := filepath.Join(t.TempDir(), "flume.properties")
	WriteFile(t, file, config)
	// The quick compiler alone starts sooner.
	o.Args = append([]string{file, "a1", "-XX:TieredStopAtLevel=1"}, o.Args...)
	return Start(t, Script("flume"), o)
}

// Log returns the standard output and error so far.
func (p *Process) Log() string { return p.output.String() }

// WaitLog waits until the output holds text.
func (p *Process) WaitLog(text string) {
	p.t.Helper()
	agenttest.Eventually(p.t, "the output to say "+text, func() bool {
		gone := p.Exited()
		found := strings.Contains(p.Log(), text)
		if gone && !found {
			p.t.Fatalf("the process exited, and never said %q", text)
		}
		return found
	})
}

// Exited reports whether the process has ended.
func (p *Process) Exited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// Wait waits for the process to end, and returns its exit status.
func (p *Process) Wait() int {
	p.t.Helper()
	agenttest.Eventually(p.t, "the process to exit", p.Exited)
	return p.ProcessState.ExitCode()
}

// Signal sends a signal, unless the process has ended.
func (p *Process) Signal(s syscall.Signal) {
	if err := p.Process.Signal(s); err != nil && !errors.Is(err, os.ErrProcessDone) {
		p.t.Error(err)
	}
}

// Stop sends SIGTERM, and returns the exit status.
func (p *Process) Stop() int {
	p.t.Helper()
	p.Signal(syscall.SIGTERM)
	return p.Wait()
}

// Kill sends SIGKILL, and waits.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.exited
}
