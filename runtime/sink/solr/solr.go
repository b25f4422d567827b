package solr

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/value/morphline"
)

// origin is the event that an update was made from.
type origin struct {
	batch *sink.Batch
	index int
}

type solrSink struct {
	config      Config
	env         sink.Env
	client      *client
	runner      *morphline.Runner
	collections []*collection

	running  origin
	dropping int64 // since the last Flush; a retry would count them again
	dropped  *atomic.Int64
}

// New returns a morphline_solr sink.
func New(c Config) sink.Sink {
	s := &solrSink{config: c}
	s.runner = morphline.NewRunner(c.File.Program, s)
	return s
}

// Emit implements morphline.Host. Only loadSolr stores anything.
func (*solrSink) Emit(*morphline.Record) bool { return true }

// collection returns the same one for equal locators, so that their updates stay in order.
func (s *solrSink) collection(at Locator) *collection {
	for _, c := range s.collections {
		if c.Locator == at {
			return c
		}
	}
	c := &collection{Locator: at}
	s.collections = append(s.collections, c)
	return c
}

func (s *solrSink) Open(env sink.Env) (err error) {
	s.env, s.dropped = env, env.Counter("EventDroppedByRuleCount")
	s.client, err = newClient(s.config, env.Properties)
	for _, c := range s.collections {
		c.client = s.client
	}
	return err
}

// Probe implements component.Prober.
func (s *solrSink) Probe(ctx context.Context) error {
	var errs []error
	for _, c := range s.collections {
		errs = append(errs, c.probe(ctx))
	}
	return errors.Join(errs...)
}

func (s *solrSink) BatchSize() int { return s.config.BatchSize }

func (s *solrSink) Write(ctx context.Context, b *sink.Batch) (err error) {
	defer func() {
		if err != nil {
			s.forget()
		}
	}()
	for _, c := range s.collections {
		if err := c.readSchema(ctx); err != nil {
			return err
		}
	}
	for i := range b.Events {
		if err := s.run(origin{b, i}); err != nil {
			b.Reject(i, err)
		}
		for _, c := range s.collections {
			if len(c.text) < requestSize {
				continue
			}
			if err := c.flush(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// run passes one event through the morphline. After an error none of its updates is left.
func (s *solrSink) run(at origin) error {
	e := &at.batch.Events[at.index]
	for _, h := range e.Headers {
		if strings.HasPrefix(h.Name, orderPrefix) {
			return fmt.Errorf("the header %.80q is an order to loadSolr, which only the morphline may give", h.Name)
		}
	}
	s.running = at
	for _, c := range s.collections {
		c.begin()
	}
	ok, err := s.runner.Run(e)
	if err != nil && !s.config.ProductionMode {
		for _, c := range s.collections {
			c.undo()
		}
		return fmt.Errorf("morphline: %w", err)
	}
	loaded := false
	for _, c := range s.collections {
		loaded = loaded || len(c.updates) > c.begun
	}
	if err != nil {
		s.env.Warn("the morphline raised an error, and its event is dropped", component.Err(err))
	} else if !ok {
		s.env.Warn("a command of the morphline failed, and its event is dropped")
	}
	if err != nil || !ok || !loaded {
		s.dropping++
	}
	return nil
}

func (s *solrSink) Flush(ctx context.Context) error {
	defer s.forget()
	for _, c := range s.collections {
		if err := c.flush(ctx); err != nil {
			return err
		}
	}
	s.dropped.Add(s.dropping)
	return nil
}

func (s *solrSink) forget() {
	s.running, s.dropping = origin{}, 0
	for _, c := range s.collections {
		c.forget()
	}
}

func (s *solrSink) Close(context.Context) error {
	s.client.transport.CloseIdleConnections()
	return nil
}
