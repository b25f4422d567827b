//go:build unix

package taildir

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// The budget is measured once in a process, so a lower limit needs a new one.
func TestALowLimitOnOpenFiles(t *testing.T) {
	t.Parallel()
	for _, limit := range []int{64, 256} {
		script := fmt.Sprintf(`ulimit -n %d && exec "$0" -test.run '^TestMoreFilesThanDescriptors$'`, limit)
		if output, err := exec.Command("/bin/sh", "-c", script, os.Args[0]).CombinedOutput(); err != nil {
			t.Errorf("with a limit of %d: %v\n%.3000s", limit, err, output)
		}
	}
}
