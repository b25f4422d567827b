// Package peer names a sender as Java does.
package peer

import (
	"context"
	"encoding/binary"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	lookupTime = 5 * time.Second
	nameLife   = time.Minute
	maxNames   = 10_000
)

// Of returns the address of the other end of a TCP connection.
func Of(conn net.Conn) netip.Addr { return conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap() }

// IP returns an address as text. Java leaves no zeros out of an IPv6 address.
func IP(addr netip.Addr) string {
	if addr = addr.Unmap(); addr.Is4() {
		return addr.String()
	}
	raw, groups := addr.As16(), make([]string, 8)
	for i := range groups {
		groups[i] = strconv.FormatUint(uint64(binary.BigEndian.Uint16(raw[2*i:])), 16)
	}
	if addr.Zone() != "" {
		groups[7] += "%" + addr.Zone()
	}
	return strings.Join(groups, ":")
}

// Names finds host names, and remembers them for a minute. The zero value is
// ready. It is safe for concurrent use.
type Names struct {
	mu    sync.Mutex
	known map[netip.Addr]string
	since time.Time
}

// Of returns the name of an address, if that name leads back to the address, and
// else the address as text.
func (n *Names) Of(addr netip.Addr) string {
	addr = addr.Unmap()
	n.mu.Lock()
	if len(n.known) >= maxNames || time.Since(n.since) > nameLife {
		n.known, n.since = map[netip.Addr]string{}, time.Now()
	}
	name, ok := n.known[addr]
	n.mu.Unlock()
	if !ok {
		name = lookUp(addr)
		n.mu.Lock()
		n.known[addr] = name
		n.mu.Unlock()
	}
	return name
}

func lookUp(addr netip.Addr) string {
	ctx, cancel := context.WithTimeout(context.Background(), lookupTime)
	defer cancel()
	if names, _ := net.DefaultResolver.LookupAddr(ctx, addr.String()); len(names) > 0 {
		if name := strings.TrimSuffix(names[0], "."); Has(ctx, name, addr) {
			return name
		}
	}
	return IP(addr)
}

// Has reports whether addr is one of the addresses of a host.
func Has(ctx context.Context, host string, addr netip.Addr) bool {
	ctx, cancel := context.WithTimeout(ctx, lookupTime)
	defer cancel()
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host) // No answer is no match.
	return slices.ContainsFunc(found, func(a netip.Addr) bool { return a.Unmap() == addr })
}
