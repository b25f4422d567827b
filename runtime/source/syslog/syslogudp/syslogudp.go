package syslogudp

import (
	"context"
	"net/netip"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/udp"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/syslog/internal/listen"
	"github.com/flumec/flumec/runtime/source/syslog/internal/parse"
)

type syslogUDP struct {
	*udp.Port
	config   Config
	receiver *listen.Receiver
}

// New returns a syslogudp source.
func New(c Config) source.Source { return &syslogUDP{config: c} }

// Wants implements handover.Claimant.
func (s *syslogUDP) Wants() []handover.Want {
	return ports.WantUDP(s.config.Host, s.config.Port)
}

func (s *syslogUDP) Open(env *component.Env, out source.Output) (err error) {
	if s.receiver, err = listen.New(env, out, s.config.Fields, nil); err == nil {
		s.Port, err = udp.Listen(env, out, s.config.Host, s.config.Port)
	}
	return err
}

func (s *syslogUDP) Run(ctx context.Context) error {
	parser := parse.Parser{Rules: &parse.Rules{Keep: parse.KeepOf(s.config.Fields.Keep), Format: s.config.Format}}
	var sender netip.Addr
	return s.Serve(ctx, func(b *event.Batch, datagram []byte, from netip.AddrPort) {
		if addr := from.Addr().Unmap(); addr != sender {
			sender, parser.Extra = addr, s.receiver.Headers(addr)
		}
		parser.Datagram(b, datagram)
		s.receiver.Report(&parser, sender)
	})
}
