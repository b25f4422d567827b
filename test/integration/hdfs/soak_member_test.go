//go:build integration && soak && linux

package hdfs

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
)

// member is one agent of the soak. All its state is on a small disk of its own.
type member struct {
	*harness.Process
	t                     *testing.T
	name, binary, monitor string
	options               harness.Options
	samples               map[string][]float64
	diskIsFull            bool
}

// buildMember builds one agent from the named files of testdata/soak.
func buildMember(t *testing.T, names ...string) string {
	var config string
	for _, name := range names {
		config += readText(filepath.Join("testdata", "soak", name+".properties"))
	}
	return harness.BuildWith(t, config, compiler.Options{}, func(p *compiler.Program) { p.LinkMetrics() })
}

func newMember(t *testing.T, name, binary, monitor, hadoopConf string, args []string) *member {
	m := &member{t: t, name: name, binary: binary, monitor: monitor, samples: map[string][]float64{}}
	m.options = harness.Options{Dir: t.TempDir(), Env: []string{"HADOOP_CONF_DIR=" + hadoopConf}, Args: slices.Concat(args, []string{
		"-Dflume.monitoring.type=http", "-Dflume.monitoring.bind=127.0.0.1", "-Dflume.monitoring.port=" + monitor,
	})}
	disk := filepath.Join(m.options.Dir, "disk")
	must(t, os.Mkdir(disk, 0o777))
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=128m"); err != nil {
		t.Fatalf("mounting a small disk: %v; `make soak` has the right to", err)
	}
	t.Cleanup(func() { must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	m.start()
	return m
}

func (m *member) start() { m.Process = harness.StartAgent(m.t, m.binary, m.options) }

// restart stops the agent cleanly, with SIGTERM or a reload's SIGUSR2, and starts it again.
func (m *member) restart(signal syscall.Signal) {
	m.Signal(signal)
	m.Signal(syscall.SIGCONT) // It may be paused.
	// An agent that cannot save its state is right to say so.
	if status := m.Wait(); status != 0 && !m.diskIsFull {
		m.t.Errorf("%s exited with %d after the signal %q", m.name, status, signal)
	}
	m.start()
}

// metrics returns the Prometheus metrics, each summed over its labels.
func (m *member) metrics() map[string]float64 {
	answer, err := http.Get("http://127.0.0.1:" + m.monitor + "/metrics/prometheus")
	must(m.t, err)
	text, err := io.ReadAll(answer.Body)
	must(m.t, err)
	must(m.t, answer.Body.Close())
	sums := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		if name, rest, ok := strings.Cut(line, "{"); ok && line[0] != '#' {
			_, number, _ := strings.Cut(rest, "} ")
			value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
			must(m.t, err)
			sums[name] += value
		}
	}
	return sums
}

func (m *member) sample() {
	proc := fmt.Sprint("/proc/", m.Process.Process.Pid)
	descriptors, err := os.ReadDir(proc + "/fd")
	must(m.t, err)
	var size, resident int
	_, err = fmt.Sscan(readText(proc+"/statm"), &size, &resident)
	must(m.t, err)
	for what, value := range map[string]float64{
		"MB": float64(resident*os.Getpagesize()) / 1e6, "descriptors": float64(len(descriptors)), "goroutines": m.metrics()["flume_agent_goroutines"],
	} {
		m.samples[what] = append(m.samples[what], value)
	}
}

// checkFlat compares the median of the last quarter with that of the second, by
// when buffers have grown to their size.
func (m *member) checkFlat() {
	for what, values := range m.samples {
		median := func(quarter int) float64 {
			part := slices.Sorted(slices.Values(values[quarter*len(values)/4 : (quarter+1)*len(values)/4]))
			return part[len(part)/2]
		}
		early, late := median(1), median(3)
		m.t.Logf("%s: %.0f %s early, %.0f late, at most %.0f", m.name, early, what, late, slices.Max(values))
		if late > 1.2*early+4 {
			m.t.Errorf("%s: its %s grow: %.0f", m.name, what, values)
		}
	}
}
