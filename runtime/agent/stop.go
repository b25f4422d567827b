package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"
)

const (
	// closeGrace is how long past the stop deadline components have to close, and how
	// long a source that is still putting may then pause.
	closeGrace = 1500 * time.Millisecond
	// maxOverflowTime is how long past the deadline sources may go on putting.
	maxOverflowTime = 20 * time.Second
	// remindEvery is how often a stop or a drain says what it waits for.
	remindEvery = 5 * time.Second
)

// Stop ends reading, lets the sinks deliver what is in memory until ctx ends, saves
// the rest for the next start, and closes everything. After the end of ctx it takes
// two seconds at most, whatever the sinks do, and the time to write what it saves.
// It fails if it has lost an event.
func (a *Agent) Stop(ctx context.Context) error {
	a.stopDeadline, _ = ctx.Deadline()
	stopWatching := context.AfterFunc(ctx, a.forceStop)
	defer stopWatching()
	// A sink that has not closed a little after the hard stop is left behind.
	abandon, abandonNow := context.WithCancel(context.Background())
	defer abandonNow()
	stopGrace := context.AfterFunc(a.hardStop, func() { time.AfterFunc(closeGrace, abandonNow) })
	defer stopGrace()

	// First the sources put what they have read, and the sinks deliver it.
	a.stopReading()
	sourcesDone := make(chan struct{})
	go func() {
		a.sourcesDone.Wait()
		close(sourcesDone)
	}()
	for _, c := range a.channels {
		c.gate.open()
	}
	// An early sync leaves little for the last one, which has a deadline.
	a.requestSyncs()
	a.awaitSources(sourcesDone)
	a.waitEmpty(a.hardStop, (*Channel).inMemory)

	// Then the sinks close. What sources still put goes to the disk.
	close(a.quit)
	a.requestSyncs()
	a.awaitOverflow(sourcesDone)
	for _, r := range a.runners {
		r.await(abandon)
	}
	a.forceStop()
	a.restorers.Wait()

	// Nothing moves any more, so what is left can be saved.
	err := a.close()
	a.report()
	return err
}

func (a *Agent) requestSyncs() {
	for _, c := range a.channels {
		c.requestSync(0)
	}
}

// awaitSources waits until the sources have put all that they have, or the deadline.
func (a *Agent) awaitSources(done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-a.hardStop.Done():
			return
		case <-time.After(remindEvery):
			a.options.Log.Warn("waiting for the sources to put what they have read", "stuck", strings.Join(a.Status().Stuck, "; "))
		}
	}
}

// awaitOverflow waits past the deadline, while sources empty their sockets to the disk.
func (a *Agent) awaitOverflow(done <-chan struct{}) {
	puts := func() (n int64) {
		for _, s := range a.sources {
			n += s.batchesAccepted.Load()
		}
		return n
	}
	for began := time.Now(); time.Since(began) < maxOverflowTime; {
		before := puts()
		select {
		case <-done:
			return
		case <-time.After(closeGrace):
		}
		if puts() == before {
			return
		}
	}
}

// closeTime returns how long a sink that begins to close now may take.
func (a *Agent) closeTime() time.Duration {
	left := DefaultStopTimeout
	if a.hardStop.Err() != nil {
		left = 0
	} else if !a.stopDeadline.IsZero() {
		left = time.Until(a.stopDeadline)
	}
	return left + closeGrace*2/3
}

// close closes the channels, and then the sources, whose positions depend on them.
func (a *Agent) close() error {
	a.closed.Store(true)
	var errs []error
	for _, c := range a.channels {
		err := c.stop()
		if err != nil {
			errs = append(errs, fmt.Errorf("channel %s: %w", c.env.Name, err))
		}
		c.atStop.allOnDisk = err == nil && c.firstUnsynced() == allSynced
	}
	errs = append(errs, a.saveUndelivered())
	for _, s := range a.sources {
		closeErr := s.close()
		s.closeStages()
		if err := errors.Join(closeErr, s.storage.loss()); err != nil {
			errs = append(errs, fmt.Errorf("source %s: %w", s.env.Name, err))
		}
	}
	for _, c := range a.channels {
		if c.exact == nil {
			continue
		}
		if err := c.queue.Close(); err != nil {
			errs = append(errs, fmt.Errorf("channel %s: %w", c.env.Name, err))
		}
	}
	a.state.close()
	errs = append(errs, a.closeServices(), a.closeMonitor())
	return errors.Join(errs...)
}

// stop closes the channel, or as much of it as its sources no longer need.
func (c *Channel) stop() error {
	if c.exact != nil {
		return c.exact.Stop()
	}
	return c.queue.Close()
}

// WaitEmpty waits until every channel is empty. It fails if ctx ends first, or
// if a channel with events has no sink.
func (a *Agent) WaitEmpty(ctx context.Context) error {
	a.waitEmpty(ctx, (*Channel).size)
	var errs []error
	for _, c := range a.channels {
		if n := c.size(); n > 0 {
			errs = append(errs, fmt.Errorf("channel %s still holds %d events (%s)", c.env.Name, n, c.describeSinks()))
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
				c.env.Log.Warn("waiting for its events to be delivered", "events", left(c), "sinks", c.describeSinks())
			case <-ctx.Done():
			}
		}
	}
}

// report logs the counters, and where the undelivered events are.
func (a *Agent) report() {
	for _, env := range a.envs {
		var attrs []slog.Attr
		for _, m := range env.Metrics() {
			attrs = append(attrs, slog.Int64(m.Name, m.Value))
		}
		env.Log.LogAttrs(a.hardStop, slog.LevelInfo, "counters", attrs...)
	}
	for _, c := range a.channels {
		if n := c.queue.Len(); n > 0 {
			c.env.Log.Info("events are kept for the next start", "events", n)
		}
		if n := c.atStop.saved + int(c.restorer.left.Load()); n > 0 {
			dir, _ := c.storage.dir(false)
			c.env.Log.Warn("undelivered events are saved for the next start", "events", n, "folder", dir, "sinks", c.describeSinks())
		}
		if n := c.atStop.reread; n > 0 {
			c.env.Log.Info("undelivered events will be read again at the next start", "events", n, "sinks", c.describeSinks())
		}
	}
	a.options.Log.Info("stopped", "agent", a.info.Name)
}
