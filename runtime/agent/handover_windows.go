package agent

import (
	"os"
	"syscall"
)

// handOver is a signal that Windows never sends.
var handOver os.Signal = syscall.SIGALRM
