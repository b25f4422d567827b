package agent

import (
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/component"
)

func TestRenderStatus(t *testing.T) {
	at := func(seconds, accepted int64) Status {
		metrics := func(values map[string]int64) (all []component.Metric) {
			for name, value := range values {
				all = append(all, component.Metric{Name: name, Value: value})
			}
			return all
		}
		return Status{
			Agent: "a1", Hash: "abc", Started: time.Unix(0, 0), Now: time.Unix(seconds, 0), Stuck: []string{"sink k1 has been failing"},
			Components: []ComponentStatus{
				{Kind: component.Sink, Name: "k1", Channels: []string{"c1"}, Trouble: "no\nroute", Metrics: metrics(map[string]int64{"EventDrainSuccessCount": 60, "EventSetAsideCount": 5})},
				{Kind: component.Channel, Name: "c1", Metrics: metrics(map[string]int64{"EventPutSuccessCount": accepted - 10, "ChannelSize": 25, "ChannelCapacity": 50, "OldestEventAgeMillis": 61500})},
				{Kind: component.Source, Name: "r1", Interceptors: []InterceptorStatus{{Name: "quiet", Dropped: 10, Failed: 2}}, Metrics: metrics(map[string]int64{"EventAcceptedCount": accepted, "EventFilteredCount": 10, "BytesBehind": 7, "UnmatchedGroupCount": 2})},
			},
		}
	}
	const want = `agent a1, up 1m2s, configuration abc

COMPONENT   EVENTS/S  EVENTS  STATE
source r1   10        100     7 bytes behind, no file matches 2 of its filegroups
channel c1  10        90      50% full (25 of 50), oldest 1m1s
sink k1     0         60      failing: no route

source r1: 100 accepted = 90 passed on + 0 set aside + 10 dropped by rule
interceptor r1.quiet: 10 dropped, 2 failed
channel c1: 90 accepted = 60 delivered + 25 queued + 5 set aside

STUCK: sink k1 has been failing
`
	if got := renderStatus(at(60, 80), at(62, 100)); got != want {
		t.Errorf("got:\n%s", got)
	}
}
