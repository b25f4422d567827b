//go:build integration && slow && linux

package hdfs

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestMemoryWithAThousandBuckets(t *testing.T) {
	c := secure(t)
	keys := make([]string, 1000)
	for i := range keys {
		keys[i] = strconv.Itoa(i)
	}
	f := c.login(t, "/thousand", []string{"dfs.data.transfer.protection=authentication"})
	f.send(20_000, keys...)
	eventually(t, "a thousand files", func() bool { return len(c.files("/thousand")) == 1000 })
	c.await(t, "/thousand", len(f.sent))
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", f.Process.Process.Pid))
	must(t, err)
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	if peak, err := strconv.Atoi(strings.Fields(rest)[0]); err != nil || peak > 96<<10 {
		t.Errorf("peak memory is %d kB", peak)
	} else {
		t.Logf("peak memory is %d kB", peak)
	}
	f.finish(c, "/thousand")
}

// TestLongSilence outlasts a lease, a connection to the namenode and several
// tickets, on a cluster that encrypts its data in the older way.
func TestLongSilence(t *testing.T) {
	t.Parallel()
	c, err := newSecure(nil, "dfs.encrypt.data.transfer=true", "dfs.namenode.lease-hard-limit-sec=61")
	must(t, err)
	kadmin := exec.Command("/usr/sbin/kadmin.local", "modprinc", "-maxlife", "20s", "flume")
	kadmin.Env = []string{"KRB5_CONFIG=" + c.dir + "/kdc/krb5.conf", "KRB5_KDC_PROFILE=" + c.dir + "/kdc/krb5.conf"}
	must(t, kadmin.Run())
	tickets := func() int { return strings.Count(c.node("kdc").log.String(), "flume@FLUMEC.TEST for hdfs/localhost") }

	f := c.login(t, "/quiet", []string{"hadoop.security.key.provider.path="})
	f.deliver(c, "/quiet", 25_000, "a")
	before := tickets()
	time.Sleep(80 * time.Second)
	c.node("namenode 1").kill()
	must(t, c.start("namenode 1"))
	c.run(t, "hdfs.tools.DFSAdmin", "-safemode", "wait")
	f.deliver(c, "/quiet", 10, "a", "b")
	f.finish(c, "/quiet")
	if files := c.files("/quiet"); len(files) != 2 || tickets() == before {
		t.Errorf("with %d new tickets, the files are %v", tickets()-before, files)
	}
}
