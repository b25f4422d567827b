//go:build integration && slow && linux

package hdfs

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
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

func TestWarehouseExample(t *testing.T) {
	c, port := ha(t), freePorts()
	broker, err := launch(exec.Command(harness.Script("kafka"), t.TempDir(), strconv.Itoa(port), strconv.Itoa(port+1)), "Kafka Server started")
	must(t, err)
	defer broker.kill()
	example := func(name string) *flow {
		config := readText(filepath.Join(harness.Root(), "examples", "warehouse", name))
		return newFlow(t, config, c.conf(t), "", fmt.Sprint("KAFKA=127.0.0.1:", port), "HADOOP_USER_NAME=loader")
	}
	c.fs(t, "-mkdir", "-p", "/user/loader")
	c.fs(t, "-chown", "loader", "/user/loader")
	collector, loader := example("collector.properties"), example("loader.properties")
	collector.send(5000, "k")
	must(t, os.MkdirAll(collector.options.Dir+"/logs", 0o777))
	must(t, os.Rename(collector.options.Dir+"/in.log", collector.options.Dir+"/logs/app.log"))
	eventually(t, "a file", func() bool { return len(c.files("/user/loader/warehouse")) > 0 })
	// A file in use is not known to be gzip, so each stop makes more of it readable.
	eventually(t, "every line", func() bool {
		loader.stop()
		lines, _ := c.text("/user/loader/warehouse")
		if len(lines) < len(collector.sent) {
			loader.start()
			time.Sleep(5 * time.Second)
		}
		return len(lines) >= len(collector.sent)
	})
	c.holds(t, "/user/loader/warehouse", collector.sent, false)
	info, err := os.Stat(loader.binary)
	must(t, err)
	if t.Logf("the loader has %d bytes", info.Size()); info.Size() > 16_000_000 {
		t.Error("the loader is larger than 16 MB")
	}
}

// TestHadoop26 has a Kerberos client fall back to a cluster with no security, and no truncate.
func TestHadoop26(t *testing.T) {
	t.Parallel()
	c, err := newCluster("old", []string{"namenode 1", "datanode 1"})
	must(t, err)
	c.fs(t, "-chmod", "777", "/")
	f := secure(t).login(t, fmt.Sprintf("hdfs://127.0.0.1:%d/old", c.port+1), []string{"ipc.client.fallback-to-simple-auth-allowed=true"}, "-DcallTimeout=5000")
	f.deliver(c, "/old", 25_000, "k")

	datanode := c.node("datanode 1").Process
	must(t, datanode.Signal(syscall.SIGSTOP))
	f.send(100, "k")
	f.WaitLog("i/o timeout")
	must(t, datanode.Signal(syscall.SIGCONT))
	f.WaitLog("finished a file that was left in use")
	f.deliver(c, "/old", 100, "k")
	f.stop()

	if names := strings.Join(c.files("/old"), " "); strings.Contains(names, "/_") || strings.Contains(names, "/.") {
		t.Errorf("some files are not finished: %s", names)
	}
	got, err := c.text("/old")
	must(t, err)
	slices.Sort(got)
	if !slices.Equal(got, slices.Sorted(slices.Values(f.sent))) {
		t.Errorf("there are %d lines, which are not the %d that were sent", len(got), len(f.sent))
	}
}
