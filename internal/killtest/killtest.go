// Package killtest runs a source before real file channels, and kills the agent.
//
// A kill is a copy of the agent's folders, which takes their place once it has stopped.
package killtest

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source"
)

// Transaction is the size of a transaction in every channel.
const Transaction = 10

// Channel describes a channel and its sink. The zero value is a roomy file channel that drains.
type Channel struct {
	Memory bool
	// Stall, unless it is 0, is the capacity of a channel whose sink is down.
	Stall int
}

// FileChannel returns a file channel in a folder.
func FileChannel(dir string, capacity int) channel.Channel {
	storage := file.Storage{
		CheckpointDir: filepath.Join(dir, "checkpoint"), DataDirs: []string{filepath.Join(dir, "data")},
		MaxFileSize: 1 << 20, FsyncPerTransaction: true,
	}
	return file.New(file.Config{Capacity: capacity, TransactionCapacity: Transaction, Storage: storage})
}

// Agent is a source r1 that sends each event to the channels c1, c2 and so on.
type Agent struct {
	t      testing.TB
	home   string
	agent  *agent.Agent
	queues []channel.Channel
	sinks  []*agenttest.Capture
	log    agenttest.Log
	stop   sync.Once
}

// Start starts an agent. All that a kill is to preserve must be in the folder home.
func Start(t testing.TB, home string, from source.Source, channels ...Channel) *Agent {
	t.Helper()
	a := &Agent{t: t, home: home}
	a.agent = agent.New(agent.Info{Name: "a1"}, agent.Options{Log: a.log.Logger(), Properties: component.Properties{"user.home": home}})
	var route []*agent.Channel
	for i, c := range channels {
		name := fmt.Sprint("c", i+1)
		capacity := c.Stall
		if capacity == 0 {
			capacity = 100000
		}
		queue := FileChannel(filepath.Join(home, name), capacity)
		if c.Memory {
			queue = memory.New(memory.Config{Capacity: capacity, TransactionCapacity: Transaction})
		}
		sink := &agenttest.Capture{}
		sink.SetDown(c.Stall > 0)
		a.queues = append(a.queues, queue)
		a.sinks = append(a.sinks, sink)
		route = append(route, a.agent.Channel(name, queue))
		a.agent.Sink(fmt.Sprint("k", i+1), sink, route[i])
	}
	r := a.agent.Source("r1", from)
	r.SendAll(r.Route(route...))
	must(t, a.agent.Start())
	t.Cleanup(func() {
		a.Stop()
		if t.Failed() {
			t.Logf("an agent's log:\n%s", a.log.String())
		}
	})
	return a
}

// Metric returns a counter or gauge of a component.
func (a *Agent) Metric(of, name string) int64 { return agenttest.Metric(a.t, a.agent, of, name) }

// WaitHolds waits until a channel, of which the first is 1, has at least so many events.
func (a *Agent) WaitHolds(number, events int) {
	a.t.Helper()
	name := fmt.Sprint("c", number)
	agenttest.Eventually(a.t, fmt.Sprint(events, " events in ", name), func() bool { return a.Metric(name, "ChannelSize") >= int64(events) })
}

// WaitStored waits until a file channel's files have some text.
func (a *Agent) WaitStored(number int, text string) {
	a.t.Helper()
	agenttest.Eventually(a.t, text+" on the disk", func() bool {
		files, _ := read(filepath.Join(a.home, fmt.Sprint("c", number), "data"))
		return slices.ContainsFunc(slices.Collect(maps.Values(files)), func(f copied) bool { return strings.Contains(f.data, text) })
	})
}

// Streams returns those of which a file channel has claims.
func (a *Agent) Streams(number int) []string { return a.queues[number-1].(channel.Exact).Streams() }

// Stop stops the agent cleanly, with no time to drain.
func (a *Agent) Stop() {
	a.stop.Do(func() {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		if err := a.agent.Stop(ctx); err != nil {
			a.t.Errorf("stop: %v", err)
		}
	})
}

// Kill leaves the home folder as it is at some moment of the call.
func (a *Agent) Kill() {
	a.t.Helper()
	Kill(a.t, a.home, a.Stop)
}

// Expect waits until each sink has had its events, stops the agent, and wants no others.
func (a *Agent) Expect(bySink ...[]string) {
	a.t.Helper()
	for i, got := range a.Finish(bySink...) {
		want := bySink[i]
		if slices.Equal(got, want) {
			continue
		}
		same := 0
		for same < min(len(got), len(want)) && got[same] == want[same] {
			same++
		}
		got, want = got[same:], want[same:]
		a.t.Fatalf("k%d: after %d events came %d, %q, and not %d, %q", i+1, same, len(got), got[:min(len(got), 5)], len(want), want[:min(len(want), 5)])
	}
}

// Finish waits until each sink has had as many events as its list, and stops the agent.
// It returns all that each has had.
func (a *Agent) Finish(bySink ...[]string) (got [][]string) {
	a.t.Helper()
	for i, want := range bySink {
		agenttest.Eventually(a.t, fmt.Sprint(len(want), " events in k", i+1), func() bool { return a.sinks[i].Count() >= len(want) })
	}
	time.Sleep(50 * time.Millisecond) // for any that are too many
	ctx, cancel := context.WithTimeout(context.Background(), agenttest.Patience)
	defer cancel()
	must(a.t, a.agent.WaitEmpty(ctx))
	a.stop.Do(func() { must(a.t, a.agent.Stop(ctx)) })
	for i := range bySink {
		got = append(got, agenttest.Bodies(a.sinks[i].Events()))
	}
	return got
}

// Kill copies the files below a folder, calls stop, and puts the copy in their place.
func Kill(t testing.TB, dir string, stop func()) {
	t.Helper()
	// Two readings that agree show the folder as it was at the moment between them.
	var files map[string]copied
	agenttest.Eventually(t, "a still folder", func() bool {
		first, firstErr := read(dir)
		second, secondErr := read(dir)
		files = second
		return firstErr == nil && secondErr == nil && maps.Equal(first, second)
	})
	stop()
	after, err := read(dir)
	must(t, err)
	for path := range after {
		if _, was := files[path]; !was {
			must(t, os.Remove(path))
		}
	}
	for path, f := range files {
		if after[path] != f {
			must(t, os.WriteFile(path, []byte(f.data), 0o600))
			must(t, os.Chtimes(path, time.Time{}, time.Unix(0, f.modified)))
		}
	}
}

type copied struct {
	data     string
	modified int64
}

// read returns the files below a folder, by path.
func read(dir string) (map[string]copied, error) {
	files := map[string]copied{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = copied{string(data), info.ModTime().UnixNano()}
		return err
	})
	return files, err
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
