package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/processor/failover"
)

type watched struct {
	*testing.T
	feed        agenttest.Feed
	main, spare agenttest.Capture
	log         agenttest.Log
}

func (w *watched) start(m agent.Monitor, properties component.Properties) error {
	a := agent.New(agent.Info{Name: "a1"}, agent.Options{Log: w.log.Logger(), Properties: properties})
	if m != nil {
		a.Watch(m)
	}
	c := a.Channel(`c"1`, memory.New(memory.Config{Capacity: 3, TransactionCapacity: 3}))
	a.Group(failover.New(failover.Config{MaxPenalty: 10 * time.Millisecond}), a.Sink("main", &w.main, c), a.Sink("spare", &w.spare, c))
	s := a.Source("r1", &w.feed)
	s.SendAll(s.Route(c))
	err := a.Start()
	if err == nil {
		w.Cleanup(func() {
			ctx, cancel := context.WithCancel(context.Background())
			if cancel(); a.Stop(ctx) != nil {
				w.Error("the stop failed")
			}
		})
	}
	return err
}

func (w *watched) put() {
	if _, err := w.feed.Out.Put(w.Context(), event.Of(agenttest.Event("x"))); err != nil {
		w.Fatal(err)
	}
}

func (w *watched) get(path string) (status int, body string) {
	address := regexp.MustCompile(`address=(\S+)`).FindStringSubmatch(w.log.String())[1]
	response, err := http.Get("http://" + address + path)
	if err != nil {
		w.Fatal(err)
	}
	text, err := io.ReadAll(response.Body)
	if err != nil || response.Body.Close() != nil {
		w.Fatal(err)
	}
	return response.StatusCode, string(text)
}

func (w *watched) waitFor(path string, status int, text string) {
	w.Helper()
	agenttest.Eventually(w, path+" to say "+text, func() bool {
		got, body := w.get(path)
		return got == status && strings.Contains(body, text)
	})
}

func TestHTTP(t *testing.T) {
	w := &watched{T: t}
	if err := w.start(New(Prefix+"type=HTTP", Prefix+"port=1", Prefix+"bind=127.0.0.1"), component.Properties{Prefix + "port": "0"}); err != nil {
		t.Fatal(err)
	}
	w.waitFor("/health", 200, "delivering")
	w.waitFor("/nothing", 404, "")

	w.main.SetDown(true)
	w.put()
	w.waitFor("/health", 200, "sink main is failing, and its group goes on")
	w.waitFor("/metrics/prometheus", 200, "# TYPE flume_sink_event_drain_success_total counter\n"+
		`flume_sink_event_drain_success_total{agent="a1",component="main"} 0`+"\n"+
		`flume_sink_event_drain_success_total{agent="a1",component="spare"} 1`)

	w.spare.SetDown(true)
	w.put()
	w.waitFor("/health", 503, "sink spare has been failing for 0s: see the agent's log")
	w.waitFor("/health/alive", 200, "alive")
	w.waitFor("/metrics/prometheus", 200, `flume_channel_size{agent="a1",component="c\"1"} 1`)
	agenttest.Eventually(t, "an age", func() bool {
		var metrics map[string]map[string]string
		if _, body := w.get("/Metrics"); json.Unmarshal([]byte(body), &metrics) != nil {
			t.Fatalf("not an object of strings: %s", body)
		}
		c := metrics[`CHANNEL.c"1`]
		if c["Type"] != "CHANNEL" || c["ChannelFillPercentage"] != "33.33333333333333" || metrics["SOURCE.r1"]["EventAcceptedCount"] != "2" {
			t.Fatalf("%v", metrics)
		}
		return c["OldestEventAgeMillis"] > "0"
	})

	w.main.SetDown(false)
	w.waitFor("/health", 200, "delivering")
	w.waitFor("/metrics", 200, `"OldestEventAgeMillis":"0"`)
}

func TestBadSettings(t *testing.T) {
	for properties, want := range map[string]string{
		"type=jmx":                 "must be http or ganglia",
		"type=http port=eighty":    "-Dflume.monitoring.port is not a whole number",
		"type=ganglia":             "needs -Dflume.monitoring.hosts",
		"type=ganglia hosts=alone": "missing port",
	} {
		defaults := strings.Fields(Prefix + strings.ReplaceAll(properties, " ", " "+Prefix))
		if err := (&watched{T: t}).start(New(defaults...), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", properties, err)
		}
	}
}

func TestAnAgentWithoutItSaysHowToRebuild(t *testing.T) {
	w := &watched{T: t}
	if err := w.start(nil, component.Properties{Prefix + "type": "http"}); err != nil || !strings.Contains(w.log.String(), "--metrics") {
		t.Errorf("%v\n%s", err, &w.log)
	}
}

func TestGanglia(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Close() }()
	if err := (&watched{T: t}).start(New(Prefix+"type=ganglia", Prefix+"hosts="+server.LocalAddr().String()), nil); err != nil {
		t.Fatal(err)
	}
	want := []byte("\x00\x00\x00\x14flume.SOURCE.r1.Type\x00\x00\x00\x00\x00\x00\x00\x02%s\x00\x00\x00\x00\x00\x06SOURCE\x00\x00")
	_ = server.SetDeadline(time.Now().Add(agenttest.Patience))
	for packet := make([]byte, 1500); ; {
		n, _, err := server.ReadFrom(packet)
		if err != nil {
			t.Fatal(err)
		}
		if bytes.HasPrefix(packet, []byte{0, 0, 0, 133}) && bytes.HasSuffix(packet[:n], want) {
			return
		}
	}
}

func TestJavaDouble(t *testing.T) {
	for f, want := range map[float64]string{0: "0.0", 40: "40.0", 0.001: "0.001", 0.0001: "1.0E-4", 9.999999999999999e-5: "9.999999999999999E-5"} {
		if got := javaDouble(f); got != want {
			t.Errorf("%v gives %s, not %s", f, got, want)
		}
	}
}

func TestNoErrorIsQuoted(t *testing.T) {
	for trouble, want := range map[string]string{
		`db:80 answered 400 "cannot parse card=4111", so the event is to be sent again`: "answered 400",
		"writing /logs/card=4111/: dial tcp 10.0.0.1:8020: connect: connection refused": "connection refused",
		"a plug-in says: card=4111 answered 411 times":                                  seeLog,
	} {
		got := redact(agent.Status{
			Stuck:      []string{"sink k has been failing for 1s: " + trouble},
			Components: []agent.ComponentStatus{{Trouble: trouble}},
		})
		if got.Components[0].Trouble != want || got.Stuck[0] != "sink k has been failing for 1s: "+want {
			t.Errorf("%s: got %+v", trouble, got)
		}
	}
}
