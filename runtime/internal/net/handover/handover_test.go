//go:build linux

package handover

import (
	"bytes"
	"net"
	"net/netip"
	"testing"
)

func listen(t *testing.T) *net.TCPListener {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// throughMailbox does with what was passed as two agents would.
func throughMailbox(t *testing.T) []*Socket {
	t.Helper()
	m, err := NewMailbox()
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	if _, err := m.Put(Passed()); err != nil {
		t.Fatal(err)
	}
	sockets, err := m.Take()
	if err != nil {
		t.Fatal(err)
	}
	return sockets
}

func TestAFullMailboxArrivesWhole(t *testing.T) {
	socket := listen(t)
	if Pass(socket, Socket{}) {
		t.Fatal("a socket was passed with no successor")
	}
	Begin(nil)
	defer successor.Store(nil)
	const count = 512
	unread := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, maxUnread/count) }
	for i := range count {
		if !Pass(socket, Socket{Kind: Connection, Unread: unread(i), State: uint64(i) << 30}) {
			t.Fatalf("connection %d was not passed", i)
		}
	}
	if Pass(socket, Socket{Kind: Connection, Unread: []byte{0}}) {
		t.Error("more was passed than a mailbox is sure to hold")
	}
	sockets := throughMailbox(t)
	if len(sockets) != count {
		t.Fatalf("%d sockets have arrived", len(sockets))
	}
	for i, s := range sockets {
		if s.Kind != Connection || s.State != uint64(i)<<30 || !bytes.Equal(s.Unread, unread(i)) {
			t.Errorf("socket %d has changed", i)
		}
		s.Close()
	}
}

func TestAPortIsClaimedOnlyByItsAddress(t *testing.T) {
	Begin(nil)
	defer successor.Store(nil)
	var addresses []netip.AddrPort
	for _, isLent := range []bool{false, false, true} {
		listener := listen(t)
		addresses = append(addresses, listener.Addr().(*net.TCPAddr).AddrPort())
		Pass(listener, Socket{IsLent: isLent})
	}
	Inherit(throughMailbox(t))
	kept, widened, lent := addresses[0], addresses[1], addresses[2]
	anyHost := func(a netip.AddrPort) netip.AddrPort { return netip.AddrPortFrom(netip.IPv4Unspecified(), a.Port()) }
	if Claim(UDPPort, kept) != nil || Claim(TCPPort, anyHost(widened)) != nil || Claim(TCPPort, anyHost(lent)) != nil {
		t.Error("a port was claimed for another protocol or address")
	}
	if Claim(TCPPort, kept) == nil || Claim(TCPPort, kept) != nil {
		t.Error("a port should be claimed exactly once")
	}
	// The one that was in the way has been closed, but systemd's is not ours to close for that.
	unclaimed := Settle()
	if len(unclaimed) != 1 || !unclaimed[0].IsLent {
		t.Fatalf("unclaimed: %v", unclaimed)
	}
	unclaimed[0].Close()
}
