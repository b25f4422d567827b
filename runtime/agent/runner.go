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
	agent     *Agent
	sinks     []*Sink
	processor processor.Processor
	work      wakeup // The channels may have events.
	done      chan struct{}

	tried    []bool    // the sinks of the present round
	failures int       // rounds in a row in which no sink delivered
	retryAt  time.Time // Until then, new events are no reason to try.
}

// Group has one goroutine serve several sinks, as p chooses among them.
func (a *Agent) Group(p processor.Processor, sinks ...*Sink) {
	r := &runner{agent: a, sinks: sinks, processor: p, tried: make([]bool, len(sinks)), work: newWakeup(), done: make(chan struct{})}
	names := make([]string, len(sinks))
	for i, s := range sinks {
		names[i] = s.env.Name
		s.grouped = true
		s.hasPeers = len(sinks) > 1
		if !slices.Contains(s.channel.sinkWakeups, r.work) {
			s.channel.sinkWakeups = append(s.channel.sinkWakeups, r.work)
		}
	}
	p.Begin(names)
	a.runners = append(a.runners, r)
}

// soleSink is the processor of a sink that is in no group.
type soleSink struct{ processor.Rests }

func (soleSink) Begin([]string)        {}
func (soleSink) Delivered(int)         {}
func (soleSink) Failed(int, time.Time) {}
func (soleSink) Spreads() bool         { return false }

func (soleSink) Next(_ time.Time, tried []bool) int { return slices.Index(tried, false) }

func (r *runner) run(ctx context.Context) {
	defer close(r.done)
	defer r.closeSinks(ctx)

	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	stopBegins := r.agent.reading.Done()
	for !r.mustQuit() {
		if !time.Now().Before(r.retryAt) {
			moreWaits := r.deliver(ctx)
			if moreWaits {
				continue
			}
		}

		now := time.Now()
		wakeAt := earlier(r.runDueWork(ctx, now), r.nextTry(now))
		timer.Stop()
		if !wakeAt.IsZero() {
			timer.Reset(wakeAt.Sub(now))
		}
		work := r.work
		if now.Before(r.retryAt) {
			work = nil
		}
		select {
		case <-work:
		case <-timer.C:
		case <-stopBegins:
			// A stop has little time, so it cuts a pause short, once.
			stopBegins = nil
			r.retryAt = time.Time{}
		case <-r.agent.quit:
		}
	}
}

func (r *runner) mustQuit() bool {
	select {
	case <-r.agent.quit:
		return true
	default:
		return false
	}
}

// deliver runs one round, and plans the retry if that fails. It reports whether the
// channels may have more.
func (r *runner) deliver(ctx context.Context) (moreWaits bool) {
	now := time.Now()
	r.runDueWork(ctx, now)
	delivering, failed := r.round(ctx, now)
	if delivering != nil {
		r.failures = 0
		// Asking an emptied channel again would take what its gate is gathering.
		hasOtherChannel := slices.ContainsFunc(r.sinks, func(s *Sink) bool { return s.channel != delivering.channel })
		return !delivering.exhausted || hasOtherChannel
	}
	if failed {
		r.failures++
		delay := component.RetryDelay(r.failures)
		if r.agent.isStopping() {
			delay = min(delay, stoppingRetry)
		}
		r.retryAt = time.Now().Add(delay)
	} else {
		r.retryAt = time.Time{}
	}
	return false
}

// nextTry returns when to run a round even if no event comes, or zero for never.
func (r *runner) nextTry(now time.Time) time.Time {
	if now.Before(r.retryAt) {
		return r.retryAt
	}
	if r.failures > 0 && !r.retryAt.IsZero() {
		return now // The pause has run out since the last round.
	}
	penaltyEnds := r.processor.Due(now)
	if !penaltyEnds.IsZero() && r.agent.isStopping() {
		return earlier(penaltyEnds, now.Add(stoppingRetry))
	}
	return penaltyEnds
}

func (r *runner) runDueWork(ctx context.Context, now time.Time) (next time.Time) {
	for _, s := range r.sinks {
		next = earlier(next, s.runDueWork(ctx, now))
	}
	return next
}

// round tries the sinks that the processor names, and returns the first that delivers, or nil.
func (r *runner) round(ctx context.Context, now time.Time) (delivering *Sink, failed bool) {
	clear(r.tried)
	for {
		i := r.processor.Next(now, r.tried)
		if i < 0 {
			// A penalty may outlast the stop deadline, so at a stop resting sinks get a
			// chance, unless a sink has found that there is nothing to deliver.
			mayHaveEvents := failed || !slices.Contains(r.tried, true)
			if !r.agent.isStopping() || !mayHaveEvents {
				return nil, failed
			}
			now = r.processor.Due(now)
			if now.IsZero() {
				return nil, failed
			}
			continue
		}

		r.tried[i] = true
		found, err := r.sinks[i].transact(ctx, r.processor.Spreads())
		if err != nil {
			failed = true
			r.processor.Failed(i, time.Now())
		} else if found {
			r.processor.Delivered(i)
			return r.sinks[i], failed
		}
	}
}

func (r *runner) closeSinks(ctx context.Context) {
	ended, end := context.WithCancel(ctx)
	end()
	for _, s := range r.sinks {
		if !s.carriedUntil().IsZero() {
			// What the sink has committed by now must not be saved, and so repeated.
			_, _ = s.transact(ended, true) // What fails goes back to the channel.
		}
	}

	// Draining may have used all the time, and files must still be closed.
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
