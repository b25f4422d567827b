//go:build unix

package supervise

import (
	"os"
	"syscall"
)

// CanHandOver reports whether this system can have Options.Updates.
const CanHandOver = true

var (
	handOver    os.Signal = syscall.SIGUSR2
	stopSignals           = []os.Signal{os.Interrupt, syscall.SIGTERM, handOver}
)
