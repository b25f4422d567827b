//go:build integration && unix

// Package sql_test runs the SQL source against real MariaDB and PostgreSQL servers.
package sql_test

import (
	dbsql "database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source/sql"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
	"github.com/flumec/flumec/runtime/source/sql/mysql"
	"github.com/flumec/flumec/runtime/source/sql/postgresql"
)

type server struct {
	name, ready, url string
	sleep            string // the SQL function
	driver           sql.Driver
	stop             syscall.Signal

	dir     string
	port    int
	process *harness.Process
	db      *dbsql.DB
}

func TestSource(t *testing.T) {
	shanghai, err := time.LoadLocation("Asia/Shanghai")
	must(t, err)
	time.Local = shanghai // as when the files in testdata were recorded
	for _, s := range []*server{
		{name: "mariadb", sleep: "SLEEP", ready: "ready for connections", url: "jdbc:mysql://127.0.0.1:%d/shop", driver: mysql.New(mysql.Config{}), stop: syscall.SIGTERM},
		{name: "postgresql", sleep: "pg_sleep", ready: "ready to accept connections", url: "jdbc:postgresql://127.0.0.1:%d/postgres", driver: postgresql.New(postgresql.Config{}), stop: syscall.SIGINT},
	} {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			s.dir, s.port = t.TempDir(), harness.FreePort(t)
			must(t, os.Chmod(filepath.Dir(s.dir), 0o755)) // PostgreSQL may run as another user.
			s.url = fmt.Sprintf(s.url, s.port)
			s.start(t)
			u, err := jdbc.Parse(s.url + "?user=flumec&password=throwaway")
			must(t, err)
			connector, err := s.driver.Connector(u)
			must(t, err)
			s.db = dbsql.OpenDB(connector)
			t.Cleanup(func() { must(t, s.db.Close()) })

			t.Run("types", s.types)
			t.Run("indexes", s.indexes)
			t.Run("late ties", s.lateTies)
			t.Run("typed indexes", s.typedIndexes)
			t.Run("changed rows", s.changedRows)
			t.Run("older status files", s.olderStatusFiles)
			t.Run("stop in an outage", s.stopInAnOutage)
			t.Run("refusals", s.refusals)
			t.Run("full channel", s.fullChannel)
			t.Run("kill", s.kill)
			t.Run("exactly once", s.exactlyOnce)
			t.Run("outage", s.outage)
			if s.name == "mariadb" { // For PostgreSQL, the driver reads sslmode itself.
				t.Run("TLS", s.tls)
			}
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *server) start(t *testing.T, flags ...string) {
	p := harness.Start(t, harness.Script(s.name), harness.Options{Args: append([]string{s.dir, strconv.Itoa(s.port)}, flags...)})
	t.Cleanup(func() { p.Signal(s.stop); p.Wait() })
	p.WaitLog(s.ready)
	s.process = p
}

func (s *server) exec(t *testing.T, statements string) {
	t.Helper()
	for statement := range strings.SplitSeq(strings.TrimSuffix(statements, ";\n"), ";\n") {
		_, err := s.db.ExecContext(t.Context(), statement)
		must(t, err)
	}
}

// numbers makes a table of rows n = 1, 2, 3 and so on. Ids have gaps, and seven rows share each value of tie.
func (s *server) numbers(t *testing.T, table string, rows int) {
	values := make([]string, rows)
	for i := range values {
		values[i] = fmt.Sprintf("(%d, %d, %d)", i+1, 3*i+10, i/7+1)
	}
	s.exec(t, fmt.Sprintf("CREATE TABLE %s (n INT, id BIGINT PRIMARY KEY, tie INT);\nINSERT INTO %[1]s VALUES %s", table, strings.Join(values, ",")))
}

func (s *server) config(t *testing.T, query string) sql.Config {
	return sql.Config{
		URL: s.url, Driver: s.driver, User: "flumec", Password: "throwaway", Query: query, Columns: "*", StartFrom: "0",
		StatusDir: t.TempDir(), StatusName: "status", Delay: 10 * time.Millisecond, MaxRows: 5, BatchSize: 3, Delimiter: ",",
	}
}

func lastIndex(t *testing.T, dir string) string {
	var status struct{ LastIndex string }
	data, err := os.ReadFile(filepath.Join(dir, "status"))
	must(t, err)
	must(t, json.Unmarshal(data, &status))
	return status.LastIndex
}

// drain runs a source until its status file has an index, and returns all that it sent.
func drain(t *testing.T, c sql.Config, index string) []string {
	t.Helper()
	f := (&agenttest.Flow{Source: sql.New(c)}).Start(t)
	agenttest.Eventually(t, "the index "+index, func() bool { return lastIndex(t, c.StatusDir) == index || strings.Contains(f.Log(), "ERROR") })
	f.Stop()
	if log := f.Log(); strings.Contains(log, "ERROR") {
		t.Fatal(log)
	}
	return agenttest.Bodies(f.Events())
}

// firstCells returns the numbers that begin the lines.
func firstCells(lines []string) (numbers []int) {
	for _, line := range lines {
		cell, _, _ := strings.Cut(line, ",")
		n, _ := strconv.Atoi(strings.Trim(cell, `"`))
		numbers = append(numbers, n)
	}
	return numbers
}

func upTo(n int) (numbers []int) {
	for i := range n {
		numbers = append(numbers, i+1)
	}
	return numbers
}

// types compares with what keedio's SQLSource 1.5 sent for the same table.
func (s *server) types(t *testing.T) {
	schema, err := os.ReadFile("testdata/" + s.name + ".sql")
	must(t, err)
	s.exec(t, string(schema))
	table, bare := s.config(t, ""), s.config(t, "SELECT id, e, f FROM types WHERE id > $@$")
	table.Table, table.Quote, bare.Delimiter = "types", true, "|x"
	for file, c := range map[string]sql.Config{s.name: table, "bare": bare} {
		want, err := os.ReadFile("testdata/" + file + ".csv")
		must(t, err)
		if got := strings.Join(drain(t, c, "3"), "\n") + "\n"; got != string(want) {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func (s *server) indexes(t *testing.T) {
	s.numbers(t, "few", 20)
	s.exec(t, `CREATE TABLE words (n INT, word VARCHAR(40), at TIMESTAMP(3));
INSERT INTO words VALUES (1, 'a''); DROP TABLE words; -- ', '2024-01-02 03:04:05'), (2, 'b\\', '2024-01-02 03:04:05.25'), (3, 'c', '2024-01-03 00:00:00')`)
	for _, c := range []struct {
		query, from, last string
		rows, page        int
	}{
		{"SELECT * FROM few WHERE id > $@$", "0", "67", 20, 5},
		{"SELECT * FROM few WHERE tie > $@$ ORDER BY tie", "0", "3", 20, 5},
		{"SELECT * FROM few WHERE tie > $@$ ORDER BY tie LIMIT 9", "0", "3", 20, 0},
		{"SELECT * FROM few WHERE tie > $@$ ORDER BY tie LIMIT 7", "0", "3", 20, 0},
		{"SELECT * FROM few WHERE id > $@$ ORDER BY id DESC", "0", "67", 20, 0},
		{"SELECT n FROM few ORDER BY n LIMIT 6 OFFSET $@$", "0", "20", 20, 0},
		{"SELECT * FROM words WHERE word > '$@$'", "A", "c", 3, 2},
		{"SELECT * FROM words WHERE at > '$@$'", "2020-01-01", "2024-01-03 00:00:00.0", 3, 2},
	} {
		config := s.config(t, c.query)
		config.StartFrom, config.MaxRows = c.from, c.page
		if got := firstCells(drain(t, config, c.last)); !slices.Equal(slices.Sorted(slices.Values(got)), upTo(c.rows)) {
			t.Errorf("%s: got the rows %v", c.query, got)
		}
	}

	table := s.config(t, "")
	table.Table = "few"
	drain(t, table, "20")
	s.exec(t, "INSERT INTO few VALUES (21, 100, 9)")
	if got := drain(t, table, "21"); !slices.Equal(got, []string{"21,100,9"}) {
		t.Errorf("after a restart: got %q", got)
	}
}

func (s *server) refusals(t *testing.T) {
	s.numbers(t, "refused", 20)
	all := "SELECT * FROM refused WHERE id > $@$"
	wrong, secure := s.config(t, all), s.config(t, all)
	wrong.Password = "hunter2"
	secure.URL += "?sslmode=require"
	for want, c := range map[string]sql.Config{
		"not in rising order":    s.config(t, all+" ORDER BY id DESC"),
		"which the result lacks": s.config(t, "SELECT n FROM refused WHERE id > $@$"),
		"password":               wrong,
		"TLS":                    secure,
	} {
		f := (&agenttest.Flow{Source: sql.New(c)}).Start(t)
		f.WaitLog(want)
		if f.Stop(); f.Count() > 0 || lastIndex(t, c.StatusDir) != "0" || strings.Contains(f.Log(), c.Password) {
			t.Errorf("%s: %d events, and the log:\n%s", want, f.Count(), f.Log())
		}
	}
}

func (s *server) fullChannel(t *testing.T) {
	s.numbers(t, "waiting", 100)
	c := s.config(t, "SELECT * FROM waiting WHERE tie > $@$")
	small := func() *agenttest.Flow {
		f := &agenttest.Flow{Source: sql.New(c), Channel: memory.New(memory.Config{Capacity: 12, TransactionCapacity: 3})}
		f.SetDown(true)
		f.Start(t)
		agenttest.Eventually(t, "a full channel", func() bool { return f.Metric("c1", "ChannelSize") > 9 })
		return f
	}
	if small().Abort(); lastIndex(t, c.StatusDir) != "0" {
		t.Fatalf("the index is %s, though nothing was delivered", lastIndex(t, c.StatusDir))
	}
	f := small()
	f.SetDown(false)
	if got := firstCells(agenttest.Bodies(f.Take(100))); !slices.Equal(slices.Sorted(slices.Values(got)), upTo(100)) {
		t.Errorf("got the rows %v", got)
	}
}

// kill kills a compiled agent, with a memory channel, each time that it has saved some progress.
func (s *server) kill(t *testing.T) {
	const rows = 6000
	s.numbers(t, "many", rows)
	s.exec(t, "CREATE INDEX by_tie ON many (tie)")
	agent := harness.Build(t, `
a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = org.keedio.flume.source.SQLSource
a1.sources.r1.hibernate.connection.url = `+s.url+`
a1.sources.r1.hibernate.connection.user = flumec
a1.sources.r1.hibernate.connection.password = ${env:PASSWORD}
a1.sources.r1.custom.query = SELECT many.* FROM (SELECT `+s.sleep+`(0.01) AS slept) pause, many WHERE tie > $@$
a1.sources.r1.status.file.path = state
a1.sources.r1.status.file.name = status
a1.sources.r1.max.rows = 50
a1.sources.r1.batch.size = 10
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = out
a1.sinks.k1.channel = c1
`)
	dir, kills := t.TempDir(), 0
	for index, last := "0", strconv.Itoa((rows-1)/7+1); index != last; kills++ {
		p := harness.StartAgent(t, agent, harness.Options{Dir: dir, Env: []string{"PASSWORD=throwaway"}})
		agenttest.Eventually(t, "progress", func() bool { return lastIndex(t, dir+"/state") != index })
		p.Kill()
		index = lastIndex(t, dir+"/state")
	}
	got := firstCells(harness.ReadLines(t, dir+"/out"))
	if distinct := slices.Compact(slices.Sorted(slices.Values(got))); !slices.Equal(distinct, upTo(rows)) || kills < 2 {
		t.Errorf("after %d kills, %d of %d rows arrived", kills, len(distinct), rows)
	}
	t.Logf("%d kills, %d rows repeated", kills, len(got)-rows)
}

func (s *server) outage(t *testing.T) {
	s.numbers(t, "steady", 2)
	config := s.config(t, "SELECT * FROM steady WHERE id > $@$")
	check := func() error {
		return sql.New(config).Check(t.Context(), component.NewEnv(component.Source, "r1", slog.Default(), nil))
	}
	must(t, check())
	f := (&agenttest.Flow{Source: sql.New(config)}).Start(t)
	f.Take(2)
	s.db.SetMaxIdleConns(0)
	s.process.Signal(s.stop)
	s.process.Wait()
	f.WaitLog("failing")
	if check() == nil {
		t.Error("the check passes with no server")
	}
	s.start(t)
	s.exec(t, "INSERT INTO steady VALUES (3, 99, 9)")
	if e := f.Take(1)[0]; string(e.Body) != "3,99,9" || len(e.Value("timestamp")) != 13 {
		t.Errorf("got %s", e)
	}
}

func (s *server) tls(t *testing.T) {
	set := certs.New(t)
	s.start(t, "--ssl-cert="+set.Server.CertPEM, "--ssl-key="+set.Server.KeyPEM, "--require-secure-transport")
	for parameters, want := range map[string]string{
		"": "",
		"?sslMode=VERIFY_IDENTITY&serverSslCert=" + set.Trust.PEM: "",
		"?sslMode=VERIFY_IDENTITY":                                "unknown authority",
		"?useSSL=false":                                           "ERROR",
	} {
		c := s.config(t, "SELECT * FROM steady WHERE id > $@$")
		if c.URL += parameters; want == "" {
			drain(t, c, "99")
		} else {
			(&agenttest.Flow{Source: sql.New(c)}).Start(t).WaitLog(want)
		}
	}
}
