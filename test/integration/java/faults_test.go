//go:build integration && linux

package java

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

const counted = 3000

var underLoad = keys(fmt.Sprintf(`
	sources = tail poll
	channels = sink roll hdfs poll
	sinks = sink roll hdfs poll
	channels.sink.type = memory
	channels.roll.type = memory
	channels.hdfs.type = memory
	channels.poll.type = memory
	[sources.tail]
	type = TAILDIR
	channels = sink roll hdfs
	positionFile = ${sys:user.dir}/position.json
	filegroups = f
	filegroups.f = ${sys:user.dir}/in/log
	interceptors = hazard
	interceptors.hazard.type = traps.Interceptors$Hazard
	[sources.poll]
	type = traps.Sources$Counting
	channels = poll
	place = place
	total = %d
	[sinks.sink]
	type = traps.Sinks$Spinning
	channel = sink
	path = sink/lines
	[sinks.roll]
	type = file_roll
	channel = roll
	sink.directory = roll
	sink.serializer = traps.Sinks$Framed
	sink.serializer.title = begin
	[sinks.hdfs]
	type = hdfs
	channel = hdfs
	hdfs.path = file://${sys:user.dir}/hdfs
	hdfs.fileType = CompressedStream
	hdfs.codeC = gzip
	hdfs.rollCount = 500
	hdfs.rollSize = 0
	serializer = traps.Sinks$Framed
	serializer.title = begin
	[sinks.poll]
	type = file_roll
	channel = poll
	sink.directory = poll`, counted))

// awaitAll waits until some lines end with each of the ids below n.
func awaitAll(t *testing.T, what string, n int, read func() []string) {
	t.Helper()
	agenttest.Eventually(t, "every event of "+what, func() bool {
		var ids []string
		for _, line := range read() {
			ids = append(ids, line[strings.LastIndex(line, " ")+1:])
		}
		lost, _ := harness.Audit(ids, n)
		return lost == 0
	})
}

// gunzipped returns the text of each file in a folder, as far as it can be read.
func gunzipped(dir string) (texts []string) {
	paths, _ := filepath.Glob(dir + "/*") // The pattern is sound.
	for _, path := range paths {
		packed, _ := os.ReadFile(path) // It may have been renamed.
		reader, err := gzip.NewReader(bytes.NewReader(packed))
		if err == nil {
			text, _ := io.ReadAll(reader) // It may be half-written.
			texts = append(texts, string(text))
		}
	}
	return texts
}

func jvmOf(t *testing.T, p *harness.Process) (pid int) {
	t.Helper()
	agenttest.Eventually(t, "a JVM", func() bool {
		children := harness.Children(p.Process.Pid)
		if len(children) == 1 {
			pid = children[0]
		}
		return pid != 0
	})
	return pid
}

func awaitEnd(t *testing.T, pid int) {
	t.Helper()
	agenttest.Eventually(t, "the JVM to end", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestFaultsUnderLoad(t *testing.T) {
	binary := build(t, underLoad, trapsJar(t), lib(t, "flume"))
	dir, temporary := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(dir+"/sink", 0o777))
	ledger := harness.StartLedger(t, dir+"/in/log", 200)
	options := harness.Options{
		Dir: dir, Env: []string{"TMPDIR=" + temporary},
		// That is the heap which flume-ng gives by default.
		Args: []string{"-Xmx20m", "-XX:TieredStopAtLevel=1", "-Dflumec.java.timeout=5"},
	}
	p := harness.StartAgent(t, binary, options)
	inFolder := func(name string) func() []string {
		return func() []string { return harness.ReadLines(t, filepath.Join(dir, name)) }
	}

	for _, fault := range []struct {
		cause func(jvm int)
		log   string
	}{
		{func(jvm int) { must(t, syscall.Kill(jvm, syscall.SIGKILL)) }, "the JVM ended (signal: killed)"},
		{func(int) { harness.WriteFile(t, dir+"/exhaust", "") }, "the JVM ran out of memory"},
		{func(int) { harness.WriteFile(t, dir+"/hang", "") }, "did not answer source tail in time"},
		{func(jvm int) { must(t, syscall.Kill(jvm, syscall.SIGSTOP)) }, "did not answer"},
	} {
		awaitAll(t, "the sink", ledger.Burst(0)+1, inFolder("sink"))
		jvm := jvmOf(t, p)
		ledger.Burst(500)
		fault.cause(jvm)
		awaitEnd(t, jvm)
		p.WaitLog(fault.log)
	}

	// A service manager signals both processes.
	awaitAll(t, "the sink", ledger.Burst(0)+1, inFolder("sink"))
	jvm := jvmOf(t, p)
	ledger.Burst(500)
	must(t, syscall.Kill(jvm, syscall.SIGTERM))
	if status := p.Stop(); status != 0 || strings.Contains(p.Log(), "status 143") {
		t.Errorf("after SIGTERM, the exit status is %d", status)
	}
	awaitEnd(t, jvm)
	if left, err := os.ReadDir(temporary); len(left) > 0 || err != nil {
		t.Errorf("TMPDIR still has %v (%v)", left, err)
	}

	p = harness.StartAgent(t, binary, options)
	total := ledger.Stop()
	awaitAll(t, "the sink", total, inFolder("sink"))
	awaitAll(t, "file_roll", total, inFolder("roll"))
	awaitAll(t, "hdfs", total, func() []string { return strings.Split(strings.Join(gunzipped(dir+"/hdfs"), ""), "\n") })
	awaitAll(t, "the source", counted, inFolder("poll"))
	ended := 0
	for _, text := range gunzipped(dir + "/hdfs") {
		if !strings.HasPrefix(text, "begin\n") || strings.Count(text, "begin") != 1 {
			t.Errorf("a file does not have one header: %.40q", text)
		}
		ended += strings.Count(text, "end\n")
	}
	if ended == 0 {
		t.Error("no file has a footer")
	}

	// Even a JVM that is frozen does not outlive its agent.
	jvm = jvmOf(t, p)
	must(t, syscall.Kill(jvm, syscall.SIGSTOP))
	p.Kill()
	awaitEnd(t, jvm)
}
