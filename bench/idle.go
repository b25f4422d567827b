//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"
)

const idleConfig = tail + `
a1.channels = c1
a1.channels.c1.type = memory
a1.sinks = k1
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = out
a1.sinks.k1.channel = c1
`

// idleLines is how many single lines each run appends.
const idleLines = 3

// quietSpell comes before each of them. It is well over the second for which an agent
// gathers a trickle, so that each line is a lone one.
const quietSpell = 2500 * time.Millisecond

type idleResult struct{ startMillis, lineMillis, peakMB float64 }

// idle measures an agent that has next to nothing to do.
func (s *session) idle(ctx context.Context, out io.Writer) error {
	contenders, err := s.contenders(ctx, workload{name: "idle", config: idleConfig})
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "\n| idle | Start to first event | One line, end to end | Peak memory |\n| --- | ---: | ---: | ---: |")
	for _, c := range contenders {
		results := make([]idleResult, s.runs)
		for i := range results {
			if results[i], err = s.tryIdle(ctx, c); err != nil {
				return fmt.Errorf("idle: %s: %w", c.name, err)
			}
		}
		fmt.Fprintf(out, "| %s | %.1f ms | %.1f ms | %.1f MB |\n", c.name,
			median(results, func(r idleResult) float64 { return r.startMillis }),
			median(results, func(r idleResult) float64 { return r.lineMillis }),
			median(results, func(r idleResult) float64 { return r.peakMB }))
	}
	return nil
}

func (s *session) tryIdle(ctx context.Context, c contender) (r idleResult, err error) {
	t, err := s.newTrial(nil)
	if err != nil {
		return r, err
	}
	log, err := os.Create(filepath.Join(t.dir, "in", "app.log"))
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, log.Close(), os.RemoveAll(t.dir)) }()

	var (
		p       *process
		written int64
		millis  []float64
	)
	for i := range 1 + idleLines {
		if i > 0 {
			time.Sleep(quietSpell)
		}
		began := time.Now()
		n, err := fmt.Fprintln(log, "line", i)
		if written += int64(n); err == nil && p == nil {
			if p, err = t.start(c); err == nil {
				defer p.stop()
			}
		}
		if err != nil {
			return r, err
		}
		if err := p.waitFor(ctx, 200*time.Microsecond, func() (bool, error) {
			size, err := t.outputSize()
			return size >= written, err
		}); err != nil {
			return r, p.explain(err)
		}
		millis = append(millis, time.Since(began).Seconds()*1000)
	}
	r = idleResult{startMillis: millis[0], lineMillis: median(millis[1:], func(m float64) float64 { return m })}
	r.peakMB, err = peakMB(p.Process.Pid)
	return r, err
}
