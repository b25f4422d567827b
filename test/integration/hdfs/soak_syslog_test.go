//go:build integration && soak && linux

package hdfs

import (
	"io"
	"net"
	"strings"
	"sync"
	"testing"
)

// burstsPerConnection is what the system's buffers hold even if the agent reads
// nothing. A write therefore never waits for a fault to end.
const burstsPerConnection = 40

// syslogSender gets no answers, so a line counts once it is written. That is fair
// only if the agent is never killed, and nothing is written once a stop has begun.
type syslogSender struct {
	*stream
	address string

	mu     sync.Mutex // held for a write, or for a whole restart of the agent
	conn   net.Conn
	bursts int // on this connection
}

func startSyslog(t *testing.T, name, address string) *syslogSender {
	s := &syslogSender{address: address}
	s.stream = startStream(t, name, s.send)
	t.Cleanup(func() { s.pauseFor(func() {}) })
	return s
}

// send fails on any error, since the agent listens whenever the sender is not paused.
func (s *syslogSender) send(lines []string) (written int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bursts == burstsPerConnection {
		s.hangUp()
	}
	if s.conn == nil {
		s.conn, err = net.Dial("tcp", s.address)
		if err != nil {
			return 0, err
		}
	}
	s.bursts++
	const header = "<13>1 - web "
	_, err = io.WriteString(s.conn, header+strings.Join(lines, "\n"+header)+"\n")
	if err != nil {
		return 0, err
	}
	return len(lines), nil
}

// pauseFor writes nothing while restart runs. The connection stays open until
// then, with whatever the agent has not yet read of it.
func (s *syslogSender) pauseFor(restart func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	restart()
	s.hangUp()
}

func (s *syslogSender) hangUp() {
	if s.conn != nil {
		_ = s.conn.Close() // Each write was checked.
	}
	s.conn = nil
	s.bursts = 0
}
