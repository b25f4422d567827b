//go:build integration && unix

// Package morphline_test compares compiled morphlines with Flume's own interceptor.
package morphline_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agenttest"
)

var documents = []string{
	`{"user":{"name":"Zo\u00eb \"Z\"","age":7,"at":[1.50,{"x":null}]},"tags":["a",true,1e7,-0,0.0001],"items":[{"id":1},{"no":2},{"id":"two"},3],"n":1}`,
	`{ "n" : "1", "user" : {"name":"a", "b":"\u0001\/\n", "name":"b"}, "tags":"none", "n2":123456789012345678901234567890 }`,
	`[{"n":1.0}]`, `[]`, `{"n":1} {"n":2}`, `[{"n":1},{"n":2}]`, `{"n":`, `"text"`, ` `, `{"n":null}`,
	`{"user":{` + strings.Repeat(`"a":1,"b":2,`, 3) + manyKeys(50) + manyKeys(40) + `"k45":"last"}}`,
}

func manyKeys(n int) (members string) {
	for i := range n {
		members += fmt.Sprintf(`"k%d":%d,`, i, n+i)
	}
	return members
}

// bodies has the input of each morphline of testdata/morphlines.conf.
var bodies = map[string][]string{
	"hocon":     {"x"},
	"empty":     {"unchanged\n"},
	"readLine":  {"head\r\n# note\r\n\r\ncafé\r", "head\none\ntwo", "head", "\nsecond"},
	"noCharset": {"x"},
	"mime":      {"café"},
	"syslog": {
		"<34>Oct 11 22:14:15 10.1.2.3 su[77]: failed for 名字", "<0>Feb  4 01:02:03 web /usr/bin/cron: ", "<5>Oct 11 22:14:15 web a: b",
		"<34>Foo 11 22:14:15 web su: no month", "not syslog",
	},
	"substrings":  {"a=2 bb= cc=3", "a=1", "a=1 b=1", "a=2 d=3", "none"},
	"conditions":  {"ab", "ax", "abort", "drop", "other"},
	"rules":       {"one", "two", "three", "four"},
	"sharedRules": {"one", "two", "three"},
	"paths":       documents,
	"nested":      documents,
	"split":       {"a=1, b : 2 ,,c==3;d,e=, =f", ",", " x ", ",,a,", "k=v=w"},
	"replace":     {" a.b 12. ab -3 a. ", "名b字"},
	"translate":   {"a.b", "yes", "no"},
	"times": {
		"2024-03-05T10:11:12.345Z", "2024-03-05T10:11:12Z", "2024-03-05", "2024-03-05 12:00:00", "2024-03-05 23:00:00", "2024-13-40",
		"Tue Mar 5 10:11:12 PST 2024", "Tue, 05-Mar-94 10:11:12 GMT", "Tue, 05 Mar 2024 10:11:12 +0800", "2024-03-05 and more",
	},
	"epochs":  {"05/Mar/24:10:11:12 -0700", "1700000000", "-1", "1.5"},
	"stamps":  {"x"},
	"remove":  {"x"},
	"order":   {"old"},
	"several": {"one", "one two"},
}

var unrepeatable = regexp.MustCompile(`timestamp=\d{13}|id-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}`)

// normal sorts an event's headers, and hides the time and random ids.
func normal(event string) string {
	headers, body, ok := strings.Cut(event, "} <BODY>")
	if !ok {
		return event
	}
	pieces := strings.Split(unrepeatable.ReplaceAllString(headers[1:], "hidden"), ", ")
	return fmt.Sprintf("%q %q", slices.Sorted(slices.Values(pieces)), body)
}

func writeInput(t *testing.T, dir string) (names []string) {
	for id, all := range bodies {
		for n, body := range all {
			names = append(names, fmt.Sprint(id, ".", n))
			harness.WriteFile(t, filepath.Join(dir, id, names[len(names)-1]), body)
		}
	}
	return names
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return string(out)
}

func flume(t *testing.T) map[string]string {
	in, path := t.TempDir(), ""
	writeInput(t, in)
	for _, pom := range []string{"flume", "morphline"} {
		path += strings.TrimSpace(output(t, exec.Command(harness.Script("jars"), pom))) + "/*:"
	}
	java := exec.Command("java", "-XX:TieredStopAtLevel=1", "-Dfile.encoding=UTF-8", "-Dlog4j.configurationFile="+harness.Script("log4j2.properties"),
		"-cp", path, "Oracle.java", in)
	java.Dir = "testdata"
	results := map[string]string{}
	for result := range strings.SplitSeq(strings.TrimSuffix(output(t, java), "<END>\n"), "<END>\n") {
		name, event, _ := strings.Cut(result, " ")
		results[name] = normal(event)
	}
	return results
}

func config() string {
	text := `
a1.channels = c1
a1.channels.c1.type = memory
a1.sinks = k1
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = out
a1.sinks.k1.sink.serializer = header_and_text
a1.sinks.k1.channel = c1
a1.sources = ` + strings.Join(slices.Sorted(maps.Keys(bodies)), " ")
	for id := range bodies {
		text += strings.ReplaceAll(`
a1.sources.ID.type = spooldir
a1.sources.ID.spoolDir = in/ID
a1.sources.ID.basenameHeader = true
a1.sources.ID.deserializer = org.apache.flume.sink.solr.morphline.BlobDeserializer$Builder
a1.sources.ID.channels = c1
a1.sources.ID.interceptors = m marks
a1.sources.ID.interceptors.m.type = org.apache.flume.sink.solr.morphline.MorphlineInterceptor$Builder
a1.sources.ID.interceptors.m.morphlineFile = testdata/morphlines.conf
a1.sources.ID.interceptors.m.morphlineId = ID
a1.sources.ID.interceptors.m.morphlineVariable.SITE = given
a1.sources.ID.interceptors.marks.type = template
a1.sources.ID.interceptors.marks.bodyPrefix = <BODY>
a1.sources.ID.interceptors.marks.bodySuffix = <END>%{basename}<END>`, "ID", id)
	}
	return text
}

func TestAgainstFlume(t *testing.T) {
	want := flume(t)

	dir := t.TempDir()
	names := writeInput(t, dir+"/in")
	agent := harness.BuildWith(t, config(), compiler.Options{ReadFile: os.ReadFile, ReadDir: os.ReadDir})
	p := harness.StartAgent(t, agent, harness.Options{Dir: dir})
	agenttest.Eventually(t, "every file to be read", func() bool {
		done, _ := filepath.Glob(dir + "/in/*/*.COMPLETED")
		return len(done) == len(names)
	})
	p.Stop()

	got := map[string]string{}
	pieces := strings.Split(strings.Join(harness.ReadLines(t, dir+"/out"), "\n"), "<END>")
	for pair := range slices.Chunk(pieces[:len(pieces)-1], 2) {
		got[pair[1]] = normal(strings.TrimPrefix(pair[0], "\n"))
	}
	// Where Flume throws, and so fails the whole batch, the agent sets the one event aside.
	rejected := exec.Command(agent, "channel", "rejected")
	rejected.Dir, rejected.Env = dir, append(os.Environ(), "HOME="+dir)
	for line := range strings.Lines(output(t, rejected)) {
		var e struct{ Headers map[string]string }
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			t.Fatal(err)
		}
		got[e.Headers["basename"]] = "refused"
	}

	slices.Sort(names)
	for _, name := range names {
		if got[name] == "" {
			got[name] = "dropped"
		}
		if got[name] != want[name] {
			t.Errorf("%s:\nflumec %s\nFlume  %s", name, got[name], want[name])
		}
	}
	if logged := `record [{basename=[syslog.2], host=[web], message=[<5>Oct 11 22:14:15 web a: b], pri=[other], program_name=[a], text=[b], ` +
		`timestamp=[1970-10-12T05:14:15.000Z]}] of [other]`; !strings.Contains(p.Log(), logged) || strings.Contains(p.Log(), "quiet") {
		t.Errorf("the log must have %s, and nothing of logDebug", logged)
	}
}
