//go:build unix

package agent

import (
	"os"
	"syscall"
)

// handOver asks for a stop that loses nothing, even if events cannot be saved.
var handOver os.Signal = syscall.SIGUSR2
