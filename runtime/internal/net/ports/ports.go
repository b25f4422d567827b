// Package ports opens listening sockets, or takes them from the last agent or from systemd.
package ports

import (
	"cmp"
	"net"
	"net/netip"
	"os"
	"strconv"
	"syscall"

	"github.com/flumec/flumec/runtime/internal/net/handover"
)

// Origin is what a hand-over needs to know of a port.
type Origin struct {
	kind    handover.Kind
	address netip.AddrPort
	isLent  bool
	// State is what the last agent gave to Pass, or 0.
	State uint64
}

// OutlivesStop reports whether the port is to stay open after this agent has closed it. What
// comes to it must then be left alone, and not turned away.
func (o Origin) OutlivesStop() bool {
	_, isWanted := handover.Wanted(o.kind, o.address)
	return o.isLent || isWanted
}

// IsResumed reports whether a successor will go on with the port's connections.
func (o Origin) IsResumed(protocol handover.Protocol) bool {
	want, isWanted := handover.Wanted(o.kind, o.address)
	return isWanted && want.Resumes == protocol
}

// Pass comes just before a port is closed, and keeps it for a successor that wants it. It
// reports whether the port stays open. If not, what waits in it is the caller's to read.
func (o Origin) Pass(port syscall.Conn, state uint64) (staysOpen bool) {
	if !o.OutlivesStop() {
		return false
	}
	isPassed := handover.Pass(port, handover.Socket{Kind: o.kind, Address: o.address, IsLent: o.isLent, State: state})
	return isPassed || o.isLent
}

// WantTCP returns what ListenTCP would claim, which is nothing if the host is unknown.
func WantTCP(host string, port int, resumes handover.Protocol) []handover.Want {
	resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err != nil {
		return nil
	}
	return []handover.Want{{Kind: handover.TCPPort, Address: withHost(resolved.AddrPort()), Resumes: resumes}}
}

// WantUDP is WantTCP for ListenUDP.
func WantUDP(host string, port int) []handover.Want {
	wants := WantTCP(host, port, handover.NoProtocol)
	for i := range wants {
		wants[i].Kind = handover.UDPPort
	}
	return wants
}

// ListenTCP is like net.Listen.
func ListenTCP(address string) (*net.TCPListener, Origin, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, Origin{}, err
	}
	inherited := handover.Claim(handover.TCPPort, withHost(resolved.AddrPort()))
	var listener net.Listener
	if inherited == nil {
		listener, err = net.ListenTCP("tcp", resolved)
	} else {
		listener, err = open(inherited, net.FileListener)
	}
	if err != nil {
		return nil, Origin{}, err
	}
	return listener.(*net.TCPListener), originOf(handover.TCPPort, listener.Addr().(*net.TCPAddr).AddrPort(), inherited), nil
}

// ListenUDP is like net.ListenPacket.
func ListenUDP(address string) (*net.UDPConn, Origin, error) {
	resolved, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, Origin{}, err
	}
	inherited := handover.Claim(handover.UDPPort, withHost(resolved.AddrPort()))
	var conn net.PacketConn
	if inherited == nil {
		conn, err = net.ListenPacket("udp", address)
	} else {
		conn, err = open(inherited, net.FilePacketConn)
	}
	if err != nil {
		return nil, Origin{}, err
	}
	return conn.(*net.UDPConn), originOf(handover.UDPPort, conn.LocalAddr().(*net.UDPAddr).AddrPort(), inherited), nil
}

// originOf takes nil for a port that this agent has opened.
func originOf(kind handover.Kind, address netip.AddrPort, inherited *handover.Socket) Origin {
	o := Origin{kind: kind, address: withHost(address)}
	if inherited != nil {
		o.isLent = inherited.IsLent
		o.State = inherited.State
	}
	return o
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

// withHost takes an address with no host for "any".
func withHost(address netip.AddrPort) netip.AddrPort {
	return netip.AddrPortFrom(cmp.Or(address.Addr().Unmap(), netip.IPv6Unspecified()), address.Port())
}

func open[T any](s *handover.Socket, convert func(*os.File) (T, error)) (converted T, err error) {
	file, err := s.Open()
	if err != nil {
		return converted, err
	}
	defer file.Close() //nolint:errcheck // The result has its own copy.
	return convert(file)
}
