//go:build integration

package network_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/client"
)

// durableFlow is config.flow with a file channel.
func (c *config) durableFlow(t *testing.T, name, source, sink string) {
	dir := t.TempDir()
	c.add("sources", name, source+" | channels = "+name)
	c.add("channels", name, fmt.Sprintf("type = file | checkpointDir = %s/checkpoint | dataDirs = %[1]s/data", dir))
	c.add("sinks", name, sink+" | channel = "+name)
}

// sendNumbers returns the lines that toFile makes of the events.
func sendNumbers(t *testing.T, port, count int) (lines []string) {
	sender, err := client.New(client.Config{Hosts: []string{address(port)}, BatchSize: 1000})
	if err != nil {
		t.Fatal(err)
	}
	defer sender.Close()
	events := make([]client.Event, count)
	for i := range events {
		events[i].Body = []byte(strconv.Itoa(i))
		lines = append(lines, "{} "+strconv.Itoa(i))
	}
	if _, err := sender.AppendBatch(t.Context(), events); err != nil {
		t.Fatal(err)
	}
	return lines
}

// Flume gets calls with origins, and sends calls without any to a source that would use them.
func TestFlumeBetweenTwoFileChannels(t *testing.T) {
	entrance, there, back := harness.FreePort(t), harness.FreePort(t), harness.FreePort(t)
	file, dir := toFile(t)
	var agent, flume config
	agent.durableFlow(t, "out", listenOn("avro", entrance), sendTo("avro", there))
	flume.flow("on", listenOn("avro", there), sendTo("avro", back))
	agent.durableFlow(t, "in", listenOn("avro", back), file)
	harness.StartAgent(t, harness.Build(t, agent.String()), harness.Options{})
	harness.StartFlume(t, flume.String(), harness.Options{})

	want := sendNumbers(t, entrance, 3000)
	sameLines(t, harness.WaitLines(t, dir, len(want)), want)
}

func TestKillsOnBothSidesOfAHopRepeatNothing(t *testing.T) {
	entrance, middle := harness.FreePort(t), harness.FreePort(t)
	file, dir := toFile(t)
	var edge, collector config
	edge.durableFlow(t, "edge", listenOn("avro", entrance), sendTo("avro", middle)+" | batch-size = 10")
	collector.durableFlow(t, "collector", listenOn("avro", middle), file)
	binaries := []string{harness.Build(t, edge.String()), harness.Build(t, collector.String())}
	homes := []harness.Options{{Dir: t.TempDir()}, {Dir: t.TempDir()}}
	start := func(i int) *harness.Process {
		options := homes[i]
		options.Args = []string{"--max-delay", "0"}
		return harness.StartAgent(t, binaries[i], options)
	}

	const events, kills = 20_000, 8
	agents := []*harness.Process{start(0), nil}
	want := sendNumbers(t, entrance, events)
	agents[1] = start(1)
	for kill := range kills {
		harness.WaitLines(t, dir, (kill+1)*events/(kills+1))
		agents[kill%2].Kill()
		agents[kill%2] = start(kill % 2)
	}
	var got []string
	agenttest.Eventually(t, "the last event", func() bool {
		got = harness.ReadLines(t, dir)
		return slices.Contains(got, want[events-1])
	})
	slices.Sort(got)
	slices.Sort(want)
	sameLines(t, got, want)
}
