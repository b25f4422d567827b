//go:build integration && linux

package java

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

// traps has a class of each kind. Every sink writes to a folder of its channel's name.
func traps() string {
	file := keys(`
		sources = tail netcat http poll spool
		channels = even odd netcat http poll spool
		sinks = even odd netcat http poll spool
		[sources.tail]
		type = TAILDIR
		channels = even odd
		positionFile = ${sys:user.dir}/position.json
		filegroups = f
		filegroups.f = ${sys:user.dir}/in/.*
		interceptors = mark split stamp once
		interceptors.mark.type = static
		interceptors.split.type = traps.Interceptors$Split
		interceptors.stamp.type = traps.Interceptors$Stamp
		interceptors.stamp.prefix = ${sys:prefix}
		interceptors.stamp.broken = ${sys:broken:-false}
		interceptors.once.type = traps.Interceptors$Once
		selector.type = traps.Sources$ByLength
		[sources.netcat]
		type = netcat
		channels = netcat
		bind = 127.0.0.1
		port = ${sys:netcat}
		interceptors = split stamp mark
		interceptors.split.type = traps.Interceptors$Split
		interceptors.stamp.type = traps.Interceptors$Stamp
		interceptors.mark.type = static
		[sources.http]
		type = http
		channels = http
		bind = 127.0.0.1
		port = ${sys:http}
		handler = traps.Sources$Lines
		interceptors = cast once
		interceptors.cast.type = traps.Interceptors$Cast
		interceptors.once.type = traps.Interceptors$Once
		[sources.poll]
		type = traps.Sources$Counting
		channels = poll
		place = place
		total = 21
		interceptors = cast
		interceptors.cast.type = traps.Interceptors$Cast
		[sources.spool]
		type = spooldir
		channels = spool
		spoolDir = spooled
		deserializer = traps.Sources$Records
		[sinks.poll]
		batchSize = 7
		[sinks.spool]
		type = file_roll
		channel = spool
		sink.directory = spool
		sink.rollInterval = 0
		sink.serializer = traps.Sinks$Framed
		sink.serializer.title = begin
		[channels.spool]
		type = memory`)
	for _, name := range []string{"even", "odd", "netcat", "http", "poll"} {
		file += keys(fmt.Sprintf(`
			channels.%[1]s.type = memory
			[sinks.%[1]s]
			type = traps.Sinks$Spinning
			channel = %[1]s
			path = %[1]s/lines`, name))
	}
	return file
}

// trapRun is a run of that file, by an agent or by Flume.
type trapRun struct {
	harness.Options
	t                       *testing.T
	netcat, http, monitored int
}

func newTrapRun(t *testing.T, env ...string) *trapRun {
	r := &trapRun{t: t, netcat: harness.FreePort(t), http: harness.FreePort(t), monitored: harness.FreePort(t)}
	r.Dir = t.TempDir()
	r.Env = slices.Concat([]string{"LANG=", "LC_ALL=", "LC_CTYPE=", "TMPDIR=" + t.TempDir()}, env)
	r.Args = []string{"-Dprefix=p-", fmt.Sprint("-Dnetcat=", r.netcat), fmt.Sprint("-Dhttp=", r.http), "-XX:TieredStopAtLevel=1"}
	for _, name := range strings.Fields("in spooled even odd netcat http poll spool") {
		must(t, os.Mkdir(filepath.Join(r.Dir, name), 0o777))
	}
	return r
}

func (r *trapRun) write(name, text string) { harness.WriteFile(r.t, filepath.Join(r.Dir, name), text) }

func (r *trapRun) lines(folder string, n int) []string {
	r.t.Helper()
	return harness.WaitLines(r.t, filepath.Join(r.Dir, folder), n)
}

func (r *trapRun) post(query, body string) int {
	r.t.Helper()
	harness.Dial(r.t, r.http)
	request, err := http.NewRequest(http.MethodPost, fmt.Sprint("http://127.0.0.1:", r.http, query), strings.NewReader(body))
	must(r.t, err)
	request.Header.Set("X-Who", "me")
	request.Header.Set("Content-Type", "text/plain; charset=utf-8")
	response, err := http.DefaultClient.Do(request)
	must(r.t, err)
	must(r.t, response.Body.Close())
	return response.StatusCode
}

// outcome starts the program on input that Flume can take, stops it, and returns all that it made.
func (r *trapRun) outcome(start func() *harness.Process) map[string][]string {
	r.write("in/log", "one two three\n中文 dropped loud\nfour\n")
	r.write("spooled/records", "a;中文;c;")
	p := start()
	_, err := io.WriteString(harness.Dial(r.t, r.netcat), "not split\ndropped\n中文\n")
	must(r.t, err)
	statuses := fmt.Sprint(r.post("/path?tag=t", "x\n中文\nx\n"), r.post("/", "y\n"))

	counts := map[string]int{"even": 3, "odd": 3, "netcat": 2, "http": 2, "poll": 21, "spool": 4}
	for folder, n := range counts {
		r.lines(folder, n)
	}
	p.WaitLog("printed loud")
	p.WaitLog("logged loud")
	p.Stop()
	made := map[string][]string{"statuses": {statuses}}
	for folder := range counts {
		made[folder] = r.lines(folder, 0)
	}
	return made
}

func flumeOutcome(t *testing.T, env ...string) map[string][]string {
	r := newTrapRun(t, append(env, "FLUME_CLASSPATH="+trapsJar(t))...)
	return r.outcome(func() *harness.Process { return harness.StartFlume(t, traps(), r.Options) })
}

func expectOutcome(t *testing.T, want map[string][]string, binary string, env ...string) {
	r := newTrapRun(t, env...)
	got := r.outcome(func() *harness.Process { return harness.StartAgent(t, binary, r.Options) })
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the agent made\n%q\nand Flume\n%q", got, want)
	}
}

func TestTraps(t *testing.T) {
	binary := build(t, traps(), trapsJar(t), lib(t, "flume"))
	t.Run("as in Flume", func(t *testing.T) { expectOutcome(t, flumeOutcome(t), binary) })
	t.Run("bad events", func(t *testing.T) { testBadEvents(t, binary) })
	t.Run("death within a file", func(t *testing.T) { testDeathWithinAFile(t, binary) })
	t.Run("starts that fail", func(t *testing.T) { testFailingStarts(t, binary) })
}

// Each of these would stop its flow for good in Flume.
func testBadEvents(t *testing.T, binary string) {
	r := newTrapRun(t)
	r.Args = append(r.Args, "-Dflume.monitoring.type=http", fmt.Sprint("-Dflume.monitoring.port=", r.monitored))
	r.write("in/log", "aa bad bb\nfatal cc\n")
	r.write("spooled/records", "a;unwritable;c;")
	p := harness.StartAgent(t, binary, r.Options)
	if status := r.post("/?tag=t", "x\nbad\ny\ny\n"); status != http.StatusOK {
		t.Errorf("the status is %d", status)
	}
	// The class has counted each event once.
	expectLines(t, r.lines("even", 3), "{key=value, n=1} p-aa", "{key=value, n=2} p-bb", "{key=value, n=3} p-cc")
	expectLines(t, r.lines("http", 1), "{extra=t/me} y")
	r.lines("spool", 3)
	agenttest.Eventually(t, "the class's counter in the metrics", func() bool {
		response, err := http.Get(fmt.Sprint("http://127.0.0.1:", r.monitored, "/metrics"))
		must(t, err)
		defer response.Body.Close() //nolint:errcheck // It is only read.
		metrics, err := io.ReadAll(response.Body)
		must(t, err)
		return strings.Contains(string(metrics), `"stamped":"3"`)
	})
	if status := p.Stop(); status != 0 {
		t.Errorf("the exit status is %d", status)
	}
	expectLines(t, r.lines("spool", 0), "begin", ">{} a", ">{} c", "end")

	command := exec.Command(binary, append(slices.Clone(r.Args), "channel", "rejected")...)
	command.Dir = r.Dir
	command.Env = append(os.Environ(), "HOME="+r.Dir)
	rejected, err := output(command)
	must(t, err)
	// A class that remembers saw x twice, since it was in a list on which that threw.
	for _, body := range []string{"fatal", "x", "bad", "unwritable"} {
		if !strings.Contains(rejected, `"body":"`+body+`"`) {
			t.Errorf("%s is not set aside:\n%s", body, rejected)
		}
	}
}

func expectLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func testDeathWithinAFile(t *testing.T, binary string) {
	const records = 1000
	var text strings.Builder
	for n := range records {
		fmt.Fprint(&text, n, ";")
	}
	r := newTrapRun(t)
	r.write("spooled/records", text.String())
	r.write("halt", "")
	p := harness.StartAgent(t, binary, r.Options)
	p.WaitLog("the JVM ended")
	awaitAll(t, "the spooled file", records, func() []string { return r.lines("spool", 0) })
}

func testFailingStarts(t *testing.T, binary string) {
	for want, setting := range map[string]string{
		"there is no java on PATH": "PATH=" + t.TempDir(),
		"JAVA_HOME has no Java":    "JAVA_HOME=" + t.TempDir(),
		"set TMPDIR":               "TMPDIR=" + filepath.Join(t.TempDir(), "missing"),
		"Invalid maximum heap":     "JAVA_OPTS=-Xmxlots",
		"a key is wrong":           "JAVA_OPTS=-Dbroken=true",
	} {
		expectRefusal(t, binary, newTrapRun(t, "JAVA_HOME=", setting).Options, want)
	}
}

// expectRefusal wants both a start and --check to fail, and say why.
func expectRefusal(t *testing.T, binary string, o harness.Options, want string) {
	t.Helper()
	o.Env = append(o.Env, "HOME="+t.TempDir())
	for _, args := range [][]string{o.Args, append(slices.Clone(o.Args), "--check")} {
		o.Args = args
		p := harness.Start(t, binary, o)
		if status := p.Wait(); status == 0 || !strings.Contains(p.Log(), want) {
			t.Errorf("with %q, the status is %d, and the output lacks %q:\n%s", args, status, want, p.Log())
		}
	}
}
