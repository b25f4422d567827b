// Package supervise runs an agent as a child process, and replaces it with newer ones.
//
// Two agents never run at once, since they would share ports and state. The old
// one stops its sources, and delivers or saves what it has in memory; only then does
// the new one start. Their sockets stay open in between.
package supervise

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/agent/logpipe"
)

// Version returns the path of an agent's binary. It is called again to go back to
// that agent, since a cache may have dropped the file by then.
type Version func(context.Context) (string, error)

// Options says how to run agents.
type Options struct {
	Args []string
	// Updates brings the agents to hand over to. It may be nil.
	Updates <-chan Version
	// Log gets a line for each step of a handover.
	Log io.Writer
}

// Run runs first, and then each update, until an agent exits other than for a
// handover. It passes on signals, and returns that agent's exit status.
func Run(ctx context.Context, first Version, o Options) (status int, err error) {
	// A reader of the log that has stalled must not keep a signal from the agent.
	log := logpipe.New(o.Log, func(int) {})
	defer log.Flush(context.Background(), time.Second) //nolint:errcheck // There is nowhere to report it.
	o.Log = log

	sockets, err := newRelay()
	if err != nil {
		return 0, err
	}
	defer sockets.Close()

	s := &supervisor{Options: o, sockets: sockets, signals: make(chan os.Signal, 2)}
	signal.Notify(s.signals, stopSignals...)
	signal.Notify(s.signals, syscall.SIGQUIT)
	if !signal.Ignored(syscall.SIGHUP) { // It is under nohup.
		signal.Notify(s.signals, syscall.SIGHUP)
	}
	defer signal.Stop(s.signals)

	status, err = s.runAll(ctx, first)
	if loss := sockets.Discard(); loss != nil {
		s.logf("%v", loss)
		status = cmp.Or(status, 1)
	}
	return status, err
}

type supervisor struct {
	Options
	sockets relay
	signals chan os.Signal
	stop    *stopRequest // nil until a signal asks for one
}

type stopRequest struct {
	signal os.Signal
	asked  time.Time
}

func (s *supervisor) runAll(ctx context.Context, current Version) (status int, err error) {
	var previous Version
	failure := 0 // the status of an agent that a stop met in a hand-over
	for {
		end, err := s.run(ctx, current)
		switch {
		case s.stop != nil && s.sockets.IsEmpty():
			return cmp.Or(end.status, failure), err
		case !end.started && previous != nil:
			if err != nil {
				s.logf("%v", err)
			}
			s.logf("the new agent did not start; going back to the old one")
			previous, current = nil, previous
		case end.next != nil:
			previous, current = current, end.next
			s.logf("the old agent has stopped; starting the new one")
		default:
			return cmp.Or(end.status, failure), err
		}
		if s.stop != nil && end.started {
			failure = end.status
		}
		// Input may wait in the sockets, so not even a stop keeps the next agent from starting.
		ctx = context.WithoutCancel(ctx)
	}
}

// ending is how one agent's run ended.
type ending struct {
	status  int
	started bool
	next    Version // what it made way for, or nil
}

func (s *supervisor) logf(format string, args ...any) {
	fmt.Fprintf(s.Log, "flumec: "+format+"\n", args...)
}

func (s *supervisor) run(ctx context.Context, version Version) (end ending, err error) {
	binary, err := version(ctx)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return end, err
	}
	agent, started, err := s.start(binary)
	if err != nil {
		return end, err
	}
	exited := make(chan error, 1)
	go func() { exited <- agent.Wait() }()

	// An agent that is still starting would miss the signal to hand over, and any other
	// might kill it. So signals wait, as do updates.
	var updates <-chan Version
	var held []os.Signal
	for {
		select {
		case end.started = <-started:
			started = nil
			if end.started && s.stop == nil {
				updates = s.Updates
			}
			for _, received := range held {
				_ = agent.Process.Signal(received) // It may just have exited.
			}
		case received := <-s.signals:
			// On SIGQUIT the agent prints its stacks, and runs on.
			if received == syscall.SIGQUIT {
				_ = agent.Process.Signal(received)
				continue
			}
			s.noteStop(received)
			updates = nil
			if started != nil {
				held = append(held, received)
			} else {
				_ = agent.Process.Signal(received)
			}
		case next := <-updates:
			isAnnounced := s.announce(ctx, next, binary)
			if isAnnounced {
				_ = agent.Process.Signal(handOver)
				end.next = next
				// The agent leaves its sockets for this successor, so a later edit waits its turn.
				updates = nil
			}
		case err := <-exited:
			if started != nil {
				end.started = <-started
			}
			end.status, err = exitStatus(err)
			return end, err
		}
	}
}

func (s *supervisor) noteStop(received os.Signal) {
	// The signal to hand over is the gentlest request, so any other takes its place.
	if s.stop == nil || s.stop.signal == handOver {
		s.stop = &stopRequest{signal: received, asked: time.Now()}
	}
}

// announce tells the agent that runs a binary of its successor, and reports whether it has one.
func (s *supervisor) announce(ctx context.Context, next Version, running string) bool {
	binary, err := next(ctx)
	if err == nil && isSameFile(binary, running) {
		s.logf("the edit changes nothing in the agent")
		return false
	}
	if err == nil {
		err = s.sockets.AnnounceAgent(binary, s.Args)
	}
	if err != nil {
		s.logf("the new agent cannot take over: %v", err)
		s.logf("not reloading; the old agent runs on")
		return false
	}
	s.logf("handing over, once the old agent has delivered or saved what it has in memory")
	return true
}

// start starts an agent. If there can be updates, the channel tells whether it
// opened all of its components.
func (s *supervisor) start(binary string) (*exec.Cmd, <-chan bool, error) {
	agent := exec.Command(binary, s.Args...)
	agent.Stdin, agent.Stdout, agent.Stderr = os.Stdin, os.Stdout, os.Stderr
	followParent(agent)
	if s.Updates == nil {
		return agent, nil, s.sockets.start(agent, s.stop)
	}

	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	started := make(chan bool, 1)
	go func() {
		n, _ := reader.Read(make([]byte, 1)) // An error means that it did not start.
		_ = reader.Close()
		started <- n > 0
	}()
	agent.ExtraFiles = []*os.File{writer}
	agent.Args = append([]string{binary, "--ready-fd=3"}, s.Args...)
	return agent, started, errors.Join(s.sockets.start(agent, s.stop), writer.Close())
}

// isSameFile reports whether two files have the same bytes. Builds are reproducible, so
// an edit of comments or of another agent gives the same ones.
func isSameFile(path, other string) bool {
	a, errA := os.ReadFile(path)
	b, errB := os.ReadFile(other)
	return errA == nil && errB == nil && bytes.Equal(a, b)
}

// exitStatus gives the status that a shell would.
func exitStatus(err error) (int, error) {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return 0, err
	}
	if wait, ok := exit.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return exit.ExitCode(), nil
}
