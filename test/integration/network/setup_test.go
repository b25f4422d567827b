//go:build integration

// Package network_test runs each protocol against the real programs that speak it.
package network_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

// config is the file of an agent called a1, built up a flow at a time.
type config struct {
	lists map[string][]string
	text  strings.Builder
}

// add declares a component. Its settings are separated by " | ".
func (c *config) add(list, name, settings string) {
	if c.lists == nil {
		c.lists = map[string][]string{}
	}
	c.lists[list] = append(c.lists[list], name)
	for setting := range strings.SplitSeq(settings, " | ") {
		if setting != "" {
			fmt.Fprintf(&c.text, "a1.%s.%s.%s\n", list, name, setting)
		}
	}
}

// channel's keep-alive is short, since Flume's sinks wait that long for a batch to fill.
const channel = "type = memory | capacity = 10000 | transactionCapacity = 1000 | keep-alive = 1"

// flow adds a source, a channel and a sink, all of one name.
func (c *config) flow(name, source, sink string) {
	c.add("sources", name, source+" | channels = "+name)
	c.add("channels", name, channel)
	c.add("sinks", name, sink+" | channel = "+name)
}

func (c *config) String() string {
	var lists strings.Builder
	for _, list := range []string{"sources", "channels", "sinks"} {
		fmt.Fprintf(&lists, "a1.%s = %s\n", list, strings.Join(c.lists[list], " "))
	}
	return lists.String() + c.text.String()
}

// toFile returns a sink that writes headers and bodies to a new folder.
func toFile(t *testing.T) (sink, dir string) {
	dir = t.TempDir()
	return "type = file_roll | sink.rollInterval = 0 | sink.serializer = header_and_text | sink.directory = " + dir, dir
}

func listenOn(kind string, port int) string {
	return fmt.Sprintf("type = %s | bind = 127.0.0.1 | port = %d", kind, port)
}

func sendTo(kind string, port int) string {
	return fmt.Sprintf("type = %s | hostname = 127.0.0.1 | port = %d", kind, port)
}

func address(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// run runs a program to its end, and returns its standard output.
func run(t *testing.T, input, program string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", program, err, output, &stderr)
	}
	return string(output)
}

func jars(t *testing.T, pom string) string {
	return strings.TrimSpace(run(t, "", harness.Script("jars"), pom)) + "/*"
}

// runPeers runs testdata/Peers.java.
func runPeers(t *testing.T, flags []string, clients ...string) {
	t.Helper()
	args := append([]string{"-XX:TieredStopAtLevel=1", "-cp", jars(t, "flume") + ":" + jars(t, "network")}, flags...)
	run(t, "", "java", append(append(args, filepath.Join("testdata", "Peers.java")), clients...)...)
}

// sameLines reports the lines that differ.
func sameLines(t *testing.T, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%d lines, want %d", len(got), len(want))
	}
	got, want = harness.SortHeaders(got), harness.SortHeaders(want)
	for i, shown := 0, 0; i < min(len(got), len(want)) && shown < 8; i++ {
		if got[i] != want[i] {
			t.Errorf("line %d:\n got %.300q\nwant %.300q", i+1, got[i], want[i])
			shown++
		}
	}
}
