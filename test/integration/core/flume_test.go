//go:build integration && unix

// Package core_test gives one file and one input to Flume 1.11 and to flumec, and
// compares what the basic components make of them.
package core_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

const input = "GET /a 200 2024-03-05 01:07\nPOST /日志 500 2024-11-03 01:30\r\n\nGET /b?card=1234-5678 404\rlast, with no newline"

// flow is a source r, with channels c and d that empty into folders of their names.
type flow struct {
	name, keys string // Each key begins with r, k (the sink of c) or g (a group of k and j).
	c, d       int    // how many lines come out of each channel
}

const cat = "r.type = exec\nr.command = cat input\nr.batchSize = 1\n"

func intercept(keys string) string {
	return cat + "r.interceptors = i\n" + strings.ReplaceAll("\n"+keys, "\n", "\nr.interceptors.i.")
}

const method = cat + `r.interceptors = i
r.interceptors.i.type = regex_extractor
r.interceptors.i.regex = ^([A-Z]+)
r.interceptors.i.serializers = s
r.interceptors.i.serializers.s.name = method
`

var flows = []flow{
	{"netcat", "r.type = netcat\nr.bind = 127.0.0.1\nr.port = ${sys:port}\nr.max-line-length = 8", 4, 0},
	{"exec", cat, 5, 0},
	{"shell", "r.type = exec\nr.shell = /bin/sh -c\nr.command = for w in 'a  b' ${UNSET:-c}; do echo \"${w}\"; done", 2, 0},
	{"seq", "r.type = seq\nr.totalEvents = 7\nr.batchSize = 3", 7, 0},
	{"stress", "r.type = org.apache.flume.source.StressSource\nr.size = 3\nr.batchSize = 2\nr.maxTotalEvents = 5", 5, 0},
	{"timestamp", intercept("type = TIMESTAMP\nheaderName = at"), 5, 0},
	{"hostIP", intercept("type = host"), 5, 0},
	{"hostName", intercept("type = host\nuseIP = false\nhostHeader = h"), 5, 0},
	{"static", intercept("type = static\nkey = \\u65e5\nvalue ="), 5, 0},
	{"uuid", intercept("type = org.apache.flume.sink.solr.morphline.UUIDInterceptor$Builder\nprefix = x-"), 5, 0},
	{"keep", intercept("type = regex_filter\nregex = [45]0\\\\d"), 2, 0},
	{"exclude", intercept("type = regex_filter\nregex = ^GET\nexcludeEvents = true"), 3, 0},
	{"replace", intercept("type = search_replace\nsearchPattern = \\\\d{4}-(?<end>\\\\d{4})|^$\nreplaceString = \\\\$-${end}"), 5, 0},
	{"erase", intercept("type = search_replace\nsearchPattern = \\\\s+\nreplaceString ="), 5, 0},
	{"extract", intercept(`type = regex_extractor
regex = /(\\S+) \\d+ (.+:..)
serializers = a b
serializers.a.name = path
serializers.b.name = when
serializers.b.type = org.apache.flume.interceptor.RegexExtractorInterceptorMillisSerializer
serializers.b.pattern = yyyy-MM-dd HH:mm`), 5, 0},
	{"remove", cat + `r.interceptors = a b c d e f g x
r.interceptors.a.type = static
r.interceptors.b.type = static
r.interceptors.b.key = one
r.interceptors.c.type = static
r.interceptors.c.key = two
r.interceptors.d.type = static
r.interceptors.d.key = tmp1
r.interceptors.e.type = static
r.interceptors.e.key = tmp1x
r.interceptors.f.type = static
r.interceptors.f.key = tmp1x
r.interceptors.f.value = preserved, so unseen
r.interceptors.g.type = timestamp
r.interceptors.x.type = remove_header
r.interceptors.x.withName = timestamp
r.interceptors.x.fromList = one , two
r.interceptors.x.matching = tmp\\d`, 5, 0},
	{"references", intercept(`type = static
value = ${env:WHO}|${sys:site}|${env:NONE:-${sys:none:-deep}}|$${env:WHO}|${BARE}|${vars['WHO']}|${ask["pw"]}|${x`), 5, 0},
	{"replicating", cat + "r.selector.optional = %d", 5, 5},
	{"multiplexing", method + `r.selector.type = multiplexing
r.selector.header = method
r.selector.mapping.GET = %c
r.selector.optional.GET = %c %d
r.selector.optional.POST = %c
r.selector.default = %d`, 3, 5},
	{"unmatched", method + "r.selector.type = multiplexing\nr.selector.header = method\nr.selector.mapping.GET = %c\nr.selector.mapping.POST = %d", 2, 1},
	{"text", cat + "k.sink.serializer = text\nk.sink.pathManager.prefix = p-\nk.sink.pathManager.extension = log", 5, 0},
	{"joined", intercept("type = search_replace\nsearchPattern = (newline)$\nreplaceString = $1\\n.") +
		"\nk.sink.serializer.appendNewline = false\nk.sink.pathManager = ROLLTIME", 1, 0},
	// The input file is in the way of the first sink's folder.
	{"failover", cat + "j.sink.directory = input/x\ng.processor.type = failover\ng.processor.priority.%j = 9\ng.processor.priority.%k = 1", 5, 0},
	{"standby", cat + "j.sink.directory = out/standby/d\ng.processor.type = failover\ng.processor.priority.%j = -3\ng.processor.priority.%k = 1", 5, 0},
	{"balance", cat + "j.sink.directory = input/x\ng.processor.type = load_balance\ng.processor.backoff = true", 5, 0},
}

// config returns one agent that has every flow, and a logger sink.
func config() string {
	text := `a1.configfilters = vars ask
a1.configfilters.vars.type = env
a1.configfilters.ask.type = external
a1.configfilters.ask.command = echo asked for
a1.sources.log.type = exec
a1.sources.log.command = cat input
a1.sources.log.interceptors = i
a1.sources.log.interceptors.i.type = static
a1.sources.log.channels = log
a1.channels.log.type = memory
a1.channels.log.keep-alive = 0
a1.sinks.log.type = logger
a1.sinks.log.channel = log
`
	sources, channels, sinks, groups := "log", "log", "log", ""
	for _, f := range flows {
		n, own := f.name, ""
		sink := func(name, channel string) {
			sinks += " " + n + name
			text += fmt.Sprintf("%[1]stype = file_roll\n%[1]schannel = %[2]s%[3]s\n%[1]ssink.directory = out/%[2]s/%[3]s\n"+
				"%[1]ssink.serializer = header_and_text\n%[1]ssink.rollInterval = 0\n", "a1.sinks."+n+name+".", n, channel)
		}
		for _, c := range []string{"c", "d"}[:1+min(f.d, 1)] {
			own += " " + n + c
			text += fmt.Sprintf("a1.channels.%s.type = memory\na1.channels.%[1]s.keep-alive = 0\n", n+c)
			sink(map[string]string{"c": "k", "d": "l"}[c], c)
		}
		if strings.Contains(f.keys, "\ng.") {
			sink("j", "c")
			groups += " " + n
			text += fmt.Sprintf("a1.sinkgroups.%s.sinks = %[1]sj %[1]sk\n", n)
		}
		sources, channels = sources+" "+n, channels+own
		text += strings.NewReplacer(
			"\nr.", "\na1.sources."+n+".", "\nk.", "\na1.sinks."+n+"k.", "\nj.", "\na1.sinks."+n+"j.", "\ng.", "\na1.sinkgroups."+n+".",
			"%c", n+"c", "%d", n+"d", "%j", n+"j", "%k", n+"k",
		).Replace("\nr.channels =" + own + "\n" + f.keys + "\n")
	}
	return text + fmt.Sprintf("a1.sources = %s\na1.channels = %s\na1.sinks = %s\na1.sinkgroups = %s\n", sources, channels, sinks, groups)
}

var (
	unique   = regexp.MustCompile(`at=\d{13}\b|id=x-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}\b`)
	fileTime = regexp.MustCompile(`\d{13,14}`)
	logged   = regexp.MustCompile(`Event: \{ .* \}`)
)

// observe runs an agent, and returns all that it put out, by where.
func observe(t *testing.T, start func(harness.Options) *harness.Process) map[string][]string {
	dir, port := t.TempDir(), harness.FreePort(t)
	harness.WriteFile(t, filepath.Join(dir, "input"), input)
	for _, f := range flows {
		for _, c := range []string{"c", "d"} {
			if err := os.MkdirAll(filepath.Join(dir, "out", f.name, c), 0o777); err != nil {
				t.Fatal(err)
			}
		}
	}
	p := start(harness.Options{
		Dir: dir, Env: []string{"WHO=ada"},
		Args: []string{fmt.Sprint("-Dport=", port), "-Dsite=north", "-Duser.timezone=America/New_York"},
	})
	seen := map[string][]string{}
	for _, text := range []string{"one\r\n\n日志日志日志日\nunended", "1234567\n12345678"} {
		conn := harness.Dial(t, port).(*net.TCPConn)
		_, err := io.WriteString(conn, text)
		if err != nil || conn.CloseWrite() != nil {
			t.Fatal("cannot send: ", err)
		}
		replies, _ := io.ReadAll(conn) // A refusal may end in a reset.
		seen["replies"] = append(seen["replies"], string(replies))
	}
	for _, f := range flows {
		harness.WaitLines(t, filepath.Join(dir, "out", f.name, "c"), f.c)
		harness.WaitLines(t, filepath.Join(dir, "out", f.name, "d"), f.d)
	}
	agenttest.Eventually(t, "the logger's events", func() bool { return len(logged.FindAllString(p.Log(), -1)) >= 5 })
	p.Kill()
	seen["logger"] = logged.FindAllString(p.Log(), -1)

	for _, f := range flows {
		for c, want := range map[string]int{"c": f.c, "d": f.d} {
			folder, where := filepath.Join(dir, "out", f.name, c), f.name+"/"+c
			for _, line := range harness.SortHeaders(harness.ReadLines(t, folder)) {
				seen[where] = append(seen[where], unique.ReplaceAllString(line, "UNIQUE"))
			}
			if len(seen[where]) != want {
				t.Errorf("%s has %q, want %d lines", where, seen[where], want)
			}
			if names, _ := filepath.Glob(filepath.Join(folder, "*")); want > 0 {
				shape := fileTime.ReplaceAllStringFunc(filepath.Base(names[0]), func(s string) string { return strings.Repeat("9", len(s)) })
				seen[where+" name"] = []string{shape}
			}
		}
	}
	return seen
}

func TestAgainstFlume(t *testing.T) {
	want := observe(t, func(o harness.Options) *harness.Process { return harness.StartFlume(t, config(), o) })
	got := observe(t, func(o harness.Options) *harness.Process { return harness.StartAgent(t, harness.Build(t, config()), o) })
	for where := range want {
		if !slices.Equal(got[where], want[where]) {
			t.Errorf("%s:\nflumec %q\nFlume  %q", where, got[where], want[where])
		}
	}
}
