//go:build integration && slow

package hive

import (
	"fmt"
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

// txnTimeout is how long the metastore keeps a transaction that sends no heartbeat.
const txnTimeout = 10 * time.Second

func TestHive(t *testing.T) {
	h := newHive(t, t.TempDir(), fmt.Sprint("hive.txn.timeout=", txnTimeout), `hive.metastore.partition.name.whitelist.pattern=[^!]*`)
	h.connect()
	t.Run("delimited", h.testDelimited)
	t.Run("json", h.testJSON)
	t.Run("bad events", h.testBadEvents)
	t.Run("partitions", h.testPartitions)
	t.Run("waiting partitions", h.testWaitingPartitions)
	t.Run("stripes", h.testStripes)
	t.Run("check", h.testCheck)
	t.Run("kill", h.testKill)
	t.Run("hdfs", h.testHDFS)
	t.Run("cost", h.testCost)
	t.Run("outage", h.testOutage)
}

// feed appends lines to the file that config tails.
func feed(t *testing.T, dir string, lines ...string) {
	t.Helper()
	f, err := os.OpenFile(filepath.Join(dir, "in"), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		_, err = f.WriteString(strings.Join(lines, "\n") + "\n")
	}
	if err != nil || f.Close() != nil {
		t.Fatal(err)
	}
}

func startAgent(t *testing.T, config string) *harness.Process {
	return harness.StartAgent(t, harness.Build(t, config), harness.Options{})
}

// setAside returns the reasons and bodies of what a stopped agent has set aside.
func setAside(t *testing.T, agent *harness.Process) string {
	t.Helper()
	if status := agent.Stop(); status != 0 {
		t.Errorf("the agent exited with %d", status)
	}
	var all []byte
	err := filepath.WalkDir(agent.Dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			var text []byte
			text, err = os.ReadFile(path)
			all = append(all, text...)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return string(all)
}

func mentions(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("nothing says %q in %.3000q", part, text)
		}
	}
}

func (h *hive) testBadEvents(t *testing.T) {
	dir := t.TempDir()
	h.create(t, "bad(id int, msg string)")
	feed(t, dir, `{"id":1,"msg":"a"}`, `{"id":2,`, `[3]`, `{"id":"four"}`, `{"id":5000000000}`, `{"id":6,"msg":{"x":1}}`)
	agent := startAgent(t, h.config(dir, "bad", "serializer = json"))
	h.expect(t, "select * from bad", "1|a", `6|{"x":1}`)

	h.sql(t, "alter table bad add columns (later date)")
	feed(t, dir, `{"id":7,"later":"2020-02-29"}`)
	h.expect(t, "select * from bad where id <> 6", "1|a|NULL", "7|NULL|2020-02-29")
	mentions(t, setAside(t, agent), "not valid JSON", "not a JSON object", "four", "cannot hold 5000000000")
}

func (h *hive) testPartitions(t *testing.T) {
	dir := t.TempDir()
	h.create(t, "parts(msg string) partitioned by (a string, b int, d string)")
	feed(t, dir, "x|01|0|plain", "x|1|599999|same", "x|1|600000|later", "p,q|2|0|comma", `../../é'); drop table parts; --%\|3|0|odd`, "||0|empty",
		"x|one|0|no number", "x|1|never|no time", strings.Repeat("/", 90)+"|1|0|long", "x!|1|0|forbidden", "\xff|1|0|no text", "x|1|0")
	agent := startAgent(t, h.config(dir, "parts", "hive.partition = %{a},%{b},%Y-%m-%d %H:%M", "timeZone = Asia/Tokyo", "round = true", "roundValue = 10",
		"serializer = DELIMITED", "serializer.delimiter = |", "serializer.fieldnames = ,,,msg")+headers)
	h.expect(t, "select * from parts", "plain|x|1|1970-01-01 09:00", "same|x|1|1970-01-01 09:00", "later|x|1|1970-01-01 09:10", "comma|p,q|2|1970-01-01 09:00",
		`odd|../../é'); drop table parts; --%\|3|1970-01-01 09:00`, "empty|__HIVE_DEFAULT_PARTITION__|NULL|1970-01-01 09:00")

	h.sql(t, "alter table parts drop partition (a='x') purge")
	feed(t, dir, "x|1|0|again")
	h.expect(t, "select msg from parts where a = 'x'", "again")
	mentions(t, setAside(t, agent), "is of type int", "timestamp header", "255 bytes", "whitelist", "UTF-8", "needs 4 fields")
}

// A partition that is missing, or whose folder cannot be written, holds up no other.
func (h *hive) testWaitingPartitions(t *testing.T) {
	dir, folder := t.TempDir(), filepath.Join(h.dir, "warehouse/waits/a=blocked")
	h.create(t, "waits(msg string) partitioned by (a string)")
	h.sql(t, "alter table waits add partition (a='ok') partition (a='blocked')")
	if err := os.Remove(folder); err != nil {
		t.Fatal(err)
	}
	harness.WriteFile(t, folder, "")
	feed(t, dir, "missing|1|0", "blocked|2|0", "ok|3|0")
	startAgent(t, h.config(dir, "waits", "hive.partition = %{a}", "autoCreatePartitions = false",
		"serializer = DELIMITED", "serializer.delimiter = |", "serializer.fieldnames = ,msg")+headers)
	h.expect(t, "select * from waits where a <> 'blocked'", "3|ok")

	if err := os.Remove(folder); err != nil {
		t.Fatal(err)
	}
	h.sql(t, "alter table waits add partition (a='missing')")
	h.expect(t, "select * from waits", "1|missing", "2|blocked", "3|ok")
}

func (h *hive) testStripes(t *testing.T) {
	const rows = 900
	dir := t.TempDir()
	h.create(t, "wide(id int, msg string)")
	var want []string
	for i := range rows {
		feed(t, dir, fmt.Sprintf("%d,%s", i, strings.Repeat(fmt.Sprintf("%05d", i), 10_000)))
		want = append(want, fmt.Sprintf("%d|50000|%05[1]d", i))
	}
	startAgent(t, h.config(dir, "wide", "serializer = DELIMITED", "serializer.fieldnames = id,msg"))
	h.expect(t, "select id, length(msg), substr(msg, -5) from wide", want...)
}

func (h *hive) testCheck(t *testing.T) {
	h.create(t, "fit(id int)")
	h.create(t, "parted(id int) partitioned by (a string)")
	h.create(t, "other(n int)")
	h.create(t, "unions(id uniontype<int,string>)")
	h.create(t, "inserts(id int)", "'transactional_properties'='insert_only'")
	h.sql(t, "create table plain(id int) stored as orc")
	binary := harness.Build(t, h.config(t.TempDir(), "${env:T}", "serializer = DELIMITED", "serializer.fieldnames = id"))
	for table, want := range map[string]string{
		"FIT": "ok      sink k", "absent": "has no table default.absent", "parted": "1 partition columns, and hive.partition gives 0",
		"other": "not one of its columns", "unions": "cannot write", "inserts": "insert-only", "plain": "'transactional'='true'",
	} {
		check := harness.Start(t, binary, harness.Options{Args: []string{"--check"}, Env: []string{"T=" + table}})
		check.Wait()
		mentions(t, check.Log(), want)
	}
}

// audit waits until a table has each id of a ledger, and returns how many more rows it has.
func (h *hive) audit(t *testing.T, table string, ids int) (repeated int) {
	t.Helper()
	h.await(t, "select id from "+table, func(rows []string) bool {
		var lost int
		lost, repeated = harness.Audit(rows, ids)
		return lost == 0
	})
	return repeated
}

func (h *hive) testKill(t *testing.T) {
	dir := t.TempDir()
	h.create(t, "killed(id int) clustered by (id) into 4 buckets")
	binary := harness.Build(t, h.config(dir, "killed", "batchSize = 20", "serializer = DELIMITED", "serializer.fieldnames = id"))
	ledger := harness.StartLedger(t, filepath.Join(dir, "in"), 1000)
	deltas := func() []string {
		found, _ := filepath.Glob(filepath.Join(h.dir, "warehouse/killed/delta_*")) // The pattern is valid.
		return found
	}
	// Each agent dies as soon as a new folder shows, which is nearly always before its commit.
	for round := range 8 {
		want, agent := len(deltas())+1+round%3, harness.StartAgent(t, binary, harness.Options{Dir: dir})
		for deadline := time.Now().Add(agenttest.Patience); len(deltas()) < want; {
			if time.Now().After(deadline) {
				t.Fatal("the agent writes nothing")
			}
		}
		agent.Kill()
	}
	read := slices.Compact(h.sql(t, "select regexp_extract(INPUT__FILE__NAME, 'delta_[0-9_]+', 0) from killed"))
	unfinished := slices.DeleteFunc(h.sql(t, "show transactions"), func(row string) bool { return !strings.Contains(row, "|OPEN|") && !strings.Contains(row, "|ABORTED|") })
	if len(read) == 0 || len(read) >= len(deltas()) || len(deltas())-len(read) > len(unfinished) {
		t.Errorf("Hive reads %d of %d folders, with %d transactions not committed", len(read), len(deltas()), len(unfinished))
	}

	harness.StartAgent(t, binary, harness.Options{Dir: dir})
	ids := ledger.Stop()
	t.Logf("%d ids, %d repeated, %d folders hidden", ids, h.audit(t, "killed", ids), len(unfinished))
	// The other way to plan splits trusts the sizes of files.
	h.sql(t, "set hive.exec.orc.split.strategy=BI")
	h.audit(t, "killed", ids)
	h.sql(t, "set hive.exec.orc.split.strategy=HYBRID")
}

func (h *hive) testOutage(t *testing.T) {
	dir := t.TempDir()
	h.create(t, "outage(id int)")
	ledger := harness.StartLedger(t, filepath.Join(dir, "in"), 200)
	agent := startAgent(t, h.config(dir, "outage", fmt.Sprintf("hive.metastore = thrift://127.0.0.1:%d,thrift://127.0.0.1:%d", harness.FreePort(t), h.port),
		"serializer = DELIMITED", "serializer.fieldnames = id"))
	h.await(t, "select id from outage", atLeast(1))
	h.metastore.Kill()
	agent.WaitLog("failing, will retry")
	h.start()
	agent.WaitLog("recovered")
	ids := ledger.Stop()
	t.Logf("%d ids, %d repeated", ids, h.audit(t, "outage", ids))
}

// While the datanode is frozen, a transaction outlasts the metastore's patience.
func (h *hive) testHDFS(t *testing.T) {
	const port = 19_200 // and the next 30, below those that the system hands out
	cluster, dir := t.TempDir(), t.TempDir()
	run(t, harness.Script("hdfs"), cluster, "format", fmt.Sprint(port), "plain")
	harness.Start(t, harness.Script("hdfs"), harness.Options{Args: []string{cluster, "namenode", "1"}}).WaitLog("RPC up")
	datanode := harness.Start(t, harness.Script("hdfs"), harness.Options{Args: []string{cluster, "datanode", "1"}})
	datanode.WaitLog("Successfully sent block report")
	h.create(t, fmt.Sprintf("remote(id int) partitioned by (a string) clustered by (id) into 2 buckets; location 'hdfs://127.0.0.1:%d/remote'", port+1))

	for i, beat := range []string{"2", "0"} {
		dir, query := filepath.Join(dir, beat), fmt.Sprintf("select id from remote where a = 'at:%d'", i)
		harness.WriteFile(t, filepath.Join(dir, "in"), "1\n2\n3\n")
		agent := startAgent(t, h.config(dir, "remote", fmt.Sprint("hive.partition = at:", i), "callTimeout = 60000", "heartBeatInterval = "+beat,
			"serializer = DELIMITED", "serializer.fieldnames = id"))
		h.expect(t, query, "1", "2", "3")
		datanode.Signal(syscall.SIGSTOP)
		feed(t, dir, "4")
		time.Sleep(txnTimeout + 6*time.Second)
		datanode.Signal(syscall.SIGCONT)
		// Without heartbeats the row is written twice, and the aborted copy must stay hidden.
		h.expect(t, query, "1", "2", "3", "4")
		if agent.Stop(); strings.Contains(agent.Log(), "refused commit_txn") != (beat == "0") {
			t.Errorf("with heartBeatInterval = %s the agent says:\n%s", beat, agent.Log())
		}
	}
}

func TestKerberos(t *testing.T) {
	home, dir := t.TempDir(), t.TempDir()
	kdc := filepath.Join(home, "kdc")
	harness.Start(t, harness.Script("kdc"), harness.Options{Args: []string{kdc, fmt.Sprint(harness.FreePort(t)), "hive/localhost", "flume"}}).WaitLog("commencing operation")
	t.Setenv("KRB5_CONFIG", filepath.Join(kdc, "krb5.conf"))
	t.Setenv("KRB5CCNAME", filepath.Join(kdc, "tickets"))
	run(t, "kinit", "-kt", filepath.Join(kdc, "flume.keytab"), "flume")
	h := newHive(t, home, "hive.metastore.sasl.enabled=true", "hive.metastore.kerberos.principal=hive/localhost@FLUMEC.TEST",
		"hive.metastore.kerberos.keytab.file="+filepath.Join(kdc, "hive.keytab"))
	harness.WriteFile(t, filepath.Join(home, "conf/core-site.xml"),
		"<configuration><property><name>hadoop.security.authentication</name><value>kerberos</value></property></configuration>")
	h.connect()
	h.create(t, "guarded(id int) partitioned by (a string)")

	feed(t, dir, "1", "2")
	binary := harness.Build(t, h.config(dir, "guarded", "hive.partition = x", "serializer = DELIMITED", "serializer.fieldnames = id"))
	unaware := harness.StartAgent(t, binary, harness.Options{})
	unaware.WaitLog("hive-site.xml")
	unaware.Kill()
	harness.StartAgent(t, binary, harness.Options{Env: []string{"HIVE_CONF_DIR=" + filepath.Join(home, "conf")}})
	h.expect(t, "select * from guarded", "1|x", "2|x")
}
