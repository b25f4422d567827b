package harness

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// CPUTime returns how much processor time a running process has used, to 10 ms. It needs Linux.
func CPUTime(t testing.TB, p *Process) time.Duration {
	t.Helper()
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.Process.Pid))
	if err != nil {
		t.Fatal(err)
	}
	var user, system time.Duration
	afterName := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if _, err := fmt.Sscan(afterName[11]+" "+afterName[12], &user, &system); err != nil {
		t.Fatal(err)
	}
	return (user + system) * 10 * time.Millisecond
}
