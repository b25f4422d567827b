package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

const (
	// closeGrace is how long past the stop deadline components have to close.
	closeGrace = 1500 * time.Millisecond
	// remindEvery is how often a stop or a drain says what it waits for.
	remindEvery = 5 * time.Second
)

// Start opens the channels, the sinks and the sources, and sets them going. If
// one cannot be opened, it closes the others again.
func (a *Agent) Start() error {
	if err := errors.Join(append(a.errs, a.values.Err())...); err != nil {
		return err
	}
	for _, s := range a.sinks {
		if !s.grouped {
			a.Group(alone{}, s)
		}
	}
	if a.options.NoSources {
		a.sources = nil
	}
	a.addReplays()
	a.started = time.Now()
	if err := a.open(); err != nil {
		return err
	}

	attrs := []slog.Attr{slog.String("agent", a.info.Name)}
	if a.zone != nil {
		attrs = append(attrs, slog.String("zone", a.zone.String()))
	}
	a.options.Log.LogAttrs(a.reading, slog.LevelInfo, "started", attrs...)
	for _, r := range a.runners {
		go r.run(a.patience)
	}
	for _, s := range a.sources {
		a.sourcesDone.Go(func() { s.run(a.reading) })
	}
	return nil
}

func (a *Agent) open() (err error) {
	var closers []func() error
	step := func(env *component.Env, open, undo func() error) {
		if err != nil {
			return
		}
		if err = guard(env, open); err != nil {
			err = fmt.Errorf("%s %s: %w", env.Kind, env.Name, err)
			return
		}
		closers = append(closers, undo)
	}
	for _, c := range a.channels {
		step(c.env, c.open, c.queue.Close)
	}
	for _, s := range a.sinks {
		step(s.env, s.open, func() error { return s.impl.Close(a.patience) })
	}
	for _, s := range a.sources {
		step(s.env, func() error { return s.impl.Open(s.env, output{s}) }, s.impl.Close)
	}
	env := a.monitorEnv()
	step(env, func() error { return a.openMonitor(env) }, a.closeMonitor)
	if err != nil {
		for _, undo := range slices.Backward(closers) {
			err = errors.Join(err, undo())
		}
		a.state.close()
		a.giveUp()
	}
	return err
}

// Stop ends reading, lets the sinks drain the channels that are not durable
// until ctx ends, and closes everything. It returns within two seconds of the end
// of ctx whatever the sinks do, and logs the counters and what was left behind.
func (a *Agent) Stop(ctx context.Context) error {
	a.stopDeadline, _ = ctx.Deadline()
	defer context.AfterFunc(ctx, a.giveUp)()
	defer a.giveUp()
	abandon, cancel := context.WithCancel(context.Background())
	defer cancel()
	defer context.AfterFunc(a.patience, func() { time.AfterFunc(closeGrace, cancel) })()

	a.stopReading()
	sourcesDone := make(chan struct{})
	go func() {
		a.sourcesDone.Wait()
		close(sourcesDone)
	}()
	for waiting := true; waiting; {
		select {
		case <-sourcesDone:
			waiting = false
		case <-a.patience.Done():
			waiting = false
		case <-time.After(remindEvery):
			a.options.Log.Warn("waiting for the sources to put what they have read", "stuck", strings.Join(a.Status().Stuck, "; "))
		}
	}
	a.waitEmpty(a.patience, (*Channel).volatile)

	close(a.quit)
	for _, r := range a.runners {
		select {
		case <-r.done:
		case <-abandon.Done():
			if !closed(r.done) {
				r.sinks[0].env.Log.Error("did not stop in time")
			}
		}
	}
	select {
	case <-sourcesDone:
	case <-abandon.Done():
	}
	err := a.close()
	a.report()
	return err
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// closeTime returns how long a sink that begins to close now may take.
func (a *Agent) closeTime() time.Duration {
	left := DefaultStopTimeout
	if a.patience.Err() != nil {
		left = 0
	} else if !a.stopDeadline.IsZero() {
		left = time.Until(a.stopDeadline)
	}
	return left + closeGrace*2/3
}

// close closes the channels, and then the sources, whose positions depend on them.
func (a *Agent) close() error {
	var errs []error
	for _, c := range a.channels {
		if err := c.queue.Close(); err != nil {
			errs = append(errs, fmt.Errorf("channel %s: %w", c.env.Name, err))
		}
	}
	for _, s := range a.sources {
		if !s.stopped.Load() {
			s.env.Log.Error("did not stop in time")
		} else if err := guard(s.env, s.impl.Close); err != nil {
			errs = append(errs, fmt.Errorf("source %s: %w", s.env.Name, err))
		}
	}
	a.state.close()
	return errors.Join(append(errs, a.closeMonitor())...)
}

// WaitEmpty waits until every channel is empty. It fails if ctx ends first, or
// if a channel with events has no sink.
func (a *Agent) WaitEmpty(ctx context.Context) error {
	a.waitEmpty(ctx, func(c *Channel) int { return c.queue.Len() })
	var errs []error
	for _, c := range a.channels {
		if n := c.queue.Len(); n > 0 {
			errs = append(errs, fmt.Errorf("channel %s still holds %d events (%s)", c.env.Name, n, c.blame()))
		}
	}
	return errors.Join(errs...)
}

func (a *Agent) waitEmpty(ctx context.Context, left func(*Channel) int) {
	remind := time.NewTicker(remindEvery)
	defer remind.Stop()
	for _, c := range a.channels {
		for len(c.sinks) > 0 && ctx.Err() == nil {
			changed := c.changed.next()
			if left(c) == 0 {
				break
			}
			select {
			case <-changed:
			case <-remind.C:
				c.env.Log.Warn("waiting for its events to be delivered", "events", left(c), "sinks", c.blame())
			case <-ctx.Done():
			}
		}
	}
}

func (a *Agent) report() {
	for _, env := range a.envs {
		var attrs []slog.Attr
		for _, m := range env.Metrics() {
			attrs = append(attrs, slog.Int64(m.Name, m.Value))
		}
		env.Log.LogAttrs(a.patience, slog.LevelInfo, "counters", attrs...)
	}
	for _, c := range a.channels {
		switch n := c.queue.Len(); {
		case n > 0 && c.limits.Durable:
			c.env.Log.Info("events are kept for the next start", "events", n)
		case n > 0:
			c.env.Log.Error("events were not delivered; they are lost unless their source can read them again",
				"events", n, "sinks", c.blame())
		}
	}
	a.options.Log.Info("stopped", "agent", a.info.Name)
}

// Lost fails if a stopped agent has left events in a channel that is not durable.
func (a *Agent) Lost() error {
	var errs []error
	for _, c := range a.channels {
		if n := c.queue.Len(); n > 0 && !c.limits.Durable {
			errs = append(errs, fmt.Errorf("channel %s: %d events were not delivered (%s)", c.env.Name, n, c.blame()))
		}
	}
	return errors.Join(errs...)
}
