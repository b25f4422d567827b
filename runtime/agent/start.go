package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

// Start opens the channels, finds the stored state, opens the sinks and the sources,
// and sets them going. If one cannot be opened, it closes the others again.
func (a *Agent) Start() error {
	a.logWarnings()
	if err := a.Err(); err != nil {
		return err
	}
	for _, s := range a.sinks {
		if !s.grouped {
			a.Group(soleSink{}, s)
		}
	}
	a.label()
	for _, s := range a.sources {
		s.shareChannels()
		s.planClaims()
	}
	a.addReplays()
	a.started = time.Now()
	if err := a.open(); err != nil {
		return err
	}
	a.forgetBookmarks()
	if a.ownsProcess {
		a.governor.start()
	}

	attrs := []slog.Attr{slog.String("agent", a.info.Name)}
	if a.zone != nil {
		attrs = append(attrs, slog.String("zone", a.zone.String()))
	}
	a.options.Log.LogAttrs(a.reading, slog.LevelInfo, "started", attrs...)
	for _, c := range a.channels {
		if c.restoring.Load() {
			a.restorers.Go(func() { c.restorer.run(a.hardStop) })
		}
	}
	for _, r := range a.runners {
		go r.run(a.hardStop)
	}
	for _, s := range a.sources {
		if s.state.Load() == sourceRunning {
			a.sourcesDone.Go(func() { s.run(a.reading) })
		}
	}
	return nil
}

// opening opens components until one fails, and remembers how to close them.
type opening struct {
	closers []func() error
	err     error
}

func (o *opening) step(env *component.Env, open, undo func() error) {
	if o.err != nil {
		return
	}
	if err := guard(env, open); err != nil {
		o.err = fmt.Errorf("%s %s: %w", env.Kind, env.Name, err)
		return
	}
	if undo != nil {
		o.closers = append(o.closers, undo)
	}
}

func (a *Agent) open() error {
	var o opening
	for _, s := range a.services {
		o.step(s.env, func() error { return s.Open(s.env) }, s.Close)
	}
	for _, c := range a.channels {
		o.step(c.env, c.open, c.queue.Close)
	}
	if o.err == nil {
		// The channels' folders hold state too, and are now locked.
		a.gatherState()
	}
	for _, c := range a.channels {
		o.step(c.env, c.findSaved, nil)
		c.resume()
		if o.err == nil {
			c.forgetOthersClaims()
		}
	}
	for _, s := range a.sinks {
		o.step(s.env, s.open, func() error { return s.impl.Close(a.hardStop) })
	}
	for _, s := range a.sources {
		o.step(s.env, s.open, s.close)
	}
	env := a.monitorEnv()
	o.step(env, func() error { return a.openMonitor(env) }, a.closeMonitor)
	if o.err == nil {
		return nil
	}

	errs := []error{o.err}
	for _, undo := range slices.Backward(o.closers) {
		errs = append(errs, undo())
	}
	a.state.close()
	a.forceStop()
	return errors.Join(errs...)
}
