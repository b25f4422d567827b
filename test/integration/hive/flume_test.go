//go:build integration && slow

package hive

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

const (
	everyType = `(b boolean, t tinyint, s smallint, i int, l bigint, f float, d double, str string, v varchar(4), c char(3), m decimal(6,2), w decimal(38,10),
		dt date, ts timestamp, bin binary, arr array<int>, mp map<string,int>, st struct<x:int,y:array<string>>)`
	// Hive's hash of a binary takes in the unused part of its buffer, so it cannot be compared.
	hashed  = "b,t,s,i,l,f,d,str,v,c,m,w,dt,ts"
	queried = hashed + ",hex(bin),arr,mp,st,regexp_extract(INPUT__FILE__NAME, 'bucket_[0-9]+', 0)"
)

// closeEach has Flume close its files at each commit. On a local disk, Hive cannot read them before that.
const closeEach = "hive.txnsPerBatchAsk = 1"

// compare has an agent and Flume write the same lines, each to its own table. Hive must see the same rows in the same buckets.
func (h *hive) compare(t *testing.T, name, properties string, lines []string, keys ...string) {
	var rows [2][]string
	for i, table := range []string{name + "_ours", name + "_flume"} {
		dir := t.TempDir()
		h.create(t, table+strings.Join(strings.Fields(everyType), " ")+" clustered by ("+hashed+") into 7 buckets", properties)
		feed(t, dir, lines...)
		start := startAgent
		if i == 1 {
			start = h.startFlume
		}
		p := start(t, h.config(dir, table, append(keys, closeEach)...))
		rows[i] = h.await(t, "select "+queried+" from "+table, atLeast(len(lines)))
		p.Kill()
	}
	if len(rows[0]) != len(rows[1]) {
		t.Fatalf("%s: %d rows, and Flume has %d", name, len(rows[0]), len(rows[1]))
	}
	for i, wrong := 0, 0; i < len(rows[0]) && wrong < 8; i++ {
		if rows[0][i] != rows[1][i] {
			wrong++
			t.Errorf("%s:\n  ours %s\n Flume %s", name, rows[0][i], rows[1][i])
		}
	}
}

// mix returns n rows, in which each column takes its choices in turn and then at random.
func mix(n int, choices [][]string, join func(fields []string) string) (lines []string) {
	random := rand.New(rand.NewPCG(1, 2))
	for row := range n {
		var fields []string
		for _, c := range choices {
			if row < len(c) {
				fields = append(fields, c[row])
			} else {
				fields = append(fields, c[random.IntN(len(c))])
			}
		}
		lines = append(lines, join(fields))
	}
	return lines
}

func (h *hive) testDelimited(t *testing.T) {
	lines := mix(600, [][]string{
		{"true", "FALSE", "1", ""},
		{"1", "-128", "127", "128", "+5", "1.9", " 1"},
		{"-32768", "300", "x", `\N`, ".5"},
		{"2147483647", "-2147483648", "2147483648", "0", "1e3", "-"},
		{"9223372036854775807", "-9223372036854775808", "9223372036854775806", "7", "1.x"},
		{"1.5", "-0.0", "3.4e38", "1e50", "NaN", "2f", " 3 ", "inf"},
		{"0.1", "-1e-300", "-Infinity", "7d", "", "1_0"},
		{"plain", "", `\N`, "é", "日本語のテキスト", " spaced ", "NULL"},
		{"ab", "abcdef", "éééééé", "a ", ""},
		{"a", "abcd", "é ", ""},
		{"1.005", "-1.005", "9999.994", "9999.995", "100", "0.00", "1e2", "-.5", "1.2.3", "128", "-1.28", "0.004"},
		{"1234567890123456789012345678.0123456789", "-922337203.6854775809", "1e-10", "5e-11", "1e28", "-12345678901234567890"},
		{"2020-02-29", "1969-12-31", "2021-2-30", "2020-01-01 10:00:00", "1900-01-01", "9999-12-31", "yesterday"},
		{"2020-02-29 23:59:59", "2015-01-01 00:00:00.123456789", "2001-9-9 1:46:40.5", "1960-06-01 12:00:00.25", "2100-01-01 00:00:00.001", "2020-01-01T10:00", "1600000000", "1901-01-01 00:00:00"},
		{"aGk=", "not base64!", "", `\N`},
		{"1\x022\x02x", "", `\N`, "7"},
		{"a\x031\x02b\x032", "", `\N`, "lone"},
		{"1\x02p\x03q", "2", `\N`},
	}, func(fields []string) string { return "skipped||" + strings.Join(fields, "||") + "||extra" })
	keys := []string{"serializer = DELIMITED", `serializer.delimiter = "\\|\\|"`, "serializer.fieldnames = ," + hashed + ",bin,arr,mp,st"}
	h.compare(t, "murmur", "'bucketing_version'='2'", lines, keys...)
	h.compare(t, "old", "'bucketing_version'='1','orc.compress'='NONE'", lines, keys...)

	short := []string{"true\t1\t2\t3\t4\t5\t6\tseven", "false"}
	h.compare(t, "whole", "'bucketing_version'='2'", short, "serializer = DELIMITED", `serializer.delimiter = "\t"`, `serializer.serdeSeparator = '\t'`, "serializer.fieldnames = b,t")
}

func (h *hive) testJSON(t *testing.T) {
	names := strings.Split("B,t,_col2,i,l,f,d,str,v,c,m,w,dt,ts,bin,arr,mp,st,unknown", ",")
	lines := mix(300, [][]string{
		{"true", "false", `"TRUE"`, "null"},
		{"1", "-128", "null"},
		{"300", "-1.9"},
		{"2147483647", "1e3", "0"},
		{"-9223372036854775808", "null"},
		{"1.5", "3"},
		{"0.1", "-1e-300"},
		{`"plain"`, `"\u00e9\"\\"`, `""`, "12.50", "true", `"\\N"`},
		{`"abcdef"`, "null"},
		{`"a"`, `"abcd"`},
		{"1.25", `"-3.5"`},
		{"1234567890123456789012345678.0123456789", "null"},
		{`"2020-02-29"`, "null"},
		{`"2020-02-29 23:59:59.5"`, `"2020-01-01T10:00:01"`},
		{`"aGk="`, "null"},
		{"[1,null,3]", "[]", "null"},
		{`{"a":1}`, "{}", `{"b":null}`},
		{`{"y":["p","q"],"X":1,"z":[2]}`, "{}", "null"},
		{`{"i":[1,{"i":2}]}`, "1"},
	}, func(fields []string) string {
		for i := range fields {
			fields[i] = fmt.Sprintf("%q: %s", names[i], fields[i])
		}
		return "{" + strings.Join(fields, ", ") + "}"
	})
	h.compare(t, "json", "'bucketing_version'='2'", lines, "serializer = JSON")
}

// testCost logs the processor time of both, once they are warm.
func (h *hive) testCost(t *testing.T) {
	const events = 300_000
	random, lines := rand.New(rand.NewPCG(1, 2)), make([]string, events)
	for _, table := range []string{"cost_ours", "cost_flume"} {
		dir, start := t.TempDir(), startAgent
		if table == "cost_flume" {
			start = h.startFlume
		}
		h.create(t, table+"(id int, host string, status int, msg string) clustered by (id) into 2 buckets")
		feed(t, dir, "-1,first,0,")
		p := start(t, h.config(dir, table, "serializer = DELIMITED", "serializer.fieldnames = id,host,status,msg", closeEach))
		var before, after time.Duration
		for round := range 3 {
			for i := range lines {
				lines[i] = fmt.Sprintf("%d,web-%d,200,GET /items/%x?session=%x HTTP/1.1 Mozilla/5.0 (X11; Linux)", round*events+i, i%20, random.Uint32(), random.Uint64())
			}
			feed(t, dir, lines...)
			h.expect(t, fmt.Sprintf("select status from %s where id = %d", table, (round+1)*events-1), "200")
			before, after = after, harness.CPUTime(t, p)
		}
		t.Logf("%s: %v of CPU for %d events", table, after-before, events)
		p.Kill()
	}
}
