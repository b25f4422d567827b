package exec

import (
	"io"
	"os"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/internal/net/unread"
)

const (
	// stopGrace is how long a command has to exit before it is killed. Time in which
	// its output waits for the channel does not count.
	stopGrace = 2 * time.Second
	// quietGrace ends a grace that the channel has drawn out, once the command has
	// printed nothing for so long. With killGrace, which is for reading the pipe after
	// a kill, it is less than an agent past its deadline waits for a silent source.
	quietGrace = 900 * time.Millisecond
	killGrace  = 400 * time.Millisecond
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
	signalGroup(p.command, false)
	if p.exitsWithin(stopGrace) {
		return
	}
	signalGroup(p.command, true)
	if p.exitsWithin(killGrace) {
		return
	}
	// A process that left the group still has the pipe.
	if pipe, ok := p.stdout.(syscall.Conn); ok {
		p.leftInPipe.Store(int64(unread.Queued(pipe)))
	}
	_ = p.stdout.Close()
}

// exitsWithin reports whether the command exits, and its output ends, within a grace.
func (p *process) exitsWithin(grace time.Duration) bool {
	ticker := time.NewTicker(graceTick)
	defer ticker.Stop()
	began := time.Now()
	firstByte := p.lines.bytesRead.Load()
	lastByte := firstByte
	var used, quiet time.Duration
	for {
		select {
		case <-p.exited:
			return true
		case <-ticker.C:
		}
		if !p.lines.putting.Load() {
			used += graceTick
			quiet += graceTick
		}
		if read := p.lines.bytesRead.Load(); read > lastByte {
			lastByte = read
			quiet = 0
		}
		overdue := time.Since(began) >= grace && quiet >= quietGrace
		if used >= grace || overdue || lastByte-firstByte >= graceBytes {
			return false
		}
	}
}
