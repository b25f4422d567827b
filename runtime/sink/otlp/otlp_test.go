package otlp

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/wire/protobuf"
)

// The Collector's own receiver judges the requests, in test/integration/destinations.
// These tests are of the replies that it cannot be made to give.

// send gives three events to a server with one reply, and counts its requests.
func send(t *testing.T, status int, contentType string, reply []byte) (*agenttest.Flow, *atomic.Int64) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		requests.Add(1)
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = w.Write(reply)
	}))
	t.Cleanup(server.Close)
	c := Config{Endpoint: server.URL, BatchSize: 10, BatchBytes: 1 << 20, ConnectTimeout: time.Minute, RequestTimeout: time.Minute}
	f := (&agenttest.Flow{Sink: New(c)}).Start(t)
	f.Put(agenttest.Lines("a", "b", "c")...)
	return f, &requests
}

func TestAPartialSuccessIsCountedAndNeverSentAgain(t *testing.T) {
	for rejected, setAside := range map[int]int64{0: 0, 2: 0, 3: 3} {
		partial := protobuf.Message{}.PutInt(partialSuccessRejected, rejected).PutText(partialSuccessMessage, "too old")
		f, requests := send(t, http.StatusOK, contentType, protobuf.Message{}.PutBytes(responsePartialSuccess, partial))
		f.Drained()
		f.WaitLog("too old")
		counted, kept := f.Metric("k1", "EventRejectedByServerCount"), f.Metric("k1", "EventSetAsideCount")
		if requests.Load() != 1 || counted != int64(rejected) || kept != setAside {
			t.Errorf("of %d rejected, %d are counted and %d set aside, after %d requests", rejected, counted, kept, requests.Load())
		}
	}
}

func TestOutagesKeepEventsInTheChannel(t *testing.T) {
	for _, status := range []int{200, 400, 401, 403, 404, 429, 500, 503} {
		f, _ := send(t, status, "text/html", []byte("<p>Log in"))
		agenttest.Eventually(t, "a second try", func() bool { return f.Metric("k1", "EventDrainAttemptCount") > 3 })
		left := f.Channel.Len()
		f.Abort()
		if left != 3 || !strings.Contains(f.Log(), "failing, will retry") {
			t.Errorf("after %d, %d events are left, and the log is\n%s", status, left, f.Log())
		}
	}
}

func TestWhereLogsGo(t *testing.T) {
	for endpoint, want := range map[string]string{
		"http://a:4318":           "http://a:4318/v1/logs",
		"https://u:p@a/otlp/?x=1": "https://u:p@a/otlp/v1/logs?x=1",
		"http://a/otlp/v1/logs":   "http://a/otlp/v1/logs",
	} {
		if got := logsURL(endpoint); got != want {
			t.Errorf("%s gave %s", endpoint, got)
		}
	}
}

func TestWhichTimestampsAreTimes(t *testing.T) {
	for text, want := range map[string]bool{"1700000000000": true, "0": false, "-1": false, "": false, "today": false, "1700000000000000": false} {
		if _, ok := nanosOf([]byte(text)); ok != want {
			t.Errorf("%q: got %v", text, ok)
		}
	}
}
