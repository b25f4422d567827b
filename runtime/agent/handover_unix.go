//go:build unix

package agent

import (
	"os"
	"syscall"
)

// handOver asks for a stop with no deadline, which therefore loses nothing.
var handOver os.Signal = syscall.SIGUSR2
