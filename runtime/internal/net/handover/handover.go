// Package handover passes open sockets from an agent to its successor, so that an
// upgrade refuses and cuts no connection.
//
// The two agents never run at once, since they share state. In between, the sockets lie in
// a Mailbox, and what senders write waits in them. Descriptors belong to a process, so
// this package has one set of sockets for the process.
//
//	the old agent   Begin(Try(the new binary)); its sources stop, and Pass what is Wanted; Mailbox.Put(Passed())
//	the new agent   Inherit(Mailbox.Take()); its sources Claim; Settle
//
// If the new agent cannot start, it puts back what is Inherited, for the old one.
// The package does without package net, since every agent links it.
package handover

import (
	"net/netip"
	"os"
	"slices"
	"sync"
	"syscall"
)

// maxUnread bounds the unfinished messages of all connections, which must fit in a mailbox.
const maxUnread = 128 << 10

// variable tells a program the two descriptors of its mailbox.
const variable = "FLUMEC_HANDOVER"

// HasMailbox reports whether this program was given sockets that it has yet to take.
// It must not just exit then, but fail as an agent does, which gives them back.
func HasMailbox() bool { return os.Getenv(variable) != "" }

// Kind is what a socket is for.
type Kind uint8

// The kinds.
const (
	Other Kind = iota
	TCPPort
	UDPPort
	Connection
)

// Socket is a socket between two owners.
type Socket struct {
	Kind    Kind
	Address netip.AddrPort // of our end
	// IsLent is set if systemd has the socket too, and will give it to the next agent.
	IsLent bool
	// Unread is the start of a message, which has been read from a connection.
	Unread []byte
	// State is what else the next owner must know. Its meaning is the source's.
	State uint64

	fd      int
	claimed bool
}

var (
	mu           sync.Mutex
	inherited    []*Socket
	passed       []*Socket
	passedUnread int
)

// Pass keeps a copy of a socket for the successor, with the exported fields of s. The
// caller still closes its own. Pass reports false if there is no successor, or no room.
func Pass(conn syscall.Conn, s Socket) bool {
	mu.Lock()
	defer mu.Unlock()
	if !IsActive() || passedUnread+len(s.Unread) > maxUnread {
		return false
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return false
	}
	var dupErr error
	err = raw.Control(func(fd uintptr) { s.fd, dupErr = duplicate(int(fd)) })
	if err != nil || dupErr != nil {
		return false
	}
	s.Unread = slices.Clone(s.Unread)
	passedUnread += len(s.Unread)
	passed = append(passed, &s)
	return true
}

// Passed returns what Pass has kept, and forgets it.
func Passed() []*Socket {
	mu.Lock()
	defer mu.Unlock()
	all := passed
	passed, passedUnread = nil, 0
	return all
}

// Inherit offers sockets to Claim.
func Inherit(sockets []*Socket) {
	mu.Lock()
	defer mu.Unlock()
	inherited = append(inherited, sockets...)
}

// Inherited returns all that Inherit was given and that is still open, and forgets it.
func Inherited() []*Socket {
	mu.Lock()
	defer mu.Unlock()
	all := inherited
	inherited = nil
	return all
}

// Claim returns the inherited port with an address, or nil. One that has the same number on
// another address, which an edit has changed, is closed if it would be in the way.
func Claim(kind Kind, address netip.AddrPort) *Socket {
	mu.Lock()
	defer mu.Unlock()
	isRival := func(s *Socket) bool { return s.Kind == kind && !s.claimed && overlap(s.Address, address) }
	for _, s := range inherited {
		if isRival(s) && isSamePort(s.Address, address) {
			s.claimed = true
			return s
		}
	}
	inherited = slices.DeleteFunc(inherited, func(s *Socket) bool {
		if !isRival(s) || s.IsLent {
			return false
		}
		s.Close()
		return true
	})
	return nil
}

// ClaimConnections returns the inherited connections that a port could have accepted.
func ClaimConnections(port netip.AddrPort) (connections []*Socket) {
	mu.Lock()
	defer mu.Unlock()
	for _, s := range inherited {
		if s.Kind == Connection && !s.claimed && overlap(s.Address, port) {
			s.claimed = true
			connections = append(connections, s)
		}
	}
	return connections
}

// overlap reports whether a sender could reach both addresses.
func overlap(a, b netip.AddrPort) bool {
	x, y := a.Addr().Unmap().WithZone(""), b.Addr().Unmap().WithZone("")
	return a.Port() == b.Port() && (x == y || x.IsUnspecified() || y.IsUnspecified())
}

// isSamePort reports whether a socket with one address serves for the other. Go listens on
// both IPv4 and IPv6 for either one's "any address".
func isSamePort(a, b netip.AddrPort) bool {
	return overlap(a, b) && a.Addr().Unmap().IsUnspecified() == b.Addr().Unmap().IsUnspecified()
}

// Settle follows a start that went well. It returns the sockets that nobody has
// claimed, for the caller to close. Claimed connections are now their source's to close.
func Settle() (unclaimed []*Socket) {
	for _, s := range Inherited() {
		switch {
		case !s.claimed:
			unclaimed = append(unclaimed, s)
		case s.Kind != Connection:
			s.Close() // Its source has a copy.
		}
	}
	return unclaimed
}

// Open returns a copy of the socket.
func (s *Socket) Open() (*os.File, error) {
	fd, err := duplicate(s.fd)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), s.Address.String()), nil
}

// Close closes the socket, but not its copies.
func (s *Socket) Close() { closeDescriptor(s.fd) }
