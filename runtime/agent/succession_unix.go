//go:build unix

package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/unread"
)

const (
	// upgradeSignal asks the agent to become the binary that is now at its path.
	upgradeSignal = syscall.SIGUSR1
	// previousVariable is set for a program that an agent has become. It has a descriptor
	// of the binary to go back to, or noPrevious.
	previousVariable = "FLUMEC_PREVIOUS"
	noPrevious       = -1
	// trialTime is how long a new binary has to print its version.
	trialTime = 10 * time.Second
)

// succession takes sockets from the last agent, and leaves them to the next. That is
// another child of flumec, or else this very process after an exec. An exec keeps the
// process id, so systemd and a container see no restart.
type succession struct {
	log     *slog.Logger
	program string
	mailbox *handover.Mailbox // nil until one is needed
	// isSupervised is set if the mailbox is flumec's, and isUpgrade if it is from before an exec.
	isSupervised, isUpgrade bool
	previous                int // see previousVariable
	hasStarted              bool
	upgrades                chan os.Signal
}

// inherit comes before any component is made, since one may start a child process.
func (s *succession) inherit(log *slog.Logger) {
	s.log = log
	s.program = programPath()
	s.upgrades = make(chan os.Signal, 1)
	signal.Notify(s.upgrades, upgradeSignal)
	handover.Inherit(handover.FromSystemd())

	previous, err := strconv.Atoi(os.Getenv(previousVariable))
	_ = os.Unsetenv(previousVariable) // It cannot fail.
	s.previous = noPrevious
	s.mailbox = handover.GivenMailbox()
	if s.mailbox == nil {
		return
	}
	s.isUpgrade = err == nil
	s.isSupervised = !s.isUpgrade
	if s.isUpgrade && previous != noPrevious {
		s.previous = previous
		syscall.CloseOnExec(previous)
	} else if s.isUpgrade {
		// Going back has named the process after a descriptor's number. Only ps and pgrep care.
		_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(s.program)), 0)
	}
	sockets, err := s.mailbox.Take()
	if err != nil {
		log.Error("could not take over every socket", component.Err(err))
	}
	handover.Inherit(sockets)
}

// begin follows a start that went well. It passes on the signals to stop, and adds a
// hand-over when an upgrade is asked for.
func (s *succession) begin(stops <-chan os.Signal) <-chan os.Signal {
	s.hasStarted = true
	if s.previous != noPrevious {
		_ = syscall.Close(s.previous) // It was only read.
	}
	s.discard(handover.Settle(), "closed a socket that the configuration has no source for")

	passedOn := make(chan os.Signal, cap(stops))
	go func() {
		upgrades := s.upgrades
		for {
			received := handOver
			select {
			case received = <-stops:
				s.noteStop(received)
			case <-upgrades:
				if err := s.prepareUpgrade(); err != nil {
					s.log.Error("not upgrading; the old agent runs on", component.Err(err))
					continue
				}
				s.log.Info("upgrading", "program", s.program)
				handover.Begin()
			}
			upgrades = nil // A stop is under way.
			passedOn <- received
		}
	}()
	return passedOn
}

// noteStop tells flumec's request to make way from any other, after which no agent follows.
func (s *succession) noteStop(received os.Signal) {
	if received == handOver && s.isSupervised && s.mailbox.TakeAnnouncement() {
		handover.Begin()
	} else {
		handover.Cancel()
	}
}

// prepareUpgrade does all that can fail while the old agent can still run on.
func (s *succession) prepareUpgrade() (err error) {
	if s.isSupervised {
		return errors.New("flumec runs this agent, and reloads it when its file changes")
	}
	if err := tryProgram(s.program); err != nil {
		return fmt.Errorf("%s: %w", s.program, err)
	}
	if s.mailbox == nil {
		s.mailbox, err = handover.NewMailbox()
	}
	return err
}

// tryProgram fails unless a binary runs on this host, takes this process's flags, and finds its
// late values sound. The word "status" after --version asks for that, and a release too old to
// take sockets refuses it.
func tryProgram(path string) error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close() //nolint:errcheck // It keeps nothing.
	args := slices.Concat(os.Args, []string{"--version", "status"})
	process, err := os.StartProcess(path, args, &os.ProcAttr{Files: []*os.File{null, null, os.Stderr}})
	if err != nil {
		return err
	}
	timer := time.AfterFunc(trialTime, func() { _ = process.Kill() }) // It may just have exited.
	defer timer.Stop()
	state, err := process.Wait()
	if err == nil && !state.Success() {
		return fmt.Errorf("it does not run with this agent's flags and values, or is too old to take over: %v", state)
	}
	return err
}

// end follows the agent's stop, or its failure to start. It returns unless the process becomes another agent.
func (s *succession) end(flushLog func()) {
	if !s.hasStarted {
		s.giveBack(flushLog)
		return
	}
	sockets := handover.Passed()
	if !handover.IsActive() {
		s.discard(sockets, "closed a socket, since a stop has called off the hand-over")
		return
	}
	s.leave(sockets)
	if s.isSupervised {
		return
	}

	// The file may be gone, but Linux still has this binary. Elsewhere there is no way back.
	previous, err := syscall.Open("/proc/self/exe", syscall.O_RDONLY, 0)
	if err != nil {
		previous = noPrevious
	}
	s.become(s.program, previous, flushLog)
	s.goBackTo(previous, flushLog)
	flushLog()
	os.Exit(exitFailed)
}

// giveBack leaves the sockets for the old agent, after a failure to start.
func (s *succession) giveBack(flushLog func()) {
	if s.mailbox != nil {
		s.leave(handover.Inherited())
		s.goBackTo(s.previous, flushLog)
	}
}

func (s *succession) goBackTo(binary int, flushLog func()) {
	if binary != noPrevious {
		s.log.Error("the new agent did not start; going back to the old one")
		syscall.CloseOnExec(binary)
		s.become("/proc/self/fd/"+strconv.Itoa(binary), noPrevious, flushLog)
	}
}

func (s *succession) leave(sockets []*handover.Socket) {
	left, err := s.mailbox.Put(sockets)
	if err != nil {
		s.discard(left, "closed a socket that could not be passed on: "+err.Error())
	}
}

// become returns only if it has failed.
func (s *succession) become(path string, previous int, flushLog func()) {
	flushLog()
	// A signal that is caught from now on would be forgotten. Nothing is left in memory, so
	// one that asks for a stop may just end the process.
	signal.Reset(syscall.SIGTERM, os.Interrupt)
	signal.Ignore(upgradeSignal)
	if s.hasStarted && !handover.IsActive() {
		os.Exit(0) // One has come just now.
	}
	mailbox, err := s.mailbox.ForExec()
	if err == nil {
		args := slices.Concat([]string{s.program}, os.Args[1:])
		err = syscall.Exec(path, args, append(os.Environ(), mailbox, previousVariable+"="+strconv.Itoa(previous)))
	}
	s.log.Error("cannot run "+path, component.Err(err))
}

// discard closes sockets, and logs each port and the input that is lost with connections.
func (s *succession) discard(sockets []*handover.Socket, why string) {
	lost := 0
	for _, socket := range sockets {
		if socket.Kind != handover.Connection {
			s.log.Warn(why, "address", socket.Address.String())
		}
		lost += len(socket.Unread)
		if file, err := socket.Open(); err == nil {
			lost += unread.Queued(file)
			_ = file.Close() // It is a copy.
		}
		socket.Close()
	}
	if lost > 0 {
		s.log.Error("input that came during the hand-over was cut off; it is lost unless it is sent again", "bytes", lost)
	}
}
