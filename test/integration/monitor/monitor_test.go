//go:build integration

package monitor

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

const config = `
a1.sources = r1
a1.channels = kept queue
a1.sinks = k1
a1.sources.r1.type = seq
a1.sources.r1.totalEvents = 40
a1.sources.r1.channels = kept queue
a1.channels.kept.type = file
a1.channels.kept.checkpointDir = checkpoint
a1.channels.kept.dataDirs = data
a1.channels.kept.capacity = 120000
a1.channels.queue.type = memory
a1.channels.queue.keep-alive = 1
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = ${sys:user.dir}
a1.sinks.k1.channel = queue
`

func build(t *testing.T) string {
	report, err := compiler.Check([]compiler.File{{Name: "a.properties", Data: []byte(config)}}, compiler.Options{})
	if err != nil {
		t.Fatal(err)
	}
	program, err := report.Program()
	if err != nil {
		t.Fatal(err)
	}
	program.LinkMetrics()
	binary := filepath.Join(t.TempDir(), "agent")
	if err := program.Build(t.Context(), binary, compiler.BuildOptions{}); err != nil {
		t.Fatal(err)
	}
	return binary
}

func get(port int, path string) []byte {
	response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port, path))
	if err != nil {
		return nil
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return body
}

// settled returns /metrics once the forty events have gone as far as they can.
func settled(t *testing.T, port int) (metrics map[string]map[string]string) {
	agenttest.Eventually(t, "the counters", func() bool {
		time.Sleep(50 * time.Millisecond)
		return json.Unmarshal(get(port, "/metrics"), &metrics) == nil && metrics["SINK.k1"]["EventDrainSuccessCount"] == "40" &&
			metrics["CHANNEL.queue"]["EventTakeSuccessCount"] == "40" && metrics["SOURCE.r1"]["EventAcceptedCount"] == "40"
	})
	return metrics
}

func TestMetricsHaveEveryKeyOfFlumes(t *testing.T) {
	t.Parallel()
	flags := func(port int) harness.Options {
		return harness.Options{Args: []string{"-Dflume.monitoring.type=http", fmt.Sprint("-Dflume.monitoring.port=", port)}}
	}
	flumePort, ourPort := harness.FreePort(t), harness.FreePort(t)
	harness.StartFlume(t, config, flags(flumePort))
	harness.StartAgent(t, build(t), flags(ourPort))
	theirs, ours := settled(t, flumePort), settled(t, ourPort)

	same := []string{"Type", "StopTime", "Open", "Closed", "Unhealthy", "ChannelSize", "ChannelCapacity", "ChannelFillPercentage", "EventPutSuccessCount"}
	for component, values := range theirs {
		for key := range values {
			if _, ok := ours[component][key]; !ok {
				t.Errorf("%s lacks %s", component, key)
			}
		}
		for _, key := range same {
			if want, ok := values[key]; ok && ours[component][key] != want {
				t.Errorf("%s of %s is %q, and Flume's %q", key, component, ours[component][key], want)
			}
		}
	}

	lint := exec.Command("promtool", "check", "metrics")
	lint.Stdin = bytes.NewReader(get(ourPort, "/metrics/prometheus"))
	if output, err := lint.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, output)
	}
}

func TestGangliaPacketsAreFlumes(t *testing.T) {
	t.Parallel()
	agent := build(t)
	for _, old := range []bool{false, true} {
		// packets returns those about two keys whose values never change.
		packets := func(start func(harness.Options)) map[string]bool {
			server, err := net.ListenPacket("udp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = server.Close() }()
			start(harness.Options{Args: []string{
				"-Dflume.monitoring.type=ganglia", "-Dflume.monitoring.pollFrequency=1",
				"-Dflume.monitoring.hosts=" + server.LocalAddr().String(), fmt.Sprint("-Dflume.monitoring.isGanglia3=", old),
			}})
			_ = server.SetDeadline(time.Now().Add(agenttest.Patience))
			found := map[string]bool{}
			for packet := make([]byte, 1500); len(found) < map[bool]int{false: 4, true: 2}[old]; {
				n, _, err := server.ReadFrom(packet)
				if err != nil {
					t.Fatal(err)
				}
				if p := packet[:n]; bytes.Contains(p, []byte("queue.Type")) || bytes.Contains(p, []byte("queue.ChannelCapacity")) {
					found[string(p)] = true
				}
			}
			return found
		}
		theirs := packets(func(o harness.Options) { harness.StartFlume(t, config, o) })
		if ours := packets(func(o harness.Options) { harness.StartAgent(t, agent, o) }); !maps.Equal(ours, theirs) {
			t.Errorf("ours: %#v\nFlume's: %#v", ours, theirs)
		}
	}
}
