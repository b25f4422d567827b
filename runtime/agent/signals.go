package agent

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

// sameKeyPress is how long after a signal another is taken for its echo: a terminal
// and a wrapper may both pass on the one Ctrl-C.
const sameKeyPress = 500 * time.Millisecond

// stops has the signals that ask the process for a stop.
var stops = make(chan os.Signal, 2)

func catchStops() {
	signal.Notify(stops, syscall.SIGTERM, os.Interrupt, handOver)
	if !signal.Ignored(syscall.SIGHUP) { // It is under nohup.
		signal.Notify(stops, syscall.SIGHUP)
	}
}

// catchSignals fills stops, and deals with the other signals.
func catchSignals(log io.Writer) {
	catchStops()
	// A log pipe that closes must not end the agent with events in memory.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// Operators of Java send SIGQUIT to see the threads, and expect the process to run on.
	quits := make(chan os.Signal, 1)
	signal.Notify(quits, syscall.SIGQUIT)
	go func() {
		for range quits {
			_, _ = log.Write(allStacks()) // The log never fails.
		}
	}()
}

func allStacks() []byte {
	for size := 64 << 10; ; size *= 2 {
		stacks := make([]byte, size)
		if n := runtime.Stack(stacks, true); n < size {
			return stacks[:n]
		}
	}
}

// run starts the agent, and stops it on a signal or, with no sources, once it is empty.
func (a *Agent) run(stopTimeout time.Duration) error {
	socket := a.openSocket()
	defer socket.close()
	if err := a.Start(); err != nil {
		return err
	}
	socket.serve()
	signals := a.succession.begin()
	if ready := a.ready; ready != nil {
		_, _ = ready.WriteString("\n") // Whoever asked may be gone.
		_ = ready.Close()
	}

	running, stop := context.WithCancel(context.Background())
	defer stop()
	delivering, forceStop := context.WithCancel(context.Background())
	defer forceStop()
	deadline := make(chan time.Time, 1)
	go func() {
		received := <-signals
		if received == handOver {
			a.options.Log.Info("stopping to hand over", "deadline", stopTimeout)
			stop()
			received = a.awaitHandOver(signals, stopTimeout, forceStop)
		}
		left := a.succession.timeLeft(stopTimeout)
		a.options.Log.Info("stopping", "signal", received, "deadline", left)
		deadline <- time.Now().Add(left)
		stop()
		time.AfterFunc(left, forceStop)

		// A second signal brings the deadline forward to now.
		for began := time.Now(); time.Since(began) < sameKeyPress; {
			<-signals
		}
		forceStop()
	}()

	var undrained error
	if a.options.NoSources {
		undrained = a.WaitEmpty(running)
	} else {
		<-running.Done()
	}
	select {
	case at := <-deadline:
		// The sinks plan their closing by it.
		var cancel context.CancelFunc
		delivering, cancel = context.WithDeadline(delivering, at)
		defer cancel()
	default:
	}
	return errors.Join(a.Stop(delivering), undrained)
}

// awaitHandOver returns the next signal that is no hand-over. Meanwhile it applies the
// deadline, but only if that loses nothing: nobody is waiting to kill the process.
func (a *Agent) awaitHandOver(signals <-chan os.Signal, stopTimeout time.Duration, forceStop func()) os.Signal {
	due := time.After(stopTimeout)
	for {
		select {
		case received := <-signals:
			if received != handOver {
				return received
			}
		case <-due:
			if err := a.canSave(); err != nil {
				a.options.Log.Warn("cannot save events, so the hand-over waits until they are delivered", component.Err(err))
				due = time.After(remindEvery)
			} else {
				forceStop()
			}
		}
	}
}

// canSave fails if a channel that may have events which cannot be read again has no
// folder to save them in.
func (a *Agent) canSave() error {
	for _, s := range a.sources {
		if s.readsAgain() {
			continue
		}
		for _, t := range s.targets {
			dir, err := t.channel.storage.dir(true)
			if err == nil {
				err = component.CheckWritable(dir)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
