package component

import (
	"context"
	"time"
)

// Sleep waits for d, and reports false if ctx ended first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// RetryDelay returns how long to wait after a number of failures in a row. It
// doubles from 100 ms to 5 s.
func RetryDelay(failures int) time.Duration {
	return min(50*time.Millisecond<<min(max(failures, 1), 7), 5*time.Second)
}
