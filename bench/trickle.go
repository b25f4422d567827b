//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"
	"time"
)

// settling is how long a trickle flows before it is measured. It outlasts Flume's
// longest back-off, and the syncs and collections that follow the warm-up.
const settling = 10 * time.Second

// trickle is one contender's run of one cell.
type trickle struct {
	cell      cell
	contender contender
	result    *trickleResult // nil if it failed

	trial  *trial
	agent  *process
	inlet  inlet
	ledger *ledger
}

type trickleResult struct {
	percent                 float64 // of a core
	medianDelay, worstDelay time.Duration
	peakMB                  float64
}

// runTrickles runs all at once. Starts, warm-ups and stops are heavy, so no agent is
// measured until all are warm, and none stops until all have been measured.
func (s *session) runTrickles(ctx context.Context, all []*trickle, properties map[string]string) error {
	failures := make([]error, len(all))
	// together takes those that have not failed through a stage, some at a time.
	together := func(atOnce int, stage func(i int, r *trickle) error) {
		var running sync.WaitGroup
		places := make(chan struct{}, atOnce)
		for i, r := range all {
			if failures[i] != nil {
				continue
			}
			places <- struct{}{}
			running.Go(func() {
				failures[i] = stage(i, r)
				<-places
			})
		}
		running.Wait()
	}

	dir := filepath.Join(s.dir, "trickles")
	// Not all at once, since an agent that is starved of CPU meets its own timeouts.
	together(4, func(i int, r *trickle) error {
		r.ledger = newLedger(i, !r.cell.unordered)
		if err := r.start(ctx, filepath.Join(dir, strconv.Itoa(i)), properties); err != nil {
			return err
		}
		return r.warmUp(ctx, s.warm/5)
	})
	syscall.Sync()
	log.Printf("the agents are warm; measuring for %s", s.span())
	together(len(all), func(_ int, r *trickle) error { return r.measure(ctx, s.span()) })

	var stopping sync.WaitGroup
	for i, r := range all {
		stopping.Go(func() {
			err := r.stop(failures[i])
			if err != nil {
				r.result = nil
				failures[i] = fmt.Errorf("%s: %s: %w", r.cell, r.contender.name, err)
			}
		})
	}
	stopping.Wait()
	return errors.Join(errors.Join(failures...), os.RemoveAll(dir))
}

func (r *trickle) start(ctx context.Context, dir string, properties map[string]string) (err error) {
	r.trial, err = trialIn(dir, properties)
	if err != nil {
		return err
	}
	r.trial.env = append(r.trial.env, keepJITThreads)
	if err := choosePort(ctx, r.trial); err != nil {
		return err
	}
	if r.cell.needs != noServers {
		if err := createTopic(ctx, r.trial); err != nil {
			return err
		}
	}
	r.agent, err = r.trial.start(r.contender)
	if err != nil {
		return err
	}
	r.ledger.watch(ctx, func(ctx context.Context) error { return r.cell.watch(ctx, r.trial, r.ledger) })
	r.inlet, err = r.cell.open(ctx, r.trial)
	return err
}

// stop ends whatever was started, and adds the agent's log to a failure.
func (r *trickle) stop(failure error) error {
	if r.inlet != nil {
		failure = errors.Join(failure, r.inlet.Close())
	}
	if r.agent == nil {
		return failure
	}
	r.agent.stop()
	late := r.ledger.stopWatching()
	if failure == nil {
		failure = late
	}
	return r.agent.explain(failure)
}

// warmUp sends lines at full speed, but never more than a channel can hold, since
// Flume's syslog source would drop them.
func (r *trickle) warmUp(ctx context.Context, lines int) error {
	const batch, mostInFlight = 1000, 80_000
	for sent := 0; sent < lines; sent += batch {
		if err := r.await(ctx, sent-mostInFlight); err != nil {
			return err
		}
		if err := r.inlet.send(ctx, r.ledger.issue(batch)); err != nil {
			return err
		}
	}
	return r.await(ctx, r.ledger.issued())
}

// await waits until the first n lines have arrived.
func (r *trickle) await(ctx context.Context, n int) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	var arrived int
	err := r.agent.waitFor(ctx, 20*time.Millisecond, func() (done bool, err error) {
		arrived, err = r.ledger.progress()
		return arrived >= n, err
	})
	if err != nil {
		return fmt.Errorf("after %d of %d lines: %w", arrived, n, err)
	}
	return nil
}

// measure lets the trickle flow, and waits for the last of it.
func (r *trickle) measure(ctx context.Context, span time.Duration) error {
	flowing, stopFlow := context.WithCancel(ctx)
	var senders sync.WaitGroup
	var sendErr, noiseErr error
	senders.Go(func() {
		sendErr = atRate(flowing, r.cell.rate, func(due int) (int, error) {
			lines := 1
			if r.cell.batchesWhenLate {
				lines = due
			}
			return lines, r.inlet.send(ctx, r.ledger.issue(lines))
		})
	})
	if r.cell.noise > 0 {
		senders.Go(func() { noiseErr = makeNoise(flowing, r.trial, r.cell.noise) })
	}
	result, err := r.observe(ctx, span)
	stopFlow()
	senders.Wait()
	if err := errors.Join(err, sendErr, noiseErr); err != nil {
		return err
	}
	r.result = result
	return r.await(ctx, r.ledger.issued())
}

// observe measures a span of a flow. The flow goes on until the lines of that span
// have arrived, since the last lines of a flow wait longer than others.
func (r *trickle) observe(ctx context.Context, span time.Duration) (*trickleResult, error) {
	pid := r.agent.Process.Pid
	sleep(ctx, settling)
	began := time.Now()
	first := r.ledger.issued()
	before, err := withChildren(pid, cpuTimeWithoutJIT)
	if err != nil {
		return nil, err
	}
	sleep(ctx, span)
	after, err := withChildren(pid, cpuTimeWithoutJIT)
	if err != nil {
		return nil, err
	}
	elapsed := time.Since(began)
	end := r.ledger.issued()
	if err := r.await(ctx, end); err != nil {
		return nil, err
	}
	if due := float64(r.cell.rate) * elapsed.Seconds(); float64(end-first) < 0.8*due {
		return nil, fmt.Errorf("only %d of %.0f lines could be sent", end-first, due)
	}

	result := &trickleResult{percent: 100 * (after - before).Seconds() / elapsed.Seconds()}
	result.medianDelay, result.worstDelay = r.ledger.delays(first, end)
	result.peakMB, err = withChildren(pid, peakMB)
	return result, err
}

// atRate has so many lines a second sent, evenly, until the context ends. Send is
// told how many are due, and returns how many it has sent.
func atRate(ctx context.Context, perSecond int, send func(due int) (int, error)) error {
	interval := time.Second / time.Duration(perSecond)
	next := time.Now()
	for ctx.Err() == nil {
		time.Sleep(time.Until(next))
		sent, err := send(1 + int(time.Since(next)/interval))
		if err != nil {
			return err
		}
		next = next.Add(time.Duration(sent) * interval)
	}
	return nil
}

// sleep ends early if the context does.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
