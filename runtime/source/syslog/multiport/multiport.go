package multiport

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"sync"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/tcp"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/syslog/internal/listen"
	"github.com/flumec/flumec/runtime/source/syslog/internal/parse"
	"github.com/flumec/flumec/runtime/value/setting"
)

type multiport struct {
	config   Config
	receiver *listen.Receiver
	servers  []*tcp.Server
}

// New returns a multiport_syslogtcp source.
func New(c Config) source.Source { return &multiport{config: c} }

func (m *multiport) portNumbers() (numbers []int, err error) {
	for _, text := range m.config.Ports {
		port, err := setting.Int(text, 0, math.MaxUint16)
		if err != nil {
			return nil, fmt.Errorf("port %q %w", text, err)
		}
		numbers = append(numbers, int(port))
	}
	return numbers, nil
}

// Wants implements handover.Claimant.
func (m *multiport) Wants() (wants []handover.Want) {
	numbers, _ := m.portNumbers() // Open reports it.
	for _, port := range numbers {
		wants = append(wants, ports.WantTCP(m.config.Host, port, listen.Resumes(m.config.TLS))...)
	}
	return wants
}

func (m *multiport) Open(env *component.Env, out source.Output) error {
	numbers, err := m.portNumbers()
	if err != nil {
		return err
	}
	m.receiver, err = listen.New(env, out, m.config.Fields, m.config.TLS)
	if err != nil {
		return err
	}
	m.servers, err = tcp.ListenAll(env, m.config.Host, numbers...)
	return err
}

func (m *multiport) Run(ctx context.Context) error {
	var serving sync.WaitGroup
	for _, server := range m.servers {
		serving.Go(func() { m.serve(ctx, server) })
	}
	serving.Wait()
	return nil
}

func (m *multiport) serve(ctx context.Context, server *tcp.Server) {
	c, port := m.config, strconv.Itoa(server.Addr().(*net.TCPAddr).Port)
	rules := &parse.Rules{Multiport: true, Keep: parse.KeepOf(c.Fields.Keep), MaxLine: c.EventSize, Charset: c.Charset}
	for _, special := range c.Charsets {
		if special.Port == port {
			rules.Charset = special.Charset
		}
	}
	var headers []event.Header
	if c.PortHeader != "" {
		headers = event.Set(nil, c.PortHeader, []byte(port))
	}
	server.Serve(ctx, tcp.OneWay, func(conn *tcp.Conn) { m.receiver.Serve(ctx, conn, rules, headers...) })
}

func (m *multiport) Close() (err error) {
	for _, server := range m.servers {
		err = errors.Join(err, server.Close())
	}
	return err
}
