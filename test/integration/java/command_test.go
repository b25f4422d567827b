//go:build integration && linux

package java

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/harness"
)

var warehouse = keys(`
	sources = r1
	channels = c1
	sinks = k1
	channels.c1.type = memory
	[sources.r1]
	type = spooldir
	channels = c1
	spoolDir = in
	interceptors = etl time
	interceptors.etl.type = traps.Warehouse$Objects
	interceptors.time.type = traps.Warehouse$Time
	[sinks.k1]
	type = file_roll
	channel = c1
	sink.directory = out
	sink.serializer = header_and_text`)

const awkward = `{"ts":1700000000000,"a":[1,{"b":null}]}

null
{'ts':'17'}
{ts:17}
{"ts":17,}
{,"a":[1,,2,],,"ts":18}
{"a":/*b*/1,"ts":19}
{"a":"	","ts":20}
{"ts":0021}
{"ts":22L,"a":1.5F,"b":NaN,"c":undefined,"d":new Date(1)}
{"ts":"\x41\'中"}
{"ts":null}
{1:2,"ts":23}
{"ts":24} {"ts":25}
{"ts":26 "a":1}
{"ts":bare}
{"ts":"\q"}
[1,2]
"text"
plain text
`

// compare runs flumec try --compare on a sample, with the keys of the two built-ins.
func compare(t *testing.T, builtIns, sample string) (string, error) {
	dir := t.TempDir()
	harness.WriteFile(t, dir+"/agent.properties", warehouse)
	harness.WriteFile(t, dir+"/built-ins.properties", keys("[sources.r1.interceptors]\netl.objectsOnly = true\ntime.headers.timestamp = ts\n"+builtIns))
	harness.WriteFile(t, dir+"/flumec.conf", strings.Join([]string{
		"jar " + trapsJar(t), "jar " + lib(t, "fastjson"), "jar " + lib(t, "flume"),
		"map traps.Warehouse$Objects=json_filter", "map traps.Warehouse$Time=json_extractor",
	}, "\n"))
	cmd := exec.Command(flumec(t), "try", "--compare", "agent.properties", "built-ins.properties")
	cmd.Dir = dir
	cmd.Stdin = strings.NewReader(sample)
	return output(cmd)
}

func TestTheWayOffFastjson(t *testing.T) {
	if _, err := compare(t, "", awkward); err == nil || !strings.Contains(err.Error(), "12 of 21 events differ") {
		t.Errorf("with the strict syntax: %v", err)
	}

	// Lines that a crash has cut short, or from which it has taken a piece.
	const whole = `{"page":{"id":7,"tags":["a","b"],"seen":true},"ts":1700000000}`
	sample := awkward
	random := rand.New(rand.NewPCG(1, 2))
	for n := 1; n < len(whole); n++ {
		sample += whole[:n] + "\n" + whole[:n] + whole[n+random.IntN(len(whole)-n):] + "\n"
	}
	if _, err := compare(t, "etl.syntax = fastjson\ntime.syntax = fastjson", sample); err != nil {
		t.Error(err)
	}
}

func TestFlumecAgentFindsTheJars(t *testing.T) {
	home := t.TempDir()
	harness.WriteFile(t, home+"/conf/flume.conf", warehouse)
	harness.WriteFile(t, home+"/in/log", "broken\n{ts:5}\n")
	must(t, os.MkdirAll(home+"/plugins.d/mine/lib", 0o777))
	must(t, os.Symlink(trapsJar(t), home+"/plugins.d/mine/lib/traps.jar"))
	must(t, os.Symlink(lib(t, "fastjson"), home+"/plugins.d/mine/libext"))
	must(t, os.Symlink(lib(t, "flume"), home+"/lib"))
	p := harness.Start(t, flumec(t), harness.Options{
		Dir: home, Env: []string{"FLUME_HOME=", "TMPDIR=" + t.TempDir()},
		Args: []string{"agent", "-c", "conf", "-f", "conf/flume.conf", "-n", "a1", "-Xmx20m", "-Duser.home=" + home},
	})
	expectLines(t, harness.WaitLines(t, filepath.Join(home, "out"), 1), "{timestamp=5} {ts:5}")
	if status := p.Stop(); status != 0 {
		t.Errorf("the exit status is %d", status)
	}
}
