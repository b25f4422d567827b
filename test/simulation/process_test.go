//go:build linux

package simulation

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// process is one run of an agent, seen from outside.
type process struct {
	cmd    *exec.Cmd
	ready  chan struct{} // closed once it has started
	exited chan struct{}
	peak   int // the most bytes that were resident, as last seen
}

func startProcess(t *testing.T, cmd *exec.Cmd) *process {
	readyReader, readyWriter, err := os.Pipe()
	must(t, err)
	cmd.Args = append(cmd.Args, "--ready-fd=3")
	cmd.ExtraFiles = []*os.File{readyWriter}
	// No agent outlives a test that is itself killed.
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, cmd.Start())
	must(t, readyWriter.Close())

	p := &process{cmd: cmd, ready: make(chan struct{}), exited: make(chan struct{})}
	go func() {
		_, err := readyReader.Read(make([]byte, 100))
		if err == nil {
			close(p.ready)
		}
		_ = cmd.Wait() // ProcessState has the outcome.
		_ = readyReader.Close()
		close(p.exited)
	}()
	t.Cleanup(p.kill)
	return p
}

func (p *process) signal(s syscall.Signal) {
	_ = p.cmd.Process.Signal(s) // It fails only if the process has ended, which callers look for.
}

func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	<-p.exited
}

func (p *process) hasExited() bool {
	select {
	case <-p.exited:
		return true
	default:
		return false
	}
}

// awaitExit reports whether the process ended within the patience. A stop takes memory too.
func (p *process) awaitExit() bool {
	for deadline := time.Now().Add(*patience); time.Now().Before(deadline); time.Sleep(tick) {
		if p.hasExited() {
			return true
		}
		p.measure()
	}
	return p.hasExited()
}

// measure updates peak. The figure that the system gives at the exit will not do,
// since it includes the memory of the test from before the exec.
func (p *process) measure() { p.peak = max(p.peak, p.number("status", "VmHWM:")<<10) }

func (p *process) bytesRead() int { return p.number("io", "rchar:") }

// number returns a figure from a file of /proc, or 0 if the process has ended.
func (p *process) number(file, label string) int {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.cmd.Process.Pid, file))
	_, rest, _ := strings.Cut(string(text), label)
	var n int
	_, _ = fmt.Sscan(rest, &n)
	return n
}

// freeze halts the process, and returns the files that it has open for writing.
func (p *process) freeze() (paths []string) {
	p.signal(syscall.SIGSTOP)
	proc := fmt.Sprint("/proc/", p.cmd.Process.Pid)
	for !p.hasExited() && !allThreadsStopped(proc) {
		time.Sleep(time.Millisecond)
	}
	links, _ := filepath.Glob(proc + "/fd/*") // The pattern is valid.
	for _, link := range links {
		// The mode of the link says how the file was opened.
		info, err := os.Lstat(link)
		if err != nil || info.Mode()&0o200 == 0 {
			continue
		}
		path, err := os.Readlink(link)
		if err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

func allThreadsStopped(proc string) bool {
	threads, _ := filepath.Glob(proc + "/task/*/status") // The pattern is valid.
	for _, thread := range threads {
		status, err := os.ReadFile(thread)
		if err == nil && !bytes.Contains(status, []byte("(stopped)")) {
			return false
		}
	}
	return true
}

// logReader reads the standard error of all an agent's runs, unless it is stalled.
type logReader struct {
	pipe    *os.File // the end that is written to
	reading sync.Mutex
	stalled bool

	mu    sync.Mutex
	lines []string
}

func newLogReader(t *testing.T) *logReader {
	readEnd, writeEnd, err := os.Pipe()
	must(t, err)
	l := &logReader{pipe: writeEnd}
	go func() {
		defer func() { _ = readEnd.Close() }()
		reader := bufio.NewReader(readEnd)
		for {
			line, err := reader.ReadString('\n')
			if err != nil {
				return
			}
			l.reading.Lock()
			l.keep(line)
			l.reading.Unlock()
		}
	}()
	t.Cleanup(func() {
		l.resume()
		must(t, writeEnd.Close())
	})
	return l
}

// keep adds a line, unless it is filler or part of the stacks that SIGQUIT prints.
func (l *logReader) keep(line string) {
	isStack := strings.HasPrefix(line, "\t") || strings.HasPrefix(line, "goroutine ") ||
		strings.HasPrefix(line, "created by ") || strings.HasSuffix(line, ")\n") && !strings.Contains(line, ": ")
	if line == "\n" || isStack {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, line)
}

func (l *logReader) text() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Join(l.lines, "")
}

// stall stops reading, and fills the pipe, so that the agent's very next line has to wait.
func (l *logReader) stall() {
	l.stalled = true
	l.reading.Lock()
	go func() {
		_, _ = l.pipe.Write(bytes.Repeat([]byte("\n"), 128<<10)) // It fails only when the test is over.
	}()
}

func (l *logReader) resume() {
	if l.stalled {
		l.stalled = false
		l.reading.Unlock()
	}
}
