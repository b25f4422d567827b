package agent

import (
	"context"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/processor"
)

// While the agent stops, a failing sink is tried this often.
const stoppingRetry = 250 * time.Millisecond

// runner is the goroutine of a sink group, or of a sink that is in none.
type runner struct {
	agent      *Agent
	sinks      []*Sink
	processor  processor.Processor
	tried      []bool
	delivering *Sink // the last one that did
	work       nudge
	done       chan struct{}
}

// Group has one goroutine serve several sinks, as p chooses among them.
func (a *Agent) Group(p processor.Processor, sinks ...*Sink) {
	r := &runner{agent: a, sinks: sinks, processor: p, tried: make([]bool, len(sinks)), work: newNudge(), done: make(chan struct{})}
	names := make([]string, len(sinks))
	for i, s := range sinks {
		names[i], s.grouped, s.hasPeers = s.env.Name, true, len(sinks) > 1
		if !slices.Contains(s.channel.takers, r.work) {
			s.channel.takers = append(s.channel.takers, r.work)
		}
	}
	p.Begin(names)
	a.runners = append(a.runners, r)
}

// alone is the processor of a sink that is in no group.
type alone struct{ processor.Rests }

func (alone) Begin([]string)        {}
func (alone) Delivered(int)         {}
func (alone) Failed(int, time.Time) {}
func (alone) Spreads() bool         { return false }

func (alone) Next(_ time.Time, tried []bool) int { return slices.Index(tried, false) }

func (r *runner) run(ctx context.Context) {
	defer close(r.done)
	defer r.closeSinks(ctx)

	var (
		timer    = time.NewTimer(time.Hour)
		stopping = r.agent.reading.Done()
		failures int
		retryAt  time.Time // Until then, new events are no reason to try.
	)
	defer timer.Stop()
	for {
		select {
		case <-r.agent.quit:
			return
		default:
		}

		now := time.Now()
		if !now.Before(retryAt) {
			r.attend(ctx, now)
			delivered, failed := r.round(ctx, now)
			if delivered {
				failures = 0
				// Asking an emptied channel again would take what its gate is gathering.
				if !r.exhausted() {
					continue
				}
			}
			now = time.Now()
			if failed && !delivered {
				failures++
				delay := component.RetryDelay(failures)
				if stopping == nil {
					delay = min(delay, stoppingRetry)
				}
				retryAt = now.Add(delay)
			}
		}

		wakeAt, work := r.attend(ctx, now), r.work
		if now.Before(retryAt) {
			wakeAt, work = earlier(wakeAt, retryAt), nil
		} else if due := r.processor.Due(now); !due.IsZero() {
			if stopping == nil {
				due = earlier(due, now.Add(stoppingRetry))
			}
			wakeAt = earlier(wakeAt, due)
		}
		if timer.Stop(); !wakeAt.IsZero() {
			timer.Reset(wakeAt.Sub(now))
		}
		select {
		case <-work:
		case <-timer.C:
		case <-stopping:
			stopping, retryAt = nil, time.Time{}
		case <-r.agent.quit:
		}
	}
}

func (r *runner) attend(ctx context.Context, now time.Time) (next time.Time) {
	for _, s := range r.sinks {
		next = earlier(next, s.attend(ctx, now))
	}
	return next
}

// round tries the sinks that the processor names, until one delivers.
func (r *runner) round(ctx context.Context, now time.Time) (delivered, failed bool) {
	clear(r.tried)
	for {
		i := r.processor.Next(now, r.tried)
		if i < 0 && r.agent.reading.Err() != nil {
			// A penalty may outlast the stop deadline, so resting sinks get a chance.
			if due := r.processor.Due(now); !due.IsZero() && failed == r.anyTried() {
				now = due
				continue
			}
		}
		if i < 0 {
			return false, failed
		}
		r.tried[i] = true
		switch found, err := r.sinks[i].transact(ctx, r.processor.Spreads()); {
		case err != nil:
			failed = true
			r.processor.Failed(i, time.Now())
		case found:
			r.processor.Delivered(i)
			r.delivering = r.sinks[i]
			return true, failed
		}
	}
}

// exhausted reports whether the last round left nothing for any of the sinks.
func (r *runner) exhausted() bool {
	return r.delivering.exhausted && !slices.ContainsFunc(r.sinks, func(s *Sink) bool { return s.channel != r.delivering.channel })
}

func (r *runner) anyTried() bool { return slices.Contains(r.tried, true) }

func (r *runner) closeSinks(ctx context.Context) {
	// Patience may have run out on draining, and files must still be closed.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), r.agent.closeTime())
	defer cancel()
	for _, s := range r.sinks {
		s.abandon()
		if err := guard(s.env, func() error { return s.impl.Close(ctx) }); err != nil {
			s.env.Log.Error("could not close", component.Err(err))
		}
		if s.syncer != nil {
			s.syncer.sync()
		}
	}
}

// await waits for the runner to close its sinks. If ctx ends first, it takes their
// events away, so that those can be saved.
func (r *runner) await(ctx context.Context) {
	select {
	case <-r.done:
	case <-ctx.Done():
	}
	select {
	case <-r.done:
		return
	default:
	}
	r.sinks[0].env.Log.Error("did not stop in time")
	for _, s := range r.sinks {
		s.abandon()
	}
}
