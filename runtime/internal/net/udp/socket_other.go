//go:build !linux

package udp

import "net"

// dropped returns 0: only Linux counts the drops of one socket.
func dropped(*net.UDPConn) int64 { return 0 }

// seal does nothing: only Linux can turn datagrams away and keep those queued.
func seal(*net.UDPConn) {}
