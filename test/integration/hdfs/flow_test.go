//go:build integration && unix

package hdfs

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

// tail reads lines that begin with a timestamp and a key.
const tail = `
a1.sources = r1
a1.sources.r1.type = TAILDIR
a1.sources.r1.filegroups = f1
a1.sources.r1.filegroups.f1 = ${sys:user.dir}/in.log
a1.sources.r1.positionFile = ${sys:user.dir}/position.json
a1.sources.r1.interceptors = i1
a1.sources.r1.interceptors.i1.type = regex_extractor
a1.sources.r1.interceptors.i1.regex = ^(\\d+) (\\S+)
a1.sources.r1.interceptors.i1.serializers = t k
a1.sources.r1.interceptors.i1.serializers.t.name = timestamp
a1.sources.r1.interceptors.i1.serializers.k.name = key
`

// standard keeps the codec's extension on in-use files, so that Hadoop can read them.
const standard = tail + `
a1.sources.r1.channels = c1
a1.channels = c1
a1.channels.c1.type = memory
a1.channels.c1.capacity = 50000
a1.sinks = k1
a1.sinks.k1.type = hdfs
a1.sinks.k1.channel = c1
a1.sinks.k1.hdfs.path = ${sys:path}/%{key}
a1.sinks.k1.hdfs.inUsePrefix = _
a1.sinks.k1.hdfs.emptyInUseSuffix = true
a1.sinks.k1.hdfs.rollSize = 0
a1.sinks.k1.hdfs.rollInterval = ${sys:rollInterval:-0}
a1.sinks.k1.hdfs.rollCount = ${sys:rollCount:-0}
a1.sinks.k1.hdfs.callTimeout = ${sys:callTimeout:-30000}
a1.sinks.k1.hdfs.fileType = CompressedStream
a1.sinks.k1.hdfs.codeC = gzip
`

const (
	proxied    = standard + "a1.sinks.k1.hdfs.proxyUser = ${sys:proxy:-}\n"
	kerberized = proxied + "a1.sinks.k1.hdfs.kerberosPrincipal = flume\na1.sinks.k1.hdfs.kerberosKeytab = ${sys:keytab}\n"
)

var (
	building sync.Mutex
	binaries = map[string]string{}
)

func build(t *testing.T, config string) string {
	t.Helper()
	building.Lock()
	defer building.Unlock()
	if binaries[config] == "" {
		kept := filepath.Join(scratch, fmt.Sprint("agent-", len(binaries)))
		must(t, os.Rename(harness.Build(t, config), kept))
		binaries[config] = kept
	}
	return binaries[config]
}

// flow is an agent and its input.
type flow struct {
	*harness.Process
	t       *testing.T
	binary  string
	options harness.Options
	sent    []string
}

// newFlow takes -D arguments and environment variables.
func newFlow(t *testing.T, config, conf, path string, settings ...string) *flow {
	t.Helper()
	f := &flow{t: t, binary: build(t, config)}
	f.options = harness.Options{Dir: t.TempDir(), Env: []string{"HADOOP_CONF_DIR=" + conf}, Args: []string{"--stop-timeout=50s", "-Dpath=" + path}}
	for _, s := range settings {
		if strings.HasPrefix(s, "-D") {
			f.options.Args = append(f.options.Args, s)
		} else {
			f.options.Env = append(f.options.Env, s)
		}
	}
	return f.start()
}

func (f *flow) start() *flow {
	f.t.Helper()
	f.Process = harness.StartAgent(f.t, f.binary, f.options)
	return f
}

func (f *flow) stop() {
	f.t.Helper()
	if status := f.Stop(); status != 0 || strings.Contains(f.Log(), "could not close") {
		f.t.Fatalf("the stop was not clean: status %d", status)
	}
}

// check runs the agent with --check, and wants a pattern in what it prints.
func (f *flow) check(want string) {
	f.t.Helper()
	options := f.options
	options.Args = append([]string{"--check"}, options.Args...)
	p := harness.Start(f.t, f.binary, options)
	if p.Wait(); !regexp.MustCompile(want).MatchString(p.Log()) {
		f.t.Errorf("--check does not say %q", want)
	}
}

// send writes n lines that hardly shrink, with each of the keys in turn.
func (f *flow) send(n int, keys ...string) {
	f.t.Helper()
	lines := make([]string, n)
	for i := range lines {
		lines[i] = fmt.Sprintf("1709600825678 %s %08d %x", keys[i%len(keys)], len(f.sent)+i, []uint64{rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64(), rand.Uint64()})
	}
	appendLines(f.t, f.options.Dir, lines...)
	f.sent = append(f.sent, lines...)
}

// deliver sends lines, and waits until Hadoop can read all that were sent.
func (f *flow) deliver(c *cluster, dir string, n int, keys ...string) {
	f.t.Helper()
	f.send(n, keys...)
	c.await(f.t, dir, len(f.sent))
}

// finish stops the agent, and checks that dir has each line once.
func (f *flow) finish(c *cluster, dir string) {
	f.t.Helper()
	f.stop()
	c.holds(f.t, dir, f.sent, false)
}

func appendLines(t *testing.T, dir string, lines ...string) {
	t.Helper()
	file, err := os.OpenFile(dir+"/in.log", os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	must(t, err)
	_, err = file.WriteString(strings.Join(lines, "\n") + "\n")
	must(t, errors.Join(err, file.Close()))
}
