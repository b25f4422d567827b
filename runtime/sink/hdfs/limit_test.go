//go:build unix

package hdfs_test

import (
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/event"
)

func TestMoreBucketsThanDescriptors(t *testing.T) {
	// The budget is measured once in a process, so a lower limit needs a new one.
	const limited = "HDFS_TEST_LIMITED"
	if os.Getenv(limited) == "" {
		child := exec.Command("/bin/sh", "-c", `ulimit -n 64 && exec "$0" -test.run "^$1\$"`, os.Args[0], t.Name())
		child.Env = append(os.Environ(), limited+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%.3000s", err, output)
		}
		return
	}

	const buckets = 100
	var events []event.Event
	for i := range buckets {
		events = append(events, agenttest.Event("body", "key", strconv.Itoa(i)))
	}
	dir := t.TempDir()
	s := open(t, config(dir), t.TempDir())
	deliver(t, s, events)
	must(t, s.Close(t.Context()))
	if n := len(listing(dir)); n != buckets {
		t.Errorf("%d buckets of %d have a file", n, buckets)
	}
}
