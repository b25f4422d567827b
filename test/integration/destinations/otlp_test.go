//go:build integration && slow

package destinations

import (
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

var observedTime = regexp.MustCompile(`"observedTimeUnixNano":"\d{19}",`)

func TestTheCollectorsReceiver(t *testing.T) {
	if output, err := exec.Command(harness.Script("otlp")).CombinedOutput(); err != nil {
		t.Fatalf("building the receiver: %v\n%s", err, output)
	}
	port := strconv.Itoa(harness.FreePort(t))
	agent, send := startAgent(t, strings.Replace(snippet(t, "OpenTelemetry", "properties"), "4318", port, 1), "TOKEN=throwaway")
	send(`{"headers":{"timestamp":"1700000000123","Severity":"4","host":"wéb"},"body":"héllo"}`,
		`{"body":"refuse"}`,
		`{"headers_base64":{"a":"/g=="},"headers_base64_names":{"/w==":"eA=="},"body_base64":"/w=="}`,
		`{"headers":{"timestamp":"today","Severity":"0","flume.syslog.status":"Invalid"},"body":""}`,
		`{"body":"`+strings.Repeat("long", 500_000)+`"}`)
	agent.WaitLog("failing, will retry")
	receiver := harness.Start(t, harness.Script("otlp"), harness.Options{Args: []string{port}})
	agent.WaitLog("this record is not welcome")

	// The receiver asks for two seconds, where the agent's own first pause is a tenth of one.
	sent := time.Now()
	send(`{"body":"throttle"}`)
	receiver.WaitLog(`"throttle"`)
	if waited := time.Since(sent); waited < 2*time.Second {
		t.Errorf("the event was sent again after %v", waited)
	}
	wantCounters(t, agent, "EventDrainSuccessCount=5", "EventSetAsideCount=1")

	got := observedTime.ReplaceAllString(receiver.Log(), "OBSERVED,")
	for _, record := range []string{
		`{"timeUnixNano":"1700000000123000000",OBSERVED,"severityNumber":13,"severityText":"Warning","body":{"stringValue":"héllo"},` +
			`"attributes":[{"key":"host","value":{"stringValue":"wéb"}}]`,
		`{OBSERVED,"body":{"bytesValue":"/w=="},"attributes":[{"key":"a","value":{"bytesValue":"/g=="}},{"key":"\"\\xff\"","value":{"stringValue":"x"}}]`,
		`{OBSERVED,"body":{"stringValue":""},"attributes":[{"key":"timestamp","value":{"stringValue":"today"}},{"key":"Severity",`,
		`"` + strings.Repeat("long", 500_000) + `"`,
	} {
		if n := strings.Count(got, record); n != 1 {
			t.Errorf("the receiver got this %d times: %.300s", n, record)
		}
	}
	resource := `"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]}`
	if strings.Count(got, resource) != strings.Count(got, `"resourceLogs"`) {
		t.Errorf("a request lacks %s", resource)
	}
}
