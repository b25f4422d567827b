//go:build unix

package descriptors

import (
	"math"
	"os"
	"syscall"
)

// usualLimit stands in for a limit that the system does not tell.
const usualLimit = 1024

// measure returns how many descriptors the process may have, and how many it has.
// Go has by now raised the soft limit as far as the hard one allows.
func measure() (limit, open int) {
	limit = usualLimit
	var rlimit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &rlimit) == nil {
		limit = int(min(rlimit.Cur, math.MaxInt32))
	}
	for _, folder := range []string{"/proc/self/fd", "/dev/fd"} {
		if entries, err := os.ReadDir(folder); err == nil {
			return limit, len(entries)
		}
	}
	return limit, 0
}
