//go:build integration

package destinations

import (
	"strconv"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

// The page's first agent, with an http source, prints what the batching sink sends it.
func TestOneAgentFeedsAnother(t *testing.T) {
	port := strconv.Itoa(harness.FreePort(t))
	printer := strings.NewReplacer("netcat", "http", "44444", port).Replace(snippet(t, "JSON, HTTP and OpenTelemetry", "properties")) + `
a1.sources.r1.interceptors.i1.type = template
a1.sources.r1.interceptors.i1.body = {"from":"%{host}","text":"%{body}"}
a1.sources.r1.interceptors.i1.escape = json
a1.sinks.k1.serializer.embedBody = true
`
	receiver := harness.StartAgent(t, harness.Build(t, printer), harness.Options{})
	sink := strings.Replace(snippet(t, "Batches over HTTP", "properties"), "https://collector.example.com:8443", "http://127.0.0.1:"+port, 1)
	sender, send := startAgent(t, sink, "TOKEN=throwaway")

	send(`{"headers":{"host":"a\"b"},"body":"é\n"}`, `{"headers_base64":{"raw":"/w=="},"body":""}`)
	receiver.WaitLog(`{"headers":{"host":"a\"b"},"body":{"from":"a\"b","text":"é\n"}}` + "\n" +
		`{"headers_base64":{"raw":"/w=="},"body":{"from":"","text":""}}` + "\n")
	wantCounters(t, sender, "EventDrainSuccessCount=2")
}
