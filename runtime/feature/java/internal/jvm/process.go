package jvm

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

const (
	// dialTime allows for the start of a JVM on a host that is overloaded.
	dialTime = 2 * time.Minute
	// exitTime is what shutdown hooks get.
	exitTime = time.Second
	// statusOutOfMemory is the exit status of -XX:+ExitOnOutOfMemoryError.
	statusOutOfMemory = 3
)

// process is one run of the JVM.
type process struct {
	program  string
	cmd      *exec.Cmd
	commands io.WriteCloser // its standard input
	listener net.Listener
	token    string
	accepted chan net.Conn // those that have shown the token
	output   *output

	serving   atomic.Bool // It has started well, and has not been asked to exit.
	stopping  context.Context
	beginStop context.CancelFunc
	watchers  sync.WaitGroup

	killedFor atomic.Pointer[error]
	ended     chan struct{}
	why       error // set before ended closes
}

func start(config Config, env *component.Env) (*process, error) {
	program, err := findJava()
	if err != nil {
		return nil, err
	}
	jars, err := unpack(config.Jars, env.Properties)
	if err != nil {
		return nil, fmt.Errorf("cannot unpack the jars: %w; set TMPDIR to a folder that the agent can write", err)
	}
	p := &process{program: program, token: rand.Text(), accepted: make(chan net.Conn), ended: make(chan struct{}), output: newOutput(env.Log)}
	p.stopping, p.beginStop = context.WithCancel(context.Background())
	p.listener, err = net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		jars.remove()
		return nil, err
	}

	p.cmd = exec.Command(program, arguments(config.Flags, jars.paths)...)
	p.cmd.Stdout = p.output
	p.cmd.Stderr = p.output
	// A program that a class has started may keep the output open.
	p.cmd.WaitDelay = 200 * time.Millisecond
	p.cmd.SysProcAttr = childAttributes()

	launched := make(chan error)
	go p.live(env, jars, launched)
	if err := <-launched; err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", program, err)
	}
	go p.accept()
	// If this fails, the JVM has ended, and the first dial says why.
	_, _ = fmt.Fprintf(p.commands, "%d\n%s\n%s\n", p.listener.Addr().(*net.TCPAddr).Port, p.token, levelOf(env.Log))
	return p, nil
}

// live starts the JVM, and tidies up after it.
func (p *process) live(env *component.Env, jars *unpacked, launched chan<- error) {
	// Linux kills the JVM when the thread that started it ends, so this keeps its thread.
	runtime.LockOSThread()
	defer close(p.ended)
	defer jars.remove()
	defer p.listener.Close() //nolint:errcheck // Nothing waits to be sent.

	var err error
	p.commands, err = p.cmd.StdinPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	launched <- err
	if err != nil {
		return
	}
	_ = p.cmd.Wait() // The process's state says more.
	if !p.cmd.ProcessState.Success() {
		// Its classes could not stop their programs, and in the next JVM they start them again.
		killOffspring(p.cmd.Process)
	}
	p.why = p.exitReason()
	if p.serving.Load() {
		env.Log.Error("Java has ended; its classes start again when they are next needed", component.Err(p.why))
	}
}

func (p *process) exitReason() error {
	state := p.cmd.ProcessState
	switch killedFor := p.killedFor.Load(); {
	case killedFor != nil:
		return *killedFor
	case state.ExitCode() == statusOutOfMemory:
		return errors.New("the JVM ran out of memory; raise -Xmx")
	case p.serving.Load():
		return fmt.Errorf("the JVM ended (%v)", state)
	case p.output.said("UnsupportedClassVersionError"), p.output.said("Unsupported major.minor"):
		return fmt.Errorf("%s is older than Java 8; set JAVA_HOME to a newer one", p.program)
	}
	return fmt.Errorf("%s ended (%v): %s", p.program, state, p.output.firstLines())
}

// accept passes on the JVM's connections. Any user of the host can connect, but lacks the token.
func (p *process) accept() {
	for {
		conn, err := p.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(100 * time.Millisecond) // Descriptors may have run out for a while.
			continue
		}
		go p.admit(conn)
	}
}

func (p *process) admit(conn net.Conn) {
	const tokenTime = 10 * time.Second
	token := make([]byte, len(p.token))
	_ = conn.SetDeadline(time.Now().Add(tokenTime)) // If this fails, so does the read.
	_, err := io.ReadFull(conn, token)
	if err == nil && subtle.ConstantTimeCompare(token, []byte(p.token)) == 1 {
		select {
		case p.accepted <- conn:
			return
		case <-p.ended:
		}
	}
	_ = conn.Close() // Nothing was written to it.
}

// dial asks the JVM for a connection. They are all alike until their first message.
func (p *process) dial(ctx context.Context) (*Link, error) {
	if _, err := io.WriteString(p.commands, "connect\n"); err != nil {
		return nil, p.explain(err)
	}
	timeout := time.NewTimer(dialTime)
	defer timeout.Stop()
	cancelled := ctx.Done()
	for {
		select {
		case conn := <-p.accepted:
			return &Link{process: p, conn: conn, input: bufio.NewReader(conn)}, nil
		case <-p.ended:
			return nil, p.why
		case <-cancelled:
			cancelled = nil
			timeout.Reset(lastCallTime)
		case <-timeout.C:
			return nil, p.kill(errors.New("the JVM was ended, since it did not connect in time"))
		}
	}
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func isTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// explain replaces the error of a broken connection by the reason that the JVM has ended, if it has.
func (p *process) explain(err error) error {
	if err == nil || isTimeout(err) || errors.Is(err, net.ErrClosed) || p.stopping.Err() != nil {
		return err
	}
	select {
	case <-p.ended:
		return p.why
	case <-time.After(500 * time.Millisecond):
		return fmt.Errorf("lost the connection to the JVM: %w", err)
	}
}

// kill ends the JVM at once, and returns the first reason for that.
func (p *process) kill(why error) error {
	p.killedFor.CompareAndSwap(nil, &why)
	_ = p.cmd.Process.Kill() // It may have ended already.
	<-p.ended
	return p.why
}

// stop lets shutdown hooks run for a moment.
func (p *process) stop() {
	p.serving.Store(false)
	p.beginStop()
	p.watchers.Wait()
	_, _ = io.WriteString(p.commands, "exit\n") // It may have ended already.
	select {
	case <-p.ended:
	case <-time.After(exitTime):
		_ = p.kill(errors.New("the agent has stopped"))
	}
}
