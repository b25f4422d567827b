//go:build !linux || 386

package tcp

import (
	"net"
	"time"
)

// Other systems are not asked about their sockets, so a stop relies on its timeouts.

func roundTrip(*net.TCPConn) time.Duration { return 0 }

func backlog(*net.TCPListener) int { return 0 }

func ignoreNewcomers(*net.TCPListener) {}

func silence(*net.TCPConn) time.Duration { return 0 }

const canAwaitBytes = false

func awaitQueued(*net.TCPConn, int) {}
