//go:build integration

package destinations

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

func TestTheRecipeForClickHouse(t *testing.T) {
	port := strconv.Itoa(harness.FreePort(t))
	harness.Start(t, harness.Script("clickhouse"), harness.Options{Args: []string{t.TempDir(), port}}).WaitLog("Ready for connections")
	query := func(sql string) string { return post(t, "http://flume:throwaway@127.0.0.1:"+port, sql) }
	recipe := strings.Replace(snippet(t, "ClickHouse", "properties"), "8123", port, 1)
	agent, send := startAgent(t, recipe, "CLICKHOUSE_PASSWORD=throwaway")

	// While the table is missing, nothing is lost or set aside.
	send(`{"headers":{"timestamp":"86400001","host":"first","other":"x"},"body":"héllo \"世界\"\n\\"}`,
		`{"headers":{"host":"second"},"body_base64":"/w=="}`)
	agent.WaitLog("answered 404")
	query(snippet(t, "ClickHouse", "sql"))

	var lines []string
	for i := range 3000 {
		lines = append(lines, fmt.Sprintf(`{"headers":{"timestamp":"1700000000000","host":"web"},"body":"%d"}`, i))
	}
	lines[1234] = `{"headers":{"timestamp":"yesterday"},"body":"does not fit"}`
	send(lines...)
	agenttest.Eventually(t, "the rows", func() bool { return query("SELECT count() >= 3001 FROM logs") == "1\n" })
	wantCounters(t, agent, "EventDrainSuccessCount=3001", "EventSetAsideCount=1")

	for sql, want := range map[string]string{
		"SELECT count(), uniqExact(message) FROM logs WHERE host = 'web'":   "2999\t2999\n",
		"SELECT time, message FROM logs WHERE host = 'first' FORMAT TSVRaw": "1970-01-02 00:00:00\théllo \"世界\"\n\\\n",
		"SELECT message_base64 FROM logs WHERE host = 'second'":             "/w==\n",
	} {
		if got := query(sql); got != want {
			t.Errorf("%s gave %q, want %q", sql, got, want)
		}
	}
	if !strings.Contains(agent.Log(), "and maxRetries is 3") {
		t.Error("the value that does not fit got no 500, so the recipe needs no maxRetries")
	}
	if strings.Contains(agent.Log(), "throwaway") {
		t.Error("the log shows the password")
	}
}
