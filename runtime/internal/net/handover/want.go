package handover

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
)

// Want is a port that an agent will claim once it starts.
type Want struct {
	Kind    Kind
	Address netip.AddrPort
	// Resumes is the protocol of the open connections that it can go on with.
	Resumes Protocol
}

func (w Want) isMetBy(kind Kind, address netip.AddrPort) bool {
	return w.Kind == kind && isSamePort(w.Address, address)
}

// Protocol says what the Unread and the State of a connection mean.
type Protocol string

// The protocols.
const (
	NoProtocol Protocol = "none"
	Syslog     Protocol = "syslog"
	Netcat     Protocol = "netcat"
)

// Claimant is a source that listens. The port of one that does not say so is never passed to it.
type Claimant interface {
	// Wants returns what Open would claim, and opens nothing.
	Wants() []Want
}

// successor has the wants of the next agent, or nil if none is to come.
var successor atomic.Pointer[[]Want]

// Begin says that the coming stop is for a successor. There is no calling that off, since
// from now on sources leave input unread for it.
func Begin(wants []Want) { successor.Store(&wants) }

// IsActive reports whether a successor will come.
func IsActive() bool { return successor.Load() != nil }

// Wanted returns the successor's want that a port of ours meets, if there is one.
func Wanted(kind Kind, address netip.AddrPort) (want Want, found bool) {
	wants := successor.Load()
	if wants == nil {
		return Want{}, false
	}
	i := slices.IndexFunc(*wants, func(w Want) bool { return w.isMetBy(kind, address) })
	if i < 0 {
		return Want{}, false
	}
	return (*wants)[i], true
}

// Unwanted returns the address of each inherited port that none of the wants would claim.
// What waits in systemd's is safe, so those are left out.
func Unwanted(wants []Want) (addresses []netip.AddrPort) {
	mu.Lock()
	defer mu.Unlock()
	for _, s := range inherited {
		isWanted := slices.ContainsFunc(wants, func(w Want) bool { return w.isMetBy(s.Kind, s.Address) })
		if s.Kind != Connection && !s.IsLent && !isWanted {
			addresses = append(addresses, s.Address)
		}
	}
	return addresses
}

// wantLine is the form in which one agent tells another, which may be of another release.
const wantLine = "wants %d %s %s\n"

// FormatWants returns a line for each.
func FormatWants(wants []Want) string {
	var text strings.Builder
	for _, w := range wants {
		fmt.Fprintf(&text, wantLine, w.Kind, w.Address, w.Resumes)
	}
	return text.String()
}

// ParseWants undoes FormatWants. It skips other lines, which a plug-in may have printed.
func ParseWants(text string) (wants []Want) {
	for line := range strings.Lines(text) {
		var w Want
		var address string
		_, err := fmt.Sscanf(line, wantLine, &w.Kind, &address, &w.Resumes)
		if err == nil {
			w.Address, err = netip.ParseAddrPort(address)
		}
		if err == nil {
			wants = append(wants, w)
		}
	}
	return wants
}
