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
	"log"
	"os"
	"os/signal"
	"slices"
	"syscall"
)

type options struct {
	runs, warm, events int
	alone              bool
	chart, lines       string
}

func main() {
	log.SetFlags(0)
	var o options
	flag.IntVar(&o.runs, "runs", 3, "runs of each agent; the median is reported")
	flag.IntVar(&o.warm, "warm", 1_000_000, "events of warm-up, in the same process")
	flag.IntVar(&o.events, "events", 2_000_000, "events that are timed")
	flag.BoolVar(&o.alone, "alone", false, "run flumec's agent only, for tuning")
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

func bench(ctx context.Context, o options, names []string) (err error) {
	if shapes[o.lines] == nil {
		return fmt.Errorf("no lines are called %q", o.lines)
	}
	known := []string{"idle", "growth"}
	for _, w := range workloads {
		known = append(known, w.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return fmt.Errorf("no workload %q; there are %v", name, known)
		}
	}
	wanted := func(name string) bool { return len(names) == 0 || slices.Contains(names, name) }

	dir, err := os.MkdirTemp("", "flumec-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	s := &session{options: o, dir: dir}

	var rows []row
	for _, w := range workloads {
		if wanted(w.name) {
			r, err := s.measure(ctx, w)
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			rows = append(rows, r)
		}
	}
	printRows(os.Stdout, rows)
	if o.chart != "" && !o.alone {
		if err := writeChart(o.chart, rows); err != nil {
			return err
		}
	}
	if slices.Contains(names, "growth") {
		if err := s.growth(ctx, os.Stdout); err != nil {
			return err
		}
	}
	if wanted("idle") {
		return s.idle(ctx, os.Stdout)
	}
	return nil
}
