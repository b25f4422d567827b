package agent

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

// checkTimeout is how long one component has to reach its server.
const checkTimeout = 15 * time.Second

// check tests what the agent needs of this host and of its destinations. It moves
// no event, and writes a line for each component.
func (a *Agent) check(ctx context.Context, out io.Writer) error {
	a.logWarnings()
	if err := a.Err(); err != nil {
		return err
	}
	a.label()
	defer a.state.close()
	failed := 0
	try := func(env *component.Env, checker component.Checker, prober component.Prober, open, undo func() error) {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		err := guard(env, func() error {
			if checker != nil {
				return checker.Check(ctx, env)
			}
			if err := open(); err != nil {
				return err
			}
			_, err := env.Trouble()
			if prober != nil && err == nil {
				err = prober.Probe(ctx)
			}
			return errors.Join(err, undo())
		})
		if err != nil {
			failed++
			fmt.Fprintf(out, "FAILED  %s %s: %v\n", env.Kind, env.Name, err)
		} else {
			fmt.Fprintf(out, "ok      %s %s\n", env.Kind, env.Name)
		}
	}

	for _, s := range a.services {
		try(s.env, nil, nil, func() error { return s.Open(s.env) }, func() error { return nil })
	}
	defer a.closeServices() //nolint:errcheck // Nothing has run.
	if failed > 0 {
		return errors.New("the components were not checked, since they need that")
	}
	for _, s := range a.sources {
		if len(s.stages.all) > 0 {
			env := component.NewEnv("interceptors of source", s.env.Name, a.options.Log, a.options.Properties)
			try(env, nil, nil, s.openStages, func() error { return nil })
			s.closeStages()
		}
		checker, _ := s.impl.(component.Checker)
		prober, _ := s.impl.(component.Prober)
		try(s.env, checker, prober, func() error { return s.impl.Open(s.env, output{s}) }, s.impl.Close)
	}
	for _, c := range a.channels {
		checker, _ := c.queue.(component.Checker)
		prober, _ := c.queue.(component.Prober)
		try(c.env, checker, prober, c.open, c.queue.Close)
	}
	for _, s := range a.sinks {
		checker, _ := s.impl.(component.Checker)
		prober, _ := s.impl.(component.Prober)
		try(s.env, checker, prober, func() error { return s.impl.Open(s.sinkEnv()) }, func() error { return s.impl.Close(ctx) })
	}
	if env := a.monitorEnv(); a.monitor != nil {
		try(env, nil, nil, func() error { return a.monitor.Open(a, env) }, a.monitor.Close)
	}
	if failed > 0 {
		return fmt.Errorf("%d of the checks failed", failed)
	}
	return nil
}

func (a *Agent) monitorEnv() *component.Env {
	return component.NewEnv("monitor", a.options.Properties["flume.monitoring.type"], a.options.Log, a.options.Properties)
}
