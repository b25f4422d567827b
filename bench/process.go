//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
)

// contender is a program that runs a workload.
type contender struct {
	name    string
	command func(t *trial) *exec.Cmd
	// once is for a peer so far behind that one run tells enough.
	once bool
}

// onOneCore is the name of flumec's agent when it is kept to one core.
const onOneCore = "flumec on one core"

// contenders returns flumec's agent for a workload, and then its peers.
func (s *session) contenders(ctx context.Context, w workload) ([]contender, error) {
	file, binary := filepath.Join(s.dir, w.name+".properties"), filepath.Join(s.dir, w.name)
	options := compiler.Options{Types: w.types}
	ownJar := binary + ".jar"
	if w.hosted != "" {
		var err error
		options.Jars, err = compileHosted(ctx, w, ownJar)
		if err != nil {
			return nil, err
		}
	}
	report, err := compiler.Check([]compiler.File{{Name: file, Data: []byte(w.config)}}, options)
	if err != nil {
		return nil, err
	}
	program, err := report.Program()
	if err != nil {
		return nil, fmt.Errorf("%w:\n%v", err, report.Diagnostics)
	}
	if err := errors.Join(program.Build(ctx, binary, compiler.BuildOptions{}), os.WriteFile(file, []byte(w.config), 0o666)); err != nil {
		return nil, err
	}
	agent := func(t *trial) *exec.Cmd { return exec.Command(binary, t.defines()...) }
	all := []contender{{name: "flumec", command: agent}}
	if w.alsoOnOneCore {
		all = append(all, contender{name: onOneCore, command: func(t *trial) *exec.Cmd {
			cmd := agent(t)
			cmd.Env = append(cmd.Environ(), "GOMAXPROCS=1")
			return cmd
		}})
	}
	if s.alone || w.alone {
		return all, nil
	}

	if config := rsyslogs[w.name]; config != "" {
		if err := os.WriteFile(binary+".conf", []byte(config), 0o666); err != nil {
			return nil, err
		}
		all = append(all, rsyslog(binary+".conf"))
	}

	var extraJars []byte
	for _, pom := range strings.Fields("flume " + w.jars) {
		fetch := exec.CommandContext(ctx, harness.Script("jars"), pom)
		fetch.Stderr = os.Stderr
		if extraJars, err = fetch.Output(); err != nil {
			return nil, fmt.Errorf("fetching the jars of %s: %w", pom, err)
		}
	}
	return append(all, contender{name: "Flume", command: func(t *trial) *exec.Cmd {
		cmd := exec.Command(harness.Script("flume"), append([]string{file, "a1"}, t.defines()...)...)
		if w.jars != "" {
			cmd.Env = append(os.Environ(), "FLUME_CLASSPATH="+ownJar+":"+strings.TrimSpace(string(extraJars))+"/*")
		}
		return cmd
	}}), nil
}

// process is a running contender.
type process struct {
	*exec.Cmd
	log    string
	exited chan struct{}
}

func (t *trial) start(c contender) (*process, error) {
	p := &process{Cmd: c.command(t), log: filepath.Join(t.dir, "log"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	p.Dir, p.Stdout, p.Stderr, p.Env = t.dir, log, log, append(p.Environ(), t.env...)
	if err := errors.Join(p.Start(), log.Close()); err != nil {
		return nil, err
	}
	go func() {
		_ = p.Wait() // Flume's status after SIGTERM says nothing.
		close(p.exited)
	}()
	return p, nil
}

func (p *process) stop() {
	_ = p.Process.Signal(syscall.SIGTERM) // It may have exited.
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		_ = p.Process.Kill()
		<-p.exited
	}
}

// explain adds the end of the process's log to an error.
func (p *process) explain(err error) error {
	if err == nil {
		return nil
	}
	log, _ := os.ReadFile(p.log)
	return fmt.Errorf("%w\n%s", err, log[max(len(log)-3000, 0):])
}

// waitFor polls until done reports true, and gives up if the process ends.
func (p *process) waitFor(ctx context.Context, every time.Duration, done func() (bool, error)) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Minute)
	defer cancel()
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-time.After(every):
		case <-p.exited:
			return errors.New("the agent exited")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *process) waitLog(ctx context.Context, text string) error {
	return p.waitFor(ctx, 100*time.Millisecond, func() (bool, error) {
		log, err := os.ReadFile(p.log)
		return strings.Contains(string(log), text), err
	})
}

// withChildren adds up a measure of a process and of those that it has started, such as an agent's JVM.
func withChildren[T time.Duration | float64](pid int, measure func(pid int) (T, error)) (total T, err error) {
	for _, member := range append(harness.Children(pid), pid) {
		part, err := measure(member)
		if err != nil {
			return 0, err
		}
		total += part
	}
	return total, nil
}

// cpuTime returns the user and system time of a process, to the nanosecond.
func cpuTime(pid int) (time.Duration, error) {
	const scheduled = 2 // The clock's id is what clock_getcpuclockid(3) would give.
	var now unix.Timespec
	err := unix.ClockGettime(int32(^pid<<3|scheduled), &now)
	return time.Duration(now.Nano()), err
}

// jitThread matches the names of the threads in which Java compiles.
var jitThread = regexp.MustCompile(`^(C[12] CompilerThre|Sweeper thread)`)

// cpuTimeWithoutJIT is cpuTime less that of Java's compilers, which an agent that
// has run for days no longer pays. They must not exit: see keepJITThreads.
func cpuTimeWithoutJIT(pid int) (time.Duration, error) {
	total, err := cpuTime(pid)
	if err != nil {
		return 0, err
	}
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", pid))
	if err != nil {
		return 0, err
	}
	for _, thread := range threads {
		name, _ := os.ReadFile(filepath.Join(thread, "comm")) // Other threads may exit.
		if !jitThread.Match(name) {
			continue
		}
		stat, err := os.ReadFile(filepath.Join(thread, "schedstat"))
		if err != nil {
			return 0, err
		}
		var nanoseconds int64
		if _, err := fmt.Sscan(string(stat), &nanoseconds); err != nil {
			return 0, err
		}
		total -= time.Duration(nanoseconds)
	}
	return total, nil
}

// keepJITThreads, in Java's environment, keeps idle compiler threads from exiting.
const keepJITThreads = "JAVA_TOOL_OPTIONS=-XX:-UseDynamicNumberOfCompilerThreads"

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

// peakMB returns the most memory that a process has had resident.
func peakMB(pid int) (float64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	m := highWater.FindSubmatch(status)
	if m == nil {
		return 0, errors.Join(errors.New("no peak memory for the process"), err)
	}
	kB, err := strconv.ParseFloat(string(m[1]), 64)
	return kB * 1024 / 1e6, err
}
