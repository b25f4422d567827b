//go:build integration && unix

package kafka

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/harness"
)

const (
	kafkaSource  = "type=org.apache.flume.source.kafka.KafkaSource"
	kafkaSink    = "type=org.apache.flume.sink.kafka.KafkaSink"
	kafkaChannel = "type=org.apache.flume.channel.kafka.KafkaChannel"
	// quick is what a member of a group needs to notice others soon.
	quick = "kafka.consumer.heartbeat.interval.ms=200\nkafka.consumer.session.timeout.ms=6000\nkafka.consumer.metadata.max.age.ms=300"
)

// file builds the properties of an agent a1. Its paths are relative, so one
// binary can run in many folders.
type file struct {
	names map[string][]string
	lines []string
}

// add adds a component to a list, such as "sinks". Each setting may be several lines.
func (f *file) add(list, name string, settings ...string) *file {
	if f.names == nil {
		f.names = map[string][]string{}
	}
	f.names[list] = append(f.names[list], name)
	for line := range strings.SplitSeq(strings.Join(settings, "\n"), "\n") {
		if line != "" {
			f.lines = append(f.lines, fmt.Sprintf("a1.%s.%s.%s", list, name, line))
		}
	}
	return f
}

func (f *file) String() string {
	lines := slices.Clone(f.lines)
	for list, names := range f.names {
		lines = append(lines, fmt.Sprintf("a1.%s=%s", list, strings.Join(names, " ")))
	}
	return strings.Join(lines, "\n") + "\n"
}

func (f *file) memory(name string) *file {
	return f.add("channels", name, "type=memory", "capacity=10000", "transactionCapacity=1000", "keep-alive=0")
}

// tail adds a source of the lines of the file "in". A line that begins with
// [key topic part time] gives its event those headers, apart from any left empty.
func (f *file) tail(channels ...string) *file {
	settings := []string{
		"type=TAILDIR", "filegroups=g", "filegroups.g=./in", "positionFile=./position.json", "maxBackoffSleep=100", "writePosInterval=100",
		"channels=" + strings.Join(channels, " "), "interceptors=key topic part time",
	}
	for i, header := range []string{"key", "topic", "part", "time"} {
		prefix := "interceptors." + header
		settings = append(settings, prefix+".type=regex_extractor", prefix+".serializers=s", prefix+".serializers.s.name="+header,
			prefix+`.regex=^\\[`+strings.Repeat(`[^ ]* `, i)+`([^ \\]]+)`)
	}
	return f.add("sources", "tail", settings...)
}

// roll adds a sink that writes events with their headers under out/NAME.
func (f *file) roll(name, channel string) *file {
	return f.add("sinks", name, "type=file_roll", "channel="+channel, "sink.directory=./out/"+name, "sink.rollInterval=0", "sink.serializer=header_and_text")
}

// produce adds a Kafka sink with a memory channel of the same name.
func (f *file) produce(name, servers string, settings ...string) *file {
	return f.memory(name).add("sinks", name, append([]string{kafkaSink, "channel=" + name, "kafka.bootstrap.servers=" + servers}, settings...)...)
}

// consume adds a Kafka source that leads to out/NAME.
func (f *file) consume(name string, settings ...string) *file {
	f.add("sources", name, append([]string{kafkaSource, "channels=from-" + name, "batchDurationMillis=50", "maxBackoffSleep=100", quick}, settings...)...)
	return f.memory("from-"+name).roll(name, "from-"+name)
}

// run is an agent or a Flume in its folder.
type run struct {
	*harness.Process
	t   testing.TB
	dir string
}

func newRun(t testing.TB, input ...string) *run {
	r := &run{t: t, dir: t.TempDir()}
	r.append(input...)
	return r
}

func (r *run) agent(binary string, env ...string) *run {
	r.t.Helper()
	r.Process = harness.StartAgent(r.t, binary, harness.Options{Dir: r.dir, Env: env})
	return r
}

func (r *run) flume(f *file) *run {
	for _, sink := range f.names["sinks"] {
		must(r.t, os.MkdirAll(filepath.Join(r.dir, "out", sink), 0o777))
	}
	r.Process = harness.StartFlume(r.t, strings.ReplaceAll(f.String(), "=./", "="+r.dir+"/"), harness.Options{Dir: r.dir})
	return r
}

func (r *run) append(lines ...string) {
	in, err := os.OpenFile(filepath.Join(r.dir, "in"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o666)
	must(r.t, err)
	if len(lines) > 0 {
		_, err = in.WriteString(strings.Join(lines, "\n") + "\n")
		must(r.t, err)
	}
	must(r.t, in.Close())
}

func (r *run) out(sink string) []string {
	return harness.SortHeaders(harness.ReadLines(r.t, filepath.Join(r.dir, "out", sink)))
}

func (r *run) waitOut(sink string, n int) (lines []string) {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("%d events from sink %s", n, sink), func() bool {
		lines = r.out(sink)
		return len(lines) >= n
	})
	return lines
}

func (r *run) stop() *run {
	r.t.Helper()
	if status := r.Stop(); status != 0 {
		r.t.Errorf("exit status %d", status)
	}
	return r
}

// counter returns what a stopped agent logged of a component, such as "sink=k1".
func (r *run) counter(component, name string) int {
	r.t.Helper()
	m := regexp.MustCompile(`counters ` + component + ` .*\b` + name + `=(\d+)`).FindStringSubmatch(r.Log())
	if m == nil {
		r.t.Fatalf("no counter %s for %s", name, component)
	}
	n, _ := strconv.Atoi(m[1])
	return n
}

// holds waits until the last rebalance has left the agent n partitions.
func (r *run) holds(n int) {
	r.t.Helper()
	eventually(r.t, fmt.Sprintf("a share of %d partitions", n), func() bool {
		all := regexp.MustCompile(`partitions="?\[(.*)\]`).FindAllStringSubmatch(r.Log(), -1)
		return all != nil && len(strings.Fields(all[len(all)-1][1])) == n
	})
}

func bodies(lines []string) []string {
	all := make([]string, len(lines))
	for i, line := range lines {
		_, all[i], _ = strings.Cut(line, "} ")
	}
	return all
}

func ids(from, to int) (all []string) {
	for i := from; i < to; i++ {
		all = append(all, fmt.Sprintf("id-%07d", i))
	}
	return all
}

func sorted(items []string) []string { return slices.Sorted(slices.Values(items)) }

func equal(t testing.TB, what string, got, want []string) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: %d items, want %d", what, len(got), len(want))
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("%s: item %d is\n%.300q, want\n%.300q", what, i, got[i], want[i])
			return
		}
	}
}

// load hands out rising ids, some thousands a second, until it is ended.
type load struct {
	sent    atomic.Int64
	quit    chan struct{}
	running sync.WaitGroup
	once    sync.Once
}

const loadStep = 100

func startLoad(t testing.TB, send func(round int, ids []string)) *load {
	l := &load{quit: make(chan struct{})}
	l.running.Go(func() {
		for round := 0; ; round++ {
			select {
			case <-l.quit:
				return
			case <-time.After(20 * time.Millisecond):
				send(round, ids(round*loadStep, (round+1)*loadStep))
				l.sent.Add(loadStep)
			}
		}
	})
	t.Cleanup(func() { l.end() })
	return l
}

func (l *load) end() int {
	l.once.Do(func() { close(l.quit) })
	l.running.Wait()
	return int(l.sent.Load())
}

// audit waits until each of the first n ids has arrived, and returns how many came again.
func audit(t testing.TB, n int, arrived func() []string) (repeats int) {
	t.Helper()
	want := ids(0, n)
	eventually(t, fmt.Sprintf("each of %d ids", n), func() bool {
		got := sorted(arrived())
		repeats = len(got) - n
		return slices.Equal(slices.Compact(got), want)
	})
	t.Logf("%d ids, none lost, %d repeated", n, repeats)
	return repeats
}
