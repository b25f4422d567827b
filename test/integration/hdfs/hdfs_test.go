//go:build integration && unix

package hdfs

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

func TestWaysToNameAFolder(t *testing.T) {
	c, local := ha(t), t.TempDir()
	c.fs(t, "-mkdir", "-p", "/user/bob")
	c.fs(t, "-chown", "bob", "/user/bob")
	home := t.TempDir()
	must(t, os.Mkdir(home+"/etc", 0o777))
	must(t, os.Rename(c.conf(t), home+"/etc/hadoop"))
	view := c.conf(t, "fs.defaultFS=viewfs://all", "fs.viewfs.mounttable.all.link./logs=hdfs://ns/mounted",
		"fs.viewfs.mounttable.all.link./logs/here=file://"+local, "fs.viewfs.mounttable.all.linkFallback=hdfs://ns/fallback")
	for _, way := range []struct{ conf, path, dir, env string }{
		{"", fmt.Sprintf("hdfs://127.0.0.1:%d/host", c.port+1), "/host", "A="},
		{c.conf(t), "hdfs://ns:8020/service", "/service", "A="},
		{c.conf(t), "hdfs:///slashes", "/slashes", "A="},
		{"", "/bare", "/bare", "HADOOP_HOME=" + home},
		{c.conf(t), "relative", "/user/bob/relative", "HADOOP_USER_NAME=bob"},
		{view, "viewfs://all/logs/a", "/mounted/a", "A="},
		{view, "/other", "/fallback/other", "A="},
	} {
		f := newFlow(t, proxied, way.conf, way.path, way.env)
		f.check("ok      sink k1")
		f.deliver(c, way.dir, 3, "k")
		f.finish(c, way.dir)
	}
	newFlow(t, proxied, c.conf(t), "/user/bob/not/yet", "HADOOP_USER_NAME=eve").check("FAILED  sink k1: .*Permission denied")
	f := newFlow(t, proxied, view, "/logs/here")
	f.deliver(c, "file://"+local, 3, "k")

	f = newFlow(t, proxied, c.conf(t, "fs.permissions.umask-mode=027", "dfs.replication=2"), "/proxy", "HADOOP_USER_NAME=flume", "-Dproxy=alice")
	f.deliver(c, "/proxy", 3, "k")
	if got := c.fs(t, "-stat", "%u %a %r", "/user/bob/relative/k/*", "/proxy/k/*"); got != "bob 644 3\nalice 640 2\n" {
		t.Errorf("the files have the owners, modes and replication\n%s", got)
	}
}

func TestTwoAgentsNeverShareAName(t *testing.T) {
	c := ha(t)
	// Files end faster than the clock runs, and numbers are taken ahead of it.
	flows := []*flow{newFlow(t, proxied, c.conf(t), "/twins", "-DrollCount=2"), newFlow(t, proxied, c.conf(t), "/twins", "-DrollCount=2")}
	for _, f := range flows {
		f.Signal(syscall.SIGSTOP)
		f.send(120, "k")
	}
	for _, f := range flows {
		f.Signal(syscall.SIGCONT)
	}
	c.await(t, "/twins", 240)
	flows[0].stop()
	flows[1].stop()
	c.holds(t, "/twins", slices.Concat(flows[0].sent, flows[1].sent), false)
}

func TestKilledAgentFinishesItsOwnFiles(t *testing.T) {
	c := ha(t)
	// Hadoop's blocks cut through pieces, and lzop needs an ending.
	config := proxied + "a1.sinks.k1.hdfs.codeC = lzop\n"
	other := newFlow(t, config, c.conf(t), "/killed")
	other.send(5, "a")
	c.await(t, "/killed", 5)
	others := c.files("/killed")

	f := newFlow(t, config, c.conf(t), "/killed")
	writes := func() (marks int) {
		_ = filepath.WalkDir(f.options.Dir+"/.flumec", func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Base(path) == "in-use-files" {
				marks += strings.Count(readText(path), "\nmark ")
			}
			return nil
		})
		return marks
	}
	for round := range 4 {
		before := writes()
		f.send(20_000, "a", "b")
		agenttest.Eventually(t, "a write", func() bool { return writes() > before+round/2 })
		f.Kill()
		f.start()
	}
	f.send(2, "a", "b")
	c.await(t, "/killed", len(f.sent)+5)
	f.stop()
	if inUse := slices.DeleteFunc(c.files("/killed"), func(path string) bool { return !strings.Contains(path, "/_") }); !slices.Equal(inUse, others) {
		t.Errorf("%v are in use, and only %v should be", inUse, others)
	}
	other.deliverMore(c, "/killed", len(f.sent))
	other.stop()
	c.holds(t, "/killed", slices.Concat(f.sent, other.sent), true)
	for _, path := range c.files("/killed") {
		// The last block is compressed, or is stored as it was.
		end, ok := strings.CutSuffix(c.fs(t, "-tail", path), "\x00\x00\x00\x00")
		if !ok || !strings.HasSuffix(end, "\x11\x00\x00") && !strings.HasSuffix(end, "\n") {
			t.Errorf("%s lacks its ending: %q", path, end[max(len(end)-12, 0):])
		}
	}
}

// deliverMore is deliver into a folder that has lines from elsewhere too.
func (f *flow) deliverMore(c *cluster, dir string, others int) {
	f.send(1, "a")
	c.await(f.t, dir, others+len(f.sent))
}

func TestOneBucketInTrouble(t *testing.T) {
	c := ha(t)
	c.fs(t, "-mkdir", "-p", "/buckets/denied")
	c.fs(t, "-chmod", "777", "/buckets")
	f := newFlow(t, proxied, c.conf(t), "/buckets", "HADOOP_USER_NAME=bob")
	appendLines(t, f.options.Dir, "1 ../escape", "1 no:colon", "1 "+strings.Repeat("long", 100))
	f.send(3000, "denied")
	f.send(3000, "denied", "a", "b")
	c.await(t, "/buckets", 2000)
	f.WaitLog("Permission denied")
	c.fs(t, "-chmod", "777", "/buckets/denied")
	c.await(t, "/buckets", 6000)
	f.finish(c, "/buckets")
	if !strings.Contains(f.Log(), "aside") || len(c.files("/escape")) > 0 {
		t.Error("the events with bad names were not set aside")
	}
}

func TestCredentialStores(t *testing.T) {
	c, dir := ha(t), t.TempDir()
	for _, store := range []string{"jceks://file" + dir + "/local.jceks", "jceks://hdfs@ns/remote.jceks"} {
		alias := store[strings.LastIndex(store, "/")+1 : strings.LastIndex(store, ".")]
		c.run(t, "security.alias.CredentialShell", "create", alias, "-value", alias+"-välue", "-provider", store)
	}
	f := newFlow(t, standard+`
a1.configfilters = f1
a1.configfilters.f1.type = hadoop
a1.configfilters.f1.credential.provider.path = jceks://file`+dir+`/local.jceks,jceks://hdfs@ns/remote.jceks
a1.sinks.k1.hdfs.filePrefix = ${f1['local']}+${f1['remote']}
`, c.conf(t), "/filtered")
	f.deliver(c, "/filtered", 1, "k")
	if files := c.files("/filtered"); !strings.Contains(files[0], "local-v") || !strings.Contains(files[0], "lue+remote-v") {
		t.Errorf("the file is %s", files[0])
	}
}

// TestFaults leaves the cluster broken, so it runs after the others.
func TestFaults(t *testing.T) {
	t.Parallel()
	c := ha(t)
	f := newFlow(t, proxied, c.conf(t), "/faults", "-DrollCount=30000", "-DcallTimeout=5000")
	keys := []string{"a", "b"}
	f.deliver(c, "/faults", 100, keys...)

	t.Log("silence for longer than a datanode waits")
	time.Sleep(17 * time.Second)
	f.deliver(c, "/faults", 100, keys...)
	if files := c.files("/faults"); len(files) != 2 {
		t.Errorf("the quiet files did not stay open: %v", files)
	}

	t.Log("safe mode")
	c.run(t, "hdfs.tools.DFSAdmin", "-safemode", "enter")
	f.send(100, "a", "new")
	f.WaitLog("safe mode")
	c.run(t, "hdfs.tools.DFSAdmin", "-safemode", "leave")
	f.deliver(c, "/faults", 100, keys...)

	t.Log("a namenode dies, and for a while none is active")
	f.send(30_000, keys...)
	c.node("namenode 1").kill()
	f.send(40_000, keys...)
	time.Sleep(time.Second)
	c.run(t, "hdfs.tools.DFSHAAdmin", "-D", "ipc.client.connect.max.retries=0", "-transitionToActive", "--forceactive", "nn2")
	f.deliver(c, "/faults", 100, keys...)

	t.Log("one of three datanodes freezes, and then dies")
	must(t, c.node("datanode 2").Process.Signal(syscall.SIGSTOP))
	f.send(100, keys...)
	f.WaitLog("i/o timeout")
	c.node("datanode 2").kill()
	f.deliver(c, "/faults", 20_000, keys...)
	f.WaitLog("finished a file that was left in use")

	t.Log("an agent that has not met the dead datanode")
	fresh := newFlow(t, proxied, c.conf(t), "/fresh", "-DrollCount=10")
	fresh.deliver(c, "/fresh", 100, keys...)
	fresh.finish(c, "/fresh")
	if strings.Contains(fresh.Log(), "failing") {
		t.Error("a dead datanode failed a transaction of a new file")
	}

	t.Log("another dies in the middle of a write")
	f.send(30_000, keys...)
	c.node("datanode 3").kill()
	f.deliver(c, "/faults", 100, keys...)
	f.settled(c, "/faults", 3)
	f.finish(c, "/faults")
}

// settled waits until at most n files are in use.
func (f *flow) settled(c *cluster, dir string, n int) {
	eventually(f.t, "broken files to be finished", func() bool { return strings.Count(strings.Join(c.files(dir), " "), "/_") <= n })
}

func (c *cluster) login(t *testing.T, path string, conf []string, settings ...string) *flow {
	t.Helper()
	return newFlow(t, kerberized, c.conf(t, conf...), path, append(settings, "KRB5_CONFIG="+c.dir+"/kdc/krb5.conf", "-Dkeytab="+c.dir+"/kdc/flume.keytab")...)
}

func TestKerberos(t *testing.T) {
	t.Parallel()
	c := secure(t)
	for _, protection := range []string{"privacy", "integrity", "authentication"} {
		f := c.login(t, "/"+protection, []string{"hadoop.rpc.protection=" + protection, "dfs.data.transfer.protection=" + protection})
		f.deliver(c, "/"+protection, 25_000, "k")
		f.finish(c, "/"+protection)
	}

	// The namenode may have any principal, RC4 is used on request, and the home folder follows the rules.
	c.fs(t, "-mkdir", "-p", "/user/ingest")
	c.fs(t, "-chmod", "777", "/user/ingest")
	mapped := c.login(t, "logs", []string{
		"dfs.namenode.kerberos.principal=other/_HOST@FLUMEC.TEST", "dfs.encrypt.data.transfer.algorithm=rc4",
		"hadoop.security.auth_to_local=RULE:[1:$1@$0](flume@.*)s/.*/ingest/ DEFAULT",
	})
	mapped.deliver(c, "/user/ingest/logs", 100, "k")
	mapped.finish(c, "/user/ingest/logs")

	c.run(t, "crypto.key.KeyShell", "create", "key1")
	c.fs(t, "-mkdir", "/zone")
	c.fs(t, "-chmod", "777", "/zone")
	c.run(t, "CryptoAdmin", "-createZone", "-keyName", "key1", "-path", "/zone")
	f := c.login(t, "/zone/logs", nil, "-Dproxy=alice")
	f.deliver(c, "/zone/logs", 25_000, "k")
	f.Kill()
	f.start().deliver(c, "/zone/logs", 10, "k")
	f.stop()
	c.holds(t, "/zone/logs", f.sent, true)
	if raw := c.fs(t, "-head", "/.reserved/raw"+c.files("/zone/logs")[0]); strings.HasPrefix(raw, "\x1f\x8b\x08") {
		t.Error("the datanodes hold the file as it was written")
	}
	if got := c.fs(t, "-stat", "%u", "/privacy/k", "/zone/logs/k"); got != "flume\nalice\n" {
		t.Errorf("the owners are %q", got)
	}

	for want, f := range map[string]*flow{
		"not allowed to impersonate":           c.login(t, "/refused", nil, "-Dproxy=mallory"),
		"dfs.namenode.kerberos.principal":      c.login(t, "/refused", []string{"dfs.namenode.kerberos.principal.pattern=other/*@FLUMEC.TEST"}),
		"SIMPLE authentication is not enabled": newFlow(t, proxied, c.conf(t, "hadoop.security.authentication=simple"), "/refused"),
	} {
		f.send(1, "k")
		f.WaitLog(want)
		f.Kill()
	}

	p := harness.Start(t, build(t, kerberized), harness.Options{Args: []string{"-Dpath=hdfs://127.0.0.1:1/x", "-Dkeytab=missing.keytab", "-Duser.home=" + t.TempDir()},
		Env: []string{"KRB5_CONFIG=" + c.dir + "/kdc/krb5.conf"}})
	if p.Wait() != 1 || !strings.Contains(p.Log(), "missing.keytab") {
		t.Errorf("an agent without its keytab says:\n%s", p.Log())
	}
}
