package solr

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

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
	dropping []drop // since the last Flush
}

// drop is an event that the morphline has not loaded whole. It is dropped only once
// the Flush succeeds, since a part of it may be on its way.
type drop struct {
	origin
	reason error
}

var (
	errCommandFailed = errors.New("a command of the morphline failed")
	errNotLoaded     = errors.New("the morphline loaded no record")
)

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
	s.env = env
	env.Counter(sink.DroppedCounter)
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
	switch {
	case err != nil:
		s.env.Warn("the morphline raised an error, and its event is dropped", component.Err(err))
		s.dropping = append(s.dropping, drop{at, fmt.Errorf("morphline: %w", err)})
	case !ok:
		s.env.Warn("a command of the morphline failed, and its event is dropped", slog.String("command", s.runner.LastCommand()))
		s.dropping = append(s.dropping, drop{at, errCommandFailed})
	case !loaded:
		s.dropping = append(s.dropping, drop{at, errNotLoaded})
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
	for _, d := range s.dropping {
		// The server may have refused a part of it.
		if fate, _ := d.batch.Fate(d.index); fate == sink.Pending {
			d.batch.Drop(d.index, d.reason)
		}
	}
	return nil
}

func (s *solrSink) forget() {
	s.running = origin{}
	s.dropping = nil
	for _, c := range s.collections {
		c.forget()
	}
}

func (s *solrSink) Close(context.Context) error {
	s.client.transport.CloseIdleConnections()
	return nil
}
