package exec

import (
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/internal/unread"
)

const (
	// stopGrace is how long a command has to exit before it is killed. Time in which
	// its output waits for the channel does not count.
	stopGrace = 2 * time.Second
	// graceBytes ends the grace of a command that prints without end.
	graceBytes = 16 << 20
	// graceTick is how often a stop looks at what the reader is doing.
	graceTick = 20 * time.Millisecond
)

// process is one run of the command.
type process struct {
	command    *os.Process
	stdout     io.Closer
	lines      *lineReader
	exited     chan struct{}
	leftInPipe atomic.Int64 // bytes, when the stop closed it
}

// stop ends the command and its children. Their output is read meanwhile.
func (p *process) stop() {
	for _, kill := range []bool{false, true} {
		signalGroup(p.command, kill)
		if p.exitsInGrace() {
			return
		}
	}
	// A process that left the group still has the pipe.
	if pipe, ok := p.stdout.(syscall.Conn); ok {
		p.leftInPipe.Store(int64(unread.Queued(pipe)))
	}
	_ = p.stdout.Close()
}

func (p *process) exitsInGrace() bool {
	ticker := time.NewTicker(graceTick)
	defer ticker.Stop()
	lastByte := p.lines.bytesRead.Load() + graceBytes
	for left := stopGrace; left > 0 && p.lines.bytesRead.Load() < lastByte; {
		select {
		case <-p.exited:
			return true
		case <-ticker.C:
		}
		if !p.lines.putting.Load() {
			left -= graceTick
		}
	}
	return false
}
