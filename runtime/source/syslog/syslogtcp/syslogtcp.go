package syslogtcp

import (
	"context"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/syslog/internal/listen"
	"github.com/flumec/flumec/runtime/source/syslog/internal/parse"
)

// minEventSize is what Flume raises a smaller eventSize to.
const minEventSize = 10

type syslogTCP struct {
	*tcp.Server
	config   Config
	receiver *listen.Receiver
}

// New returns a syslogtcp source.
func New(c Config) source.Source { return &syslogTCP{config: c} }

// Wants implements handover.Claimant.
func (s *syslogTCP) Wants() []handover.Want {
	return ports.WantTCP(s.config.Host, s.config.Port, listen.Resumes(s.config.TLS))
}

func (s *syslogTCP) Open(env *component.Env, out source.Output) (err error) {
	if s.receiver, err = listen.New(env, out, s.config.Fields, s.config.TLS); err == nil {
		s.Server, err = tcp.Listen(env, s.config.Host, s.config.Port)
	}
	return err
}

func (s *syslogTCP) Run(ctx context.Context) error {
	c := s.config
	rules := &parse.Rules{Keep: parse.KeepOf(c.Fields.Keep), MaxLine: max(c.EventSize, minEventSize), Format: c.Format}
	s.Serve(ctx, tcp.OneWay, func(conn *tcp.Conn) { s.receiver.Serve(ctx, conn, rules) })
	return nil
}
