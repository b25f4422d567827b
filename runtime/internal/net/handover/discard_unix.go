//go:build unix

package handover

import (
	"fmt"
	"syscall"
)

// maxDiscards bounds the calls on one socket, whose senders may never pause.
const maxDiscards = 1 << 16

// Loss is the input that was waiting in sockets when they were closed.
type Loss struct{ Connections, Datagrams, Bytes int }

func (l Loss) Error() string {
	return fmt.Sprintf("no agent could read what came during the hand-over; it is lost unless it is sent again: "+
		"%d bytes, in %d datagrams and on %d connections", l.Bytes, l.Datagrams, l.Connections)
}

// Discard closes sockets that no agent will read. If input was waiting, the error is a Loss.
func Discard(sockets []*Socket) error {
	var loss Loss
	buffer := make([]byte, 64<<10)
	for _, s := range sockets {
		switch {
		case s.IsLent: // systemd keeps what waits in it.
		case s.Kind == Connection:
			loss.addConnection(s.fd, len(s.Unread), buffer)
		case s.Kind == TCPPort:
			loss.addBacklog(s.fd, buffer)
		case s.Kind == UDPPort:
			datagrams, bytes := empty(s.fd, buffer)
			loss.Datagrams += datagrams
			loss.Bytes += bytes
		}
		s.Close()
	}
	if loss.Bytes == 0 {
		return nil
	}
	return loss
}

func (l *Loss) addBacklog(port int, buffer []byte) {
	_ = syscall.SetNonblock(port, true) // Go has done so already.
	for range maxDiscards {
		conn, _, err := syscall.Accept(port)
		if err != nil {
			return
		}
		l.addConnection(conn, 0, buffer)
		closeDescriptor(conn)
	}
}

func (l *Loss) addConnection(conn, unread int, buffer []byte) {
	_, bytes := empty(conn, buffer)
	if unread+bytes > 0 {
		l.Connections++
		l.Bytes += unread + bytes
	}
}

// empty reads a socket until nothing waits in it.
func empty(fd int, buffer []byte) (reads, bytes int) {
	for ; reads < maxDiscards; reads++ {
		n, _, err := syscall.Recvfrom(fd, buffer, syscall.MSG_DONTWAIT)
		if err != nil || n == 0 {
			break
		}
		bytes += n
	}
	return reads, bytes
}
