package dfs

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/internal/hadoop/dfs/dfstest"
	"github.com/flumec/flumec/runtime/internal/hadoop/hadoopconf"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// site takes settings as key=value.
func site(t *testing.T, settings ...string) *hadoopconf.Conf {
	text := "<configuration>"
	for _, s := range append([]string{"dfs.blocksize=1024", "dfs.heartbeat.interval=1ms"}, settings...) {
		key, value, _ := strings.Cut(s, "=")
		text += `<property name="` + key + `" value="` + value + `"/>`
	}
	path := filepath.Join(t.TempDir(), "site.xml")
	must(t, os.WriteFile(path, []byte(text+"</configuration>"), 0o666))
	conf, err := hadoopconf.LoadFile(path, nil)
	must(t, err)
	return conf
}

func connect(t *testing.T, authority string, settings ...string) *Client {
	c, err := New(site(t, settings...), authority, &User{name: "flume"}, "owner", time.Minute)
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

// begin makes a file, and flushes each of the parts.
func begin(t *testing.T, c *Client, name string, parts ...string) *Writer {
	t.Helper()
	w, err := c.Create(t.Context(), name)
	must(t, err)
	for _, part := range parts {
		must(t, w.Write(t.Context(), []byte(part)))
		must(t, w.Flush(t.Context()))
	}
	return w
}

func put(t *testing.T, c *Client, name string, parts ...string) {
	t.Helper()
	must(t, begin(t, c, name, parts...).Close(t.Context()))
}

func holds(t *testing.T, cluster *dfstest.Cluster, want map[string]string) {
	t.Helper()
	if got := cluster.Files(); !maps.Equal(got, want) {
		t.Errorf("the files are %.100q, want %.100q", got, want)
	}
}

func TestWritesAcrossChunksAndBlocks(t *testing.T) {
	cluster := dfstest.New(t, 3)
	c := connect(t, cluster.Namenode(nil))
	parts := []string{"a", strings.Repeat("b", 511), strings.Repeat("c", 700), "d", strings.Repeat("e", 3000)}
	put(t, c, "/f", parts...)
	must(t, c.Append(t.Context(), "/f", []byte("end")))
	want := strings.Join(parts, "") + "end"
	holds(t, cluster, map[string]string{"/f": want})

	cluster.Datanodes[0].Set(dfstest.Corrupting)
	got, err := c.ReadFile(t.Context(), "/f")
	if err != nil || string(got) != want {
		t.Errorf("with one damaged copy, it read %d bytes: %v", len(got), err)
	}
}

func TestEachCallSurvivesAPassingFault(t *testing.T) {
	for _, method := range []string{"create", "getServerDefaults", "addBlock", "complete", "rename2"} {
		for _, fault := range []string{dfstest.HangUp, dfstest.LoseAnswer, "RetriableException", "NotReplicatedYetException"} {
			t.Run(method+" "+fault, func(t *testing.T) {
				cluster := dfstest.New(t, 1)
				c := connect(t, cluster.Namenode(dfstest.Once(method, fault)))
				put(t, c, "/f.tmp", "event")
				must(t, c.Rename(t.Context(), "/f.tmp", "/f"))
				holds(t, cluster, map[string]string{"/f": "event"})
			})
		}
	}
}

func TestAFailoverKeepsTheFile(t *testing.T) {
	cluster := dfstest.New(t, 1)
	blocks := 0
	first := cluster.Namenode(func(method string) string {
		if method == "addBlock" {
			blocks++
		}
		if blocks > 1 {
			return "StandbyException"
		}
		return dfstest.Serve
	})
	c := connect(t, "ns", "dfs.ha.namenodes.ns=a,b", "dfs.namenode.rpc-address.ns.a="+first, "dfs.namenode.rpc-address.ns.b="+cluster.Namenode(nil))
	text := strings.Repeat("x", 3000)
	put(t, c, "/f", text)
	holds(t, cluster, map[string]string{"/f": text})
}

func TestWhatANamenodesFailureMeans(t *testing.T) {
	for fault, want := range map[string]error{
		dfstest.HangUp:               filesystem.ErrUncertain,
		"AccessControlException":     fs.ErrPermission,
		"FileAlreadyExistsException": fs.ErrExist,
		"InvalidPathException":       filesystem.ErrBadName,
	} {
		c := connect(t, dfstest.New(t, 1).Namenode(func(string) string { return fault }))
		if _, err := c.Create(t.Context(), "/f"); !errors.Is(err, want) {
			t.Errorf("%s: %v", fault, err)
		}
	}
}

func TestASilentNamenodeIsGivenUp(t *testing.T) {
	address := dfstest.New(t, 1).Namenode(func(string) string { return dfstest.Silence })
	c, err := New(site(t), address, &User{name: "flume"}, "owner", 50*time.Millisecond)
	must(t, err)
	defer c.Close()
	if _, err := c.Create(t.Context(), "/f"); err == nil {
		t.Error("a call with no answer succeeded")
	}
}

func TestANewBlockGoesRoundADeadDatanode(t *testing.T) {
	for dead := range 3 {
		cluster := dfstest.New(t, 3)
		cluster.Datanodes[dead].Set(dfstest.Dead)
		c := connect(t, cluster.Namenode(nil))
		put(t, c, "/a", "first")
		put(t, c, "/b", "second")
		holds(t, cluster, map[string]string{"/a": "first", "/b": "second"})
		if n := cluster.Calls("abandonBlock"); n != 1 {
			t.Errorf("datanode %d was tried %d times", dead, n)
		}
	}
}

func TestTheOnlyDatanodeIsTriedAgain(t *testing.T) {
	cluster := dfstest.New(t, 1)
	c := connect(t, cluster.Namenode(nil))
	cluster.Datanodes[0].Set(dfstest.Dead)
	if begin(t, c, "/a").Write(t.Context(), []byte("lost")) == nil {
		t.Fatal("a write to a dead datanode succeeded")
	}
	cluster.Datanodes[0].Set(dfstest.Healthy)
	put(t, c, "/b", "event")
}

func TestAFlushNeedsEveryDatanode(t *testing.T) {
	cluster := dfstest.New(t, 3)
	c := connect(t, cluster.Namenode(nil))
	w := begin(t, c, "/f", "safe")
	cluster.Datanodes[2].Set(dfstest.Dead)
	must(t, w.Write(t.Context(), []byte("unsafe")))
	if w.Flush(t.Context()) == nil || w.Close(t.Context()) == nil {
		t.Fatal("bytes that a datanode lacks count as flushed")
	}

	claim := filesystem.Claim{Name: "/f", Owner: "owner", ID: w.ID() + 1}
	if _, err := c.Recover(t.Context(), claim); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("another file of the same name is recovered: %v", err)
	}
	claim.ID = w.ID()
	_, err := c.Recover(t.Context(), claim)
	must(t, err)
	must(t, c.Truncate(t.Context(), "/f", int64(len("safe"))))
	holds(t, cluster, map[string]string{"/f": "safe"})
}

func TestServerDefaultsAreAskedForAgain(t *testing.T) {
	cluster := dfstest.New(t, 2)
	c := connect(t, cluster.Namenode(nil))
	asked := func(when string, want int) {
		t.Helper()
		put(t, c, "/"+when, "event")
		if got := cluster.Calls("getServerDefaults"); got != want {
			t.Errorf("%s: asked %d times, want %d", when, got, want)
		}
	}
	asked("at first", 1)
	asked("while they are fresh", 1)
	c.defaults.Store(&serverDefaults{expiry: time.Now().Add(-time.Second)})
	asked("when they are old", 2)
	cluster.Datanodes[0].Set(dfstest.Dead)
	asked("when a datanode refuses", 3)
}

func TestCopyStart(t *testing.T) {
	cluster := dfstest.New(t, 1)
	c := connect(t, cluster.Namenode(nil), "dfs.blocksize=1536k")
	text := strings.Repeat("0123456", 400_000)
	put(t, c, "/f", text)
	begin(t, c, "/copy", "left by a crash").Abort()
	const size = 2_700_001
	must(t, c.CopyStart(t.Context(), "/f", "/copy", size, "end"))
	holds(t, cluster, map[string]string{"/f": text, "/copy": text[:size] + "end"})
}

func TestADamagedAcknowledgementIsNoSuccess(t *testing.T) {
	cluster := dfstest.New(t, 1)
	w := begin(t, connect(t, cluster.Namenode(nil)), "/f", "safe")
	cluster.Datanodes[0].Set(dfstest.Garbling)
	must(t, w.Write(t.Context(), []byte("unsafe")))
	if err := w.Flush(t.Context()); !errors.Is(err, protobuf.ErrDamaged) {
		t.Errorf("the flush gives %v", err)
	}
}

func TestAFileWhoseCreationGotADamagedAnswerIsRecovered(t *testing.T) {
	cluster := dfstest.New(t, 1)
	c := connect(t, cluster.Namenode(dfstest.Once("create", dfstest.Garble)))
	if _, err := c.Create(t.Context(), "/f"); !errors.Is(err, filesystem.ErrUncertain) {
		t.Fatalf("the error is %v", err)
	}
	holds(t, cluster, map[string]string{"/f*": ""})
	_, err := c.Recover(t.Context(), filesystem.Claim{Name: "/f", Owner: "owner"})
	must(t, err)
	holds(t, cluster, map[string]string{"/f": ""})

	put(t, c, "/full", "event")
	if _, err := c.Recover(t.Context(), filesystem.Claim{Name: "/full", Owner: "owner"}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file with bytes passes for one that was never written to: %v", err)
	}
}

func TestHeartbeatsAreNoPartOfTheFile(t *testing.T) {
	cluster := dfstest.New(t, 2)
	w := begin(t, connect(t, cluster.Namenode(nil)), "/f")
	for _, part := range []string{"first ", "second"} {
		must(t, w.Write(t.Context(), []byte(part)))
		w.keepAlive()
	}
	must(t, w.Close(t.Context()))
	holds(t, cluster, map[string]string{"/f": "first second"})
}

func TestADatanodeThatIsBackIsUsedAgain(t *testing.T) {
	cluster := dfstest.New(t, 2)
	c := connect(t, cluster.Namenode(nil))
	cluster.Datanodes[1].Set(dfstest.Dead)
	put(t, c, "/a", "event")
	cluster.Datanodes[1].Set(dfstest.Healthy)
	before := len(begin(t, c, "/b", "event").pipeline.nodes)
	c.readmit(t.Context())
	after := len(begin(t, c, "/c", "event").pipeline.nodes)
	if before != 1 || after != 2 {
		t.Errorf("blocks have %d datanodes, and then %d", before, after)
	}
}
