//go:build integration

// Package destinations runs the recipes of docs/components/http.md against real servers.
package destinations

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

// snippet returns the first block of a language under a heading of the manual's page.
func snippet(t *testing.T, heading, language string) string {
	t.Helper()
	page, err := os.ReadFile(filepath.Join(harness.Root(), "docs", "components", "http.md"))
	_, section, _ := strings.Cut(string(page), "# "+heading+"\n")
	_, block, found := strings.Cut(section, "```"+language+"\n")
	if !found {
		t.Fatalf("the page has no %s under %s: %v", language, heading, err)
	}
	block, _, _ = strings.Cut(block, "```")
	return block
}

// post returns the reply to a request that must succeed.
func post(t *testing.T, url, body string) string {
	t.Helper()
	response, err := http.Post(url, "application/x-ndjson", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("%.200s got %s: %s, %v", body, response.Status, text, err)
	}
	return string(text)
}

// startAgent runs the keys of the sink k1 behind an http source. Its send takes lines of JSON.
func startAgent(t *testing.T, sink string, env ...string) (agent *harness.Process, send func(lines ...string)) {
	port := harness.FreePort(t)
	binary := harness.Build(t, fmt.Sprintf(`a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = http
a1.sources.r1.bind = 127.0.0.1
a1.sources.r1.port = %d
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.channels.c1.capacity = 5000
a1.channels.c1.transactionCapacity = 5000
a1.sinks.k1.channel = c1
`, port)+sink)
	agent = harness.StartAgent(t, binary, harness.Options{Env: env})
	return agent, func(lines ...string) { post(t, fmt.Sprint("http://127.0.0.1:", port), strings.Join(lines, "\n")) }
}

// wantCounters stops an agent, and looks at the counters that it logs.
func wantCounters(t *testing.T, agent *harness.Process, counters ...string) {
	t.Helper()
	status := agent.Stop()
	_, line, _ := strings.Cut(agent.Log(), "counters sink=k1")
	line, _, _ = strings.Cut(line, "\n")
	for _, counter := range counters {
		if status != 0 || !strings.Contains(line+" ", " "+counter+" ") {
			t.Errorf("the agent exited with %d and counted%s, want %s", status, line, counter)
		}
	}
}
