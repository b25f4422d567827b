//go:build integration && unix

package sql_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source/sql"
)

// expect takes the rows with the given numbers, in any order.
func expect(t *testing.T, f *agenttest.Flow, want ...int) {
	t.Helper()
	got := firstCells(agenttest.Bodies(f.Take(len(want))))
	if !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		t.Fatalf("got the rows %v, want %v", got, want)
	}
}

// expectNoMore stops the flow, which must have sent nothing else.
func expectNoMore(t *testing.T, f *agenttest.Flow) {
	t.Helper()
	f.Stop()
	if f.Count() > 0 {
		t.Fatalf("these rows are repeated: %q", agenttest.Bodies(f.Events()))
	}
}

func (s *server) lateTies(t *testing.T) {
	for i, tail := range []string{"", " ORDER BY at LIMIT 30", " ORDER BY at DESC"} {
		table := fmt.Sprint("late", i)
		s.exec(t, "CREATE TABLE "+table+" (n INT, at TIMESTAMP)")
		c := s.config(t, "SELECT * FROM "+table+" WHERE at > $@$"+tail)
		c.StartFrom = "2020-01-01"
		if tail != "" {
			c.MaxRows = 0
		}
		f := (&agenttest.Flow{Source: sql.New(c)}).Start(t)
		for n := range 24 {
			// Numbers fall, and come in pairs of rows that are equal in every cell.
			number := 100 - n/2
			s.exec(t, fmt.Sprintf("INSERT INTO %s VALUES (%d, '2024-01-02 03:04:0%d')", table, number, n/11))
			expect(t, f, number)
			if n%7 == 6 {
				expectNoMore(t, f)
				f = (&agenttest.Flow{Source: sql.New(c)}).Start(t)
			}
		}
		expectNoMore(t, f)
	}
}

func (s *server) typedIndexes(t *testing.T) {
	bytesType, bytesValue := "VARBINARY(4)", "x'%s'"
	if s.name == "postgresql" {
		bytesType, bytesValue = "BYTEA", `'\x%s'`
	}
	for i, c := range []struct {
		columnType, literal string
		values              []string
	}{
		{"VARCHAR(20)", "'%s'", []string{"007", "12e45", "12e4f", "13", "2", "2024-01-02", "2bc01"}},
		{"VARCHAR(20)", "'%s'", []string{"A", "A", "a", "a", "a ", "b"}}, // MariaDB takes five of these for equal.
		{"DECIMAL(30,2)", "%s", []string{"1.5", "1.50", "9007199254740993", "9007199254740993.01"}},
		{bytesType, bytesValue, []string{"0010", "0900", "0900", "1e10", "ff"}},
	} {
		table := fmt.Sprint("typed", i)
		s.exec(t, fmt.Sprintf("CREATE TABLE %s (n INT, code %s)", table, c.columnType))
		config := s.config(t, "")
		config.Table = table
		config.IndexColumn = "code"
		f := (&agenttest.Flow{Source: sql.New(config)}).Start(t)
		for n, value := range c.values {
			s.exec(t, fmt.Sprintf("INSERT INTO %s VALUES (%d, "+c.literal+")", table, n, value))
			expect(t, f, n)
			if n == 1 {
				expectNoMore(t, f)
				f = (&agenttest.Flow{Source: sql.New(config)}).Start(t)
			}
		}
		expectNoMore(t, f)
	}
}

func (s *server) changedRows(t *testing.T) {
	random := "RAND()"
	if s.name == "postgresql" {
		random = "RANDOM()"
	}
	const early, late = "'2024-01-02 03:04:05'", "'2024-01-02 03:04:06'"
	s.exec(t, "CREATE TABLE edited (n INT, id INT, at TIMESTAMP NULL);\nINSERT INTO edited VALUES (1, 1, "+early+")")
	start := func(query, from string) *agenttest.Flow {
		c := s.config(t, query)
		c.StartFrom = from
		f := (&agenttest.Flow{Source: sql.New(c)}).Start(t)
		expect(t, f, 1)
		return f
	}
	byKey := start("SELECT * FROM edited WHERE id > $@$", "0")
	byTime := start("SELECT * FROM edited WHERE at > $@$", "2020-01-01")
	volatile := start("SELECT n, at, "+random+" FROM edited WHERE at > $@$", "2020-01-01")

	// Only under a time may a row that looks different be another.
	s.exec(t, "UPDATE edited SET n = 2;\nINSERT INTO edited VALUES (3, 2, "+late+")")
	expect(t, byKey, 3)
	expect(t, byTime, 2, 3)
	expect(t, volatile, 3)
	for _, f := range []*agenttest.Flow{byKey, byTime, volatile} {
		expectNoMore(t, f)
	}
}

// olderStatusFiles opens a file with no SentRows, and one whose index Flume has moved.
func (s *server) olderStatusFiles(t *testing.T) {
	s.numbers(t, "older", 21)
	c := s.config(t, "SELECT * FROM older WHERE tie > $@$")
	drain(t, c, "3")
	for _, keepsSentRows := range []bool{true, false} {
		path := filepath.Join(c.StatusDir, "status")
		data, err := os.ReadFile(path)
		must(t, err)
		var status map[string]string // The plug-in reads a map of strings too.
		must(t, json.Unmarshal(data, &status))
		status["LastIndex"] = "2"
		if !keepsSentRows {
			delete(status, "SentRows")
		}
		data, err = json.Marshal(status)
		must(t, err)
		must(t, os.WriteFile(path, data, 0o600))

		f := (&agenttest.Flow{Source: sql.New(c)}).Start(t)
		expect(t, f, upTo(21)[14:]...)
		expectNoMore(t, f)
	}
}

// stopInAnOutage stops twice, among ties, while the sink is down.
func (s *server) stopInAnOutage(t *testing.T) {
	for i, order := range []string{"tie", "tie DESC"} {
		table := fmt.Sprint("stopped", i)
		s.numbers(t, table, 10)
		c := s.config(t, "SELECT * FROM "+table+" WHERE tie > $@$ ORDER BY "+order)
		if strings.HasSuffix(order, "DESC") {
			c.MaxRows = 0
		}
		home := t.TempDir()
		flow := func(c sql.Config, capacity int) *agenttest.Flow {
			f := &agenttest.Flow{Source: sql.New(c), Channel: memory.New(memory.Config{Capacity: capacity, TransactionCapacity: 3})}
			f.Options.Properties = component.Properties{"user.home": home}
			return f
		}
		first := flow(c, 12).Start(t)
		expect(t, first, upTo(10)...)
		expectNoMore(t, first)
		delivered, err := os.ReadFile(filepath.Join(c.StatusDir, "status"))
		must(t, err)

		var values []string
		for n := 11; n <= 60; n++ {
			values = append(values, fmt.Sprintf("(%d, %d, %d)", n, 1000+n, 2+n/25))
		}
		s.exec(t, "INSERT INTO "+table+" VALUES "+strings.Join(values, ","))
		for _, capacity := range []int{9, 24} {
			f := flow(c, capacity)
			f.SetDown(true)
			f.Start(t)
			agenttest.Eventually(t, "a full channel", func() bool { return f.Metric("c1", "ChannelSize") > int64(capacity-3) })
			f.Abort()
			status, err := os.ReadFile(filepath.Join(c.StatusDir, "status"))
			must(t, err)
			if string(status) != string(delivered) {
				t.Fatalf("with nothing delivered, the status file went from %s to %s", delivered, status)
			}
		}

		// The status file alone leads to every undelivered row, if the saved events are lost.
		spare := c
		spare.StatusDir = t.TempDir()
		must(t, os.WriteFile(filepath.Join(spare.StatusDir, "status"), delivered, 0o600))
		for _, f := range []*agenttest.Flow{{Source: sql.New(spare)}, flow(c, 12)} {
			expect(t, f.Start(t), upTo(60)[10:]...)
			expectNoMore(t, f)
		}
		if got := lastIndex(t, c.StatusDir); got != strconv.Itoa(2+60/25) {
			t.Errorf("in the end, the index is %s", got)
		}
	}
}
