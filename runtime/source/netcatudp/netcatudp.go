package netcatudp

import (
	"bytes"
	"context"
	"net"
	"net/netip"
	"strconv"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/net/handover"
	"github.com/flumec/flumec/runtime/internal/net/peer"
	"github.com/flumec/flumec/runtime/internal/net/ports"
	"github.com/flumec/flumec/runtime/internal/net/udp"
	"github.com/flumec/flumec/runtime/source"
)

type netcat struct {
	*udp.Port
	config  Config
	sender  netip.AddrPort
	headers []event.Header // for sender
}

// New returns a netcatudp source.
func New(c Config) source.Source { return &netcat{config: c} }

// Wants implements handover.Claimant.
func (n *netcat) Wants() []handover.Want {
	return ports.WantUDP(n.config.Bind, n.config.Port)
}

func (n *netcat) Open(env *component.Env, out source.Output) (err error) {
	n.Port, err = udp.Listen(env, out, n.config.Bind, n.config.Port)
	return err
}

func (n *netcat) Run(ctx context.Context) error { return n.Serve(ctx, n.take) }

func (n *netcat) take(b *event.Batch, datagram []byte, from netip.AddrPort) {
	if name := n.config.RemoteAddress; name != "" && from != n.sender {
		address := net.JoinHostPort(peer.IP(from.Addr()), strconv.Itoa(int(from.Port())))
		n.sender, n.headers = from, []event.Header{{Name: name, Value: []byte("/" + address)}}
	}
	for first := true; first || len(datagram) > 0; first = false {
		var line []byte
		if line, datagram, _ = bytes.Cut(datagram, []byte{'\n'}); first || len(line) > 0 {
			b.Add(n.headers, line)
		}
	}
}
