package supervise

import (
	"os"
	"syscall"
)

// CanHandOver reports whether this system can have Options.Updates.
const CanHandOver = false

var (
	handOver    os.Signal
	stopSignals = []os.Signal{os.Interrupt, syscall.SIGTERM}
)
