//go:build unix

package agent

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
)

const (
	// upgradeSignal asks the agent to become the binary that is now at its path.
	upgradeSignal = syscall.SIGUSR1
	// previousVariable is set for a program that an agent has become. It has a descriptor
	// of the binary to go back to, or noPrevious, or cameBack for that binary itself.
	previousVariable = "FLUMEC_PREVIOUS"
	noPrevious       = -1
	cameBack         = -2
)

// After an exec, a signal would end the process, and with it the input that waits in its
// sockets. So it is caught before anything slow, such as flume-env.sh.
func init() {
	if os.Getenv(previousVariable) != "" {
		catchStops()
	}
}

// succession takes sockets from the last agent, and leaves them to the next. That is
// another child of flumec, or else this very process after an exec. An exec keeps the
// process id, so systemd and a container see no restart.
//
// Input waits in a socket that is passed on, so some agent must read each one. Therefore:
//
//   - Only what the next agent has said that it wants is passed. The rest is read out.
//   - If that agent cannot start, the old one comes back.
//   - A stop does not call off a hand-over. It is passed on too.
type succession struct {
	log     *slog.Logger
	program string
	mailbox *handover.Mailbox // nil until one is needed
	// isSupervised is set if the mailbox is flumec's, and isUpgrade if it is from before an exec.
	isSupervised, isUpgrade bool
	previous                int // see previousVariable
	hasStarted              bool
	upgrades                chan os.Signal
	failedUpgrade           atomic.Pointer[time.Time] // see Status

	givenStop *handover.Stop // what the last agent was asked, or nil
	// stop is the first request to stop, or nil. From begin until watched closes, only watch uses it.
	stop    *handover.Stop
	watched chan struct{}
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
	s.givenStop = handover.GivenStop()
	s.stop = s.givenStop
	s.isUpgrade = err == nil
	s.isSupervised = !s.isUpgrade
	if previous >= 0 && s.isUpgrade {
		s.previous = previous
		syscall.CloseOnExec(previous)
	} else if previous == cameBack {
		s.noteFailedUpgrade()
		// Going back has named the process after a descriptor's number. Only ps and pgrep care.
		_ = os.WriteFile("/proc/self/comm", []byte(filepath.Base(s.program)), 0)
	}
	sockets, err := s.mailbox.Take()
	if err != nil {
		log.Error("could not take over every socket", component.Err(err))
	}
	handover.Inherit(sockets)
}

// checkWants comes before the start. The binary or the file may have changed again since
// the trial. If that leaves a port with no reader, the old agent had better come back.
func (s *succession) checkWants(wants func() []handover.Want) error {
	if s.previous == noPrevious {
		return nil
	}
	if unwanted := handover.Unwanted(wants()); len(unwanted) > 0 {
		return fmt.Errorf("the agent was changed again during the upgrade, and has no source for %v; upgrade once more", unwanted)
	}
	return nil
}

// begin follows a start that went well. It passes on the signals to stop, and adds a
// hand-over when an upgrade is asked for.
func (s *succession) begin() <-chan os.Signal {
	s.hasStarted = true
	if s.previous != noPrevious {
		_ = syscall.Close(s.previous) // It was only read.
	}
	// These are systemd's, unless a host's name has changed its address meanwhile.
	s.discard(handover.Settle(), "closed a socket that the configuration has no source for")

	passedOn := make(chan os.Signal, cap(stops))
	if s.givenStop != nil {
		s.log.Info("a stop came during the hand-over; reading what senders have written since")
		passedOn <- s.givenStop.Signal
	}
	s.watched = make(chan struct{})
	go s.watch(passedOn)
	return passedOn
}

// watch runs until stops is closed.
func (s *succession) watch(passedOn chan<- os.Signal) {
	defer close(s.watched)
	passOn := func(received os.Signal) {
		select {
		case passedOn <- received:
		default: // The agent has had all the signals that it heeds.
		}
	}
	for {
		select {
		case <-s.upgrades:
			if s.isEnding() {
				continue
			}
			s.tryToUpgrade()
			if handover.IsActive() {
				passOn(handOver)
			}
		case received, isOpen := <-stops:
			if !isOpen {
				return
			}
			s.noteSignal(received)
			passOn(received)
		}
	}
}

// isEnding reports whether a stop or a hand-over is under way.
func (s *succession) isEnding() bool { return s.stop != nil || handover.IsActive() }

// noteSignal tells flumec's request to make way for a successor from a request to stop.
func (s *succession) noteSignal(received os.Signal) {
	if received == handOver && s.isSupervised && !s.isEnding() {
		wants, isAnnounced := s.mailbox.TakeAnnouncement()
		if isAnnounced {
			handover.Begin(wants)
			return
		}
	}
	s.noteStop(received)
}

func (s *succession) noteStop(received os.Signal) {
	// SIGUSR2 is the gentlest request, so any other takes its place.
	if s.stop == nil || s.stop.Signal == handOver {
		s.stop = &handover.Stop{Signal: received.(syscall.Signal), Asked: time.Now()}
	}
}

// timeLeft returns how much of the time for a stop is left to this agent.
func (s *succession) timeLeft(stopTimeout time.Duration) time.Duration {
	if s.givenStop == nil || s.givenStop.Signal == handOver {
		return stopTimeout
	}
	return max(stopTimeout-time.Since(s.givenStop.Asked), 0)
}

// tryToUpgrade begins a hand-over if the binary at the agent's path can take over.
func (s *succession) tryToUpgrade() {
	wants, err := s.prepareUpgrade()
	if err != nil {
		s.noteFailedUpgrade()
		s.log.Error("not upgrading; the old agent runs on", component.Err(err))
		return
	}
	s.log.Info("upgrading", "program", s.program)
	handover.Begin(wants)
}

func (s *succession) noteFailedUpgrade() { s.failedUpgrade.Store(new(time.Now())) }

// prepareUpgrade does all that can fail while the old agent can still run on.
func (s *succession) prepareUpgrade() ([]handover.Want, error) {
	if s.isSupervised {
		return nil, errors.New("flumec runs this agent, and reloads it when its file changes")
	}
	wants, err := handover.Try(s.program, os.Args)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.program, err)
	}
	if s.mailbox == nil {
		s.mailbox, err = handover.NewMailbox()
	}
	return wants, err
}

// end follows the agent's stop, or its failure to start. It returns the exit status, unless
// the process becomes another agent.
func (s *succession) end(status int, flushLog func()) int {
	if s.givenStop != nil {
		status = cmp.Or(status, s.givenStop.Status)
	}
	switch {
	case s.hasStarted && handover.IsActive():
		s.leave(handover.Passed())
	case !s.hasStarted && s.mailbox != nil:
		s.leave(handover.Inherited())
	default:
		return status
	}
	if s.isSupervised {
		return status
	}

	flushLog()
	s.releaseSignals()
	switch {
	case !s.hasStarted:
		s.goBackTo(s.previous, handover.PreviousFiles(), flushLog)
	case s.stop != nil && s.mailbox.IsEmpty():
		return status // There is nothing for the next agent to read.
	default:
		s.goOn(status, flushLog)
	}
	if err := s.mailbox.Discard(); err != nil {
		s.log.Error(err.Error())
	}
	return exitFailed
}

// releaseSignals comes just before an exec, which would forget a signal that is caught from now on.
func (s *succession) releaseSignals() {
	signal.Ignore(upgradeSignal)
	signal.Stop(stops)
	close(stops)
	if s.hasStarted {
		<-s.watched
	}
	for received := range stops {
		s.noteStop(received)
	}
}

// goOn becomes the new agent, or else this one again. It returns only if both have failed.
func (s *succession) goOn(status int, flushLog func()) {
	if s.stop != nil {
		s.stop.Status = status
	}
	// The file may be gone, but Linux still has this binary. Elsewhere there is no way back.
	previous, err := syscall.Open("/proc/self/exe", syscall.O_RDONLY, 0)
	if err != nil {
		previous = noPrevious
	}
	files := handover.OwnFiles()
	s.become(s.program, previous, files.ToKeep())
	s.goBackTo(previous, files, flushLog)
}

func (s *succession) goBackTo(binary int, files handover.Files, flushLog func()) {
	if binary != noPrevious {
		s.log.Error("the new agent did not start; going back to the old one")
		flushLog()
		syscall.CloseOnExec(binary)
		s.become("/proc/self/fd/"+strconv.Itoa(binary), cameBack, files.ToUse())
	}
}

func (s *succession) leave(sockets []*handover.Socket) {
	left, err := s.mailbox.Put(sockets)
	if err != nil {
		s.discard(left, "closed a socket that could not be passed on: "+err.Error())
	}
}

// become returns only if it has failed.
func (s *succession) become(path string, previous int, filesEntry string) {
	mailbox, err := s.mailbox.ForExec()
	if err == nil {
		env := append(os.Environ(), mailbox, filesEntry, previousVariable+"="+strconv.Itoa(previous))
		if s.stop != nil {
			env = append(env, s.stop.Entry())
		}
		err = syscall.Exec(path, slices.Concat([]string{s.program}, os.Args[1:]), env)
	}
	s.log.Error("cannot run "+path, component.Err(err))
}

// discard closes sockets, and logs each port and the input that is lost.
func (s *succession) discard(sockets []*handover.Socket, why string) {
	for _, socket := range sockets {
		if socket.Kind != handover.Connection {
			s.log.Warn(why, "address", socket.Address.String())
		}
	}
	if err := handover.Discard(sockets); err != nil {
		s.log.Error(err.Error())
	}
}
