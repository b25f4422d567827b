package jms

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/go-amqp"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/security/tlsconfig"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/jms/provider"
	"github.com/flumec/flumec/runtime/value/setting"
)

type jmsSource struct {
	config    Config
	env       *component.Env
	out       source.Tracker
	converter converter
	history

	brokers               []provider.Broker
	destination, password string
	tls                   *tlsconfig.Client

	// link outlasts a Run that was told to stop, so that Close can acknowledge what has drained.
	link *link
}

// New returns a jms source.
func New(c Config) source.Source {
	return &jmsSource{config: c, converter: converter{charset: c.Charset}}
}

func (s *jmsSource) Open(env *component.Env, out source.Output) (err error) {
	c := &s.config
	s.env, s.out = env, out.(source.Tracker)
	_, needTLS := provider.Factory(c.Factory)
	if s.brokers, err = provider.Brokers(c.ProviderURL, needTLS); err != nil {
		return err
	}
	if s.destination, err = provider.Destination(c.Destination, c.Locator); err != nil {
		return err
	}
	if c.PasswordFile != "" {
		text, err := os.ReadFile(c.PasswordFile)
		if err != nil {
			return fmt.Errorf("passwordFile: %w", err)
		}
		s.password = setting.Trim(strings.TrimPrefix(string(text), "\uFEFF"))
	}
	if slices.ContainsFunc(s.brokers, func(b provider.Broker) bool { return b.TLS }) {
		s.tls, err = tlsconfig.NewClient(tlsconfig.ClientSettings{
			Trust:  tlsconfig.Store{}.OrGlobalTrust(env.Properties),
			Keys:   tlsconfig.Store{}.OrGlobalKeys(env.Properties),
			Policy: tlsconfig.Policy{}.OrGlobal(env.Properties),
		})
	}
	return err
}

// Probe implements component.Prober. It leaves clientId to an agent that may be running.
func (s *jmsSource) Probe(ctx context.Context) error {
	l, err := s.connect(ctx, "")
	if err != nil {
		return err
	}
	defer l.close()
	return l.roundTrip(ctx) // ActiveMQ refuses a client only after it has opened.
}

func (s *jmsSource) Run(ctx context.Context) error {
	err := s.receive(ctx)
	select {
	case <-ctx.Done():
		return nil
	default:
		return err
	}
}

func (s *jmsSource) receive(ctx context.Context) error {
	l, err := s.connect(ctx, s.config.ClientID)
	if err != nil {
		return err
	}
	if err = s.subscribe(ctx, l); err == nil {
		s.env.Working()
		s.env.Log.Info("subscribed", s.config.Type, s.destination)
		if err = s.consume(ctx, l); ctx.Err() != nil {
			s.link = l
			return err
		}
	}
	l.close()
	return fmt.Errorf("%s %s: %w", s.config.Type, s.destination, err)
}

// consume puts messages and acknowledges the safe ones, until ctx ends or the link fails.
func (s *jmsSource) consume(ctx context.Context, l *link) error {
	var acknowledger sync.WaitGroup
	defer acknowledger.Wait()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	put := make(chan struct{}, 1) // A batch may be safe before it is owed.
	acknowledger.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-s.out.Progress():
			case <-put:
			}
			// The broker sends no more until some are acknowledged, so that cannot wait for a lazy sync.
			if l.owed.countUpTo(s.out.Delivered()) >= s.credit()/2 {
				s.out.Sync()
			}
			if err := l.acknowledge(s.out.Safe()); err != nil {
				fail(err)
			}
		}
	})

	patience := ctx
	if !s.ReadsAgain() {
		patience = context.WithoutCancel(ctx)
	}
	var got gathered
	for ctx.Err() == nil {
		m, err := l.receiver.Receive(ctx, nil)
		if err != nil {
			fail(err)
			break
		}
		s.gather(l, m, &got)
		l.owed.add(s.resumeMark, got.skipped)
		receipt, err := s.out.Put(patience, got.batch)
		l.owed.add(receipt.Mark, got.messages[:receipt.Events])
		s.notePut(receipt.Mark, got.fingerprints[:receipt.Events])
		s.forgetUpTo(s.out.Safe())
		if err != nil {
			fail(err)
		}
		select {
		case put <- struct{}{}:
		default:
		}
	}
	return context.Cause(ctx)
}

// gathered is the messages of one put.
type gathered struct {
	batch        *event.Batch
	messages     []*amqp.Message // of each event
	fingerprints []fingerprint   // of each event
	skipped      []*amqp.Message // messages that make no event
}

// gather makes a batch of a message, and of those that follow it at once.
func (s *jmsSource) gather(l *link, m *amqp.Message, got *gathered) {
	b := s.out.NewBatch()
	*got = gathered{b, got.messages[:0], got.fingerprints[:0], nil}
	for lingered := false; m != nil; {
		s.converter.add(b, m)
		last := len(b.Events) - 1
		id := fingerprintOf(m, &b.Events[last])
		dropContent(m)
		if s.skip(id) {
			b.Events = b.Events[:last]
			got.skipped = append(got.skipped, m)
		} else {
			got.messages = append(got.messages, m)
			got.fingerprints = append(got.fingerprints, id)
		}
		if len(b.Events) == s.config.BatchSize {
			return
		}
		m = l.receiver.Prefetched()
		if m == nil && !lingered {
			time.Sleep(linger)
			lingered = true
			m = l.receiver.Prefetched()
		}
	}
}

func (s *jmsSource) Close() error {
	if s.link == nil {
		return nil
	}
	defer s.link.close()
	if err := s.link.acknowledge(s.out.Safe()); err != nil {
		return err
	}
	// A broker drops the acknowledgements that it has not read when the socket closes.
	return s.link.roundTrip(context.Background())
}
