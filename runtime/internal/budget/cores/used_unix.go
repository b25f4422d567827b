//go:build unix

package cores

import (
	"syscall"
	"time"
)

// Used returns the processor time of the process so far, if the system tells.
func Used() (time.Duration, bool) {
	var usage syscall.Rusage
	err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), err == nil
}
