// Package ports opens listening sockets, or takes them from the last agent or from systemd.
package ports

import (
	"cmp"
	"net"
	"net/netip"
	"os"
	"syscall"

	"github.com/flumec/flumec/runtime/internal/net/handover"
)

// Origin is what is known of a port from before this agent.
type Origin struct {
	isLent bool
	// State is what the last agent gave to Pass, or 0.
	State uint64
}

// OutlivesStop reports whether the port stays open after this agent has closed it. What comes
// to it must then be left alone, and not turned away.
func (o Origin) OutlivesStop() bool { return o.isLent || handover.IsActive() }

// Pass comes just before a port is closed. It keeps the port for a successor, if there is one.
func (o Origin) Pass(port syscall.Conn, state uint64) {
	handover.Pass(port, handover.Socket{IsLent: o.isLent, State: state})
}

// ListenTCP is like net.Listen.
func ListenTCP(address string) (*net.TCPListener, Origin, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, Origin{}, err
	}
	inherited := claim(handover.TCPPort, resolved.AddrPort())
	if inherited == nil {
		listener, err := net.ListenTCP("tcp", resolved)
		return listener, Origin{}, err
	}
	listener, err := open(inherited, net.FileListener)
	if err != nil {
		return nil, Origin{}, err
	}
	return listener.(*net.TCPListener), Origin{inherited.IsLent, inherited.State}, nil
}

// ListenUDP is like net.ListenPacket.
func ListenUDP(address string) (*net.UDPConn, Origin, error) {
	resolved, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, Origin{}, err
	}
	inherited := claim(handover.UDPPort, resolved.AddrPort())
	if inherited == nil {
		conn, err := net.ListenPacket("udp", address)
		if err != nil {
			return nil, Origin{}, err
		}
		return conn.(*net.UDPConn), Origin{}, nil
	}
	conn, err := open(inherited, net.FilePacketConn)
	if err != nil {
		return nil, Origin{}, err
	}
	return conn.(*net.UDPConn), Origin{inherited.IsLent, inherited.State}, nil
}

// Resume makes a connection of an inherited one, which it closes.
func Resume(inherited *handover.Socket) (*net.TCPConn, error) {
	defer inherited.Close()
	conn, err := open(inherited, net.FileConn)
	if err != nil {
		return nil, err
	}
	return conn.(*net.TCPConn), nil
}

// claim takes an address with no host for "any".
func claim(kind handover.Kind, address netip.AddrPort) *handover.Socket {
	host := cmp.Or(address.Addr().Unmap(), netip.IPv6Unspecified())
	return handover.Claim(kind, netip.AddrPortFrom(host, address.Port()))
}

func open[T any](s *handover.Socket, convert func(*os.File) (T, error)) (converted T, err error) {
	file, err := s.Open()
	if err != nil {
		return converted, err
	}
	defer file.Close() //nolint:errcheck // The result has its own copy.
	return convert(file)
}
