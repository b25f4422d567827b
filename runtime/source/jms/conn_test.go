package jms

import (
	"net"
	"slices"
	"testing"
)

type recordingConn struct {
	net.Conn
	writes []string
}

func (c *recordingConn) Write(p []byte) (int, error) {
	c.writes = append(c.writes, string(p))
	return len(p), nil
}

func TestHeldWritesGoWithTheNext(t *testing.T) {
	socket := new(recordingConn)
	c := newBufferedConn(socket)
	for _, frame := range []string{"a", "b", "c", "d", "e"} {
		c.holdWrites.Store(frame == "b" || frame == "c")
		if n, err := c.Write([]byte(frame)); n != 1 || err != nil {
			t.Fatalf("wrote %d bytes: %v", n, err)
		}
	}
	if want := []string{"a", "bcd", "e"}; !slices.Equal(socket.writes, want) {
		t.Errorf("the socket got %q, want %q", socket.writes, want)
	}
}
