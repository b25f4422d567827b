package kafka

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	kafkachannel "github.com/flumec/flumec/runtime/channel/kafka"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/kafka/client"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/source"
	kafkasource "github.com/flumec/flumec/runtime/source/kafka"
)

// The settings are the defaults, apart from some shorter pauses.

func connection() client.Connection {
	return client.Connection{
		ClientID: "flumec", RequestTimeout: 30 * time.Second, SetupTimeout: 30 * time.Second, MaxIdle: time.Hour,
		MetadataAge: 10 * time.Second, RetryBackoff: 10 * time.Millisecond, Protocol: "PLAINTEXT",
	}
}

func consumer() client.Consumer {
	return client.Consumer{
		Connection: connection(), SessionTimeout: time.Minute, Heartbeat: 100 * time.Millisecond, RebalanceTimeout: time.Minute,
		FetchMinBytes: 1, FetchMaxWait: 50 * time.Millisecond, PartitionMaxBytes: 1 << 20, CheckCRCs: true,
	}
}

func producer() client.Producer {
	return client.Producer{Connection: connection(), Compression: "none", BatchBytes: 100, MaxRequestBytes: 1 << 20, Retries: 1 << 30, MaxBlock: time.Second}
}

func (c *cluster) source(reset string) source.Source { return kafkasource.New(c.sourceConfig(reset)) }

func (c *cluster) sourceConfig(reset string) kafkasource.Config {
	return kafkasource.Config{
		Servers: c.ListenAddrs(), Topics: []string{topic}, Group: group, Reset: reset,
		BatchSize: 10, BatchDuration: time.Second, Consumer: consumer(),
	}
}

func (c *cluster) channelConfig() kafkachannel.Config {
	return kafkachannel.Config{Servers: c.ListenAddrs(), Topic: topic, Group: group, Acks: "all", Producer: producer(), Consumer: consumer()}
}

func memoryChannel() channel.Channel {
	return memory.New(memory.Config{Capacity: 1000, TransactionCapacity: 100, KeepAlive: time.Second})
}

// destination is a sink that outlasts its agents. It holds back the events that it is told to.
type destination struct {
	mu        sync.Mutex
	holds     func(id string) bool
	delivered []string
}

func everything(string) bool { return true }

func only(numbers ...int) func(string) bool {
	return func(body string) bool { return slices.ContainsFunc(numbers, func(n int) bool { return id(n) == body }) }
}

func (d *destination) hold(which func(id string) bool) *destination {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.holds = which
	return d
}

func (d *destination) Open(sink.Env) error         { return nil }
func (d *destination) BatchSize() int              { return 100 }
func (d *destination) Flush(context.Context) error { return nil }
func (d *destination) Close(context.Context) error { return nil }

func (d *destination) Write(_ context.Context, b *sink.Batch) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, body := range agenttest.Bodies(b.Events) {
		if d.holds != nil && d.holds(body) {
			b.Hold(i, errors.New("not now"))
		} else {
			b.Settle(i)
			d.delivered = append(d.delivered, body)
		}
	}
	return nil
}

func (d *destination) got() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.delivered)
}

// waitFor waits until n events have been delivered.
func (d *destination) waitFor(t *testing.T, n int) {
	t.Helper()
	agenttest.Eventually(t, fmt.Sprint(n, " events"), func() bool { return len(d.got()) >= n })
}

// same compares ids in any order, and counts repeats.
func same(t *testing.T, got []string, want ...[]string) {
	t.Helper()
	surplus := map[string]int{}
	for _, id := range got {
		surplus[id]++
	}
	for _, id := range slices.Concat(want...) {
		surplus[id]--
	}
	var lost, repeated []string
	for id, n := range surplus {
		if n < 0 {
			lost = append(lost, id)
		} else if n > 0 {
			repeated = append(repeated, id)
		}
	}
	slices.Sort(lost)
	slices.Sort(repeated)
	if len(lost)+len(repeated) > 0 {
		t.Errorf("%d are missing: %.80s\n%d came too often: %.80s", len(lost), fmt.Sprint(lost), len(repeated), fmt.Sprint(repeated))
	}
}

// run is a running agent.
type run struct {
	*agent.Agent
	t    *testing.T
	log  agenttest.Log
	feed agenttest.Feed
	once sync.Once
	// writer names the component that writes to Kafka.
	writer string
}

// start starts an agent whose state is in a folder.
func start(t *testing.T, stateDir string, wire func(*run)) *run {
	t.Helper()
	r := &run{t: t}
	r.Agent = agent.New(agent.Info{Name: "a1"}, agent.Options{Log: r.log.Logger(), StateDir: stateDir, MaxDelay: 50 * time.Millisecond})
	wire(r)
	must(t, r.Start())
	t.Cleanup(func() {
		r.stop()
		if t.Failed() {
			t.Logf("an agent's log:\n%s", &r.log)
		}
	})
	return r
}

// consume starts a source r, with a memory channel for each destination.
func consume(t *testing.T, stateDir string, from source.Source, to ...*destination) *run {
	t.Helper()
	return start(t, stateDir, func(r *run) {
		var channels []*agent.Channel
		for i, d := range to {
			channels = append(channels, r.Channel(fmt.Sprint("c", i), memoryChannel()))
			r.Sink(fmt.Sprint("k", i), d, channels[i])
		}
		s := r.Source("r", from)
		s.SendAll(s.Route(channels...))
	})
}

// through starts a Kafka channel c that the test puts to. It has no sink if to is nil.
func through(t *testing.T, stateDir string, config kafkachannel.Config, to *destination) *run {
	t.Helper()
	return start(t, stateDir, func(r *run) {
		c := r.Channel("c", kafkachannel.New(config))
		r.writer = "c"
		if to != nil {
			r.Sink("k", to, c)
		}
		r.feedTo(c)
	})
}

func (r *run) feedTo(c *agent.Channel) {
	s := r.Source("feed", &r.feed)
	s.SendAll(s.Route(c))
}

func (r *run) put(events ...event.Event) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), agenttest.Patience)
	defer cancel()
	_, err := r.feed.Out.Put(ctx, event.Clone(events))
	must(r.t, err)
}

func (r *run) putIDs(from, to int) {
	r.t.Helper()
	r.put(agenttest.Lines(ids(from, to)...)...)
}

// stop is a clean stop whose time to drain has run out.
func (r *run) stop() {
	r.once.Do(func() {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		if err := r.Stop(ctx); err != nil {
			r.t.Errorf("stop: %v", err)
		}
	})
}

func (r *run) waitMetric(of, name string, least int64) {
	r.t.Helper()
	agenttest.Eventually(r.t, fmt.Sprint(name, " of ", of, " to reach ", least), func() bool { return agenttest.Metric(r.t, r.Agent, of, name) >= least })
}

// waitRead waits until the source has put n events.
func (r *run) waitRead(n int64) {
	r.t.Helper()
	r.waitMetric("r", "EventAcceptedCount", n)
}

func (r *run) waitLog(text string) {
	r.t.Helper()
	agenttest.Eventually(r.t, "the log to say "+text, func() bool { return strings.Contains(r.log.String(), text) })
}

// savedFiles returns the files of saved events in a state folder.
func savedFiles(t *testing.T, stateDir string) (paths []string) {
	t.Helper()
	must(t, filepath.WalkDir(stateDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && filepath.Base(filepath.Dir(path)) == "saved" {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}
