//go:build !linux || race

package tcp

import "net"

// direct makes ordinary calls here. The race detector needs those, to learn that a
// write comes before the read at the other end.
type direct struct{ socket *net.TCPConn }

func (d *direct) Read(p []byte) (int, error) { return d.socket.Read(p) }

func (d *direct) Write(p []byte) (int, error) { return d.socket.Write(p) }
