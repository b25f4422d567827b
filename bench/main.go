//go:build linux

// Command bench measures flumec's agents beside a real Flume 1.11, on the same
// properties file and in the same run. docs/performance.md gives the method.
//
// Usage: go run ./bench [flags] [WORKLOAD...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

type options struct {
	runs, warm, events  int
	seconds             int
	longRun             time.Duration
	alone               bool
	chart, lines, cells string
}

// span is how long a workload that is timed by the clock is measured.
func (o options) span() time.Duration { return time.Duration(o.seconds) * time.Second }

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.runs, "runs", 3, "runs of each agent; the median is reported")
	flag.IntVar(&o.warm, "warm", 1_000_000, "events of warm-up, in the same process; a fifth of it at light load")
	flag.IntVar(&o.events, "events", 2_000_000, "events that are timed")
	flag.IntVar(&o.seconds, "seconds", 60, "seconds that are measured of light, light-others and sustained")
	flag.DurationVar(&o.longRun, "long-run", 40*time.Second, "a run of Flume that takes this long is not repeated")
	flag.BoolVar(&o.alone, "alone", false, "run flumec's agent only, for tuning")
	flag.StringVar(&o.cells, "cells", "", "run only the rows of light and light-others, such as \"to Kafka, 100\", that match this `pattern`")
	flag.StringVar(&o.chart, "chart", "", "draw the ratios in this SVG `file`")
	flag.StringVar(&o.lines, "lines", "usual", "the `kind` of access-log line: usual, short, long or chinese")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := bench(ctx, o, flag.Args())
	stop()
	if err != nil {
		log.Fatal("bench: ", err)
	}
}

// step is what a name on the command line runs. It prints its own results.
type step struct {
	name string
	run  func(ctx context.Context, out io.Writer) error
	// onRequest leaves the step out unless it is named.
	onRequest bool
}

func (s *session) steps() []step {
	var steps []step
	for _, w := range workloads {
		steps = append(steps, step{name: w.name, run: func(ctx context.Context, out io.Writer) error {
			r, err := s.measure(ctx, w)
			if err != nil {
				return err
			}
			if len(s.rows) == 0 {
				printHeading(out)
			}
			printRow(out, r)
			s.rows = append(s.rows, r)
			return nil
		}})
	}
	return append(steps,
		s.destinationStep(toHTTP),
		s.destinationStep(toOTLP),
		step{name: "light", run: s.light},
		step{name: "light-others", run: s.lightOthers},
		step{name: "light-java", run: s.lightJava},
		step{name: "idle", run: s.idle},
		step{name: "growth", run: s.growth, onRequest: true},
	)
}

// choose returns the steps that are named, or the usual ones if none is.
func choose(steps []step, names []string) ([]step, error) {
	var known []string
	var chosen []step
	for _, step := range steps {
		known = append(known, step.name)
		if slices.Contains(names, step.name) || len(names) == 0 && !step.onRequest {
			chosen = append(chosen, step)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no workload %q; there are %v", name, known)
		}
	}
	return chosen, nil
}

func bench(ctx context.Context, o options, names []string) error {
	if shapes[o.lines] == nil {
		return fmt.Errorf("no lines are called %q", o.lines)
	}
	s := &session{options: o}
	steps, err := choose(s.steps(), names)
	if err != nil {
		return err
	}
	s.dir, err = os.MkdirTemp("", "flumec-bench-")
	if err != nil {
		return err
	}

	// A failure is told at once, and the other workloads still run.
	var failed []string
	for _, step := range steps {
		if ctx.Err() != nil {
			break
		}
		began := time.Now()
		if err := step.run(ctx, os.Stdout); err != nil {
			log.Printf("%s failed: %v", step.name, err)
			failed = append(failed, step.name)
		}
		log.Printf("%s took %s", step.name, time.Since(began).Round(time.Second))
	}

	err = errors.Join(ctx.Err(), os.RemoveAll(s.dir))
	if o.chart != "" && !o.alone && ctx.Err() == nil {
		err = errors.Join(err, writeChart(o.chart, s.rows))
	}
	if len(failed) > 0 {
		err = errors.Join(err, fmt.Errorf("these failed: %v", failed))
	}
	return err
}
