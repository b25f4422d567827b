//go:build integration

package monitor

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flumec/flumec/compiler"
	"github.com/flumec/flumec/internal/harness"
)

const picky = `package demo;

import java.util.List;
import org.apache.flume.Context;
import org.apache.flume.Event;
import org.apache.flume.interceptor.Interceptor;

public class Picky implements Interceptor, Interceptor.Builder {
  private String word;

  public void configure(Context context) { word = context.getString("word"); }
  public Interceptor build() { return this; }
  public void initialize() {}
  public void close() {}

  public Event intercept(Event event) {
    String body = new String(event.getBody());
    if (body.equals("bad " + word)) throw new IllegalArgumentException("cannot parse");
    if (body.equals("drop " + word)) return null;
    event.getHeaders().put("last", word);
    return event;
  }

  public List<Event> intercept(List<Event> events) {
    events.removeIf(event -> intercept(event) == null);
    return events;
  }
}
`

const withJava = `
a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = netcat
a1.sources.r1.bind = 127.0.0.1
a1.sources.r1.port = %d
a1.sources.r1.channels = c1
a1.sources.r1.interceptors = one two native
a1.sources.r1.interceptors.one.type = demo.Picky
a1.sources.r1.interceptors.one.word = one
a1.sources.r1.interceptors.two.type = demo.Picky
a1.sources.r1.interceptors.two.word = two
a1.sources.r1.interceptors.native.type = regex_filter
a1.sources.r1.interceptors.native.regex = ^good
a1.channels.c1.type = memory
a1.sinks.k1.type = null
a1.sinks.k1.channel = c1
`

func TestStatusAndTapSeeEachJavaInterceptor(t *testing.T) {
	run := func(name string, args ...string) string {
		t.Helper()
		cmd := exec.Command(name, args...)
		cmd.Stderr = os.Stderr
		said, err := cmd.Output()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		return strings.TrimSpace(string(said))
	}
	dir, flume := t.TempDir(), run(harness.Script("jars"), "flume")
	source, classes, jar := filepath.Join(dir, "Picky.java"), filepath.Join(dir, "classes"), filepath.Join(dir, "picky.jar")
	harness.WriteFile(t, source, picky)
	run("javac", "-proc:none", "-cp", flume+"/*", "-d", classes, source)
	run("jar", "cf", jar, "-C", classes, ".")
	jars, err := compiler.FindJars([]string{jar}, []string{flume})
	if err != nil {
		t.Fatal(err)
	}
	port := harness.FreePort(t)
	binary := harness.BuildWith(t, fmt.Sprintf(withJava, port), compiler.Options{Jars: jars})
	p := harness.StartAgent(t, binary, harness.Options{})

	taps := map[*harness.Process]string{}
	for args, want := range map[string]string{
		"one":           `interceptor r1.one: last="one" "drop two"`,
		"two":           `interceptor r1.two: last="two" "other"`,
		"native":        `interceptor r1.native: last="two" "good"`,
		"two --dropped": `"drop two" (dropped by interceptor two)`,
		"--dropped":     `source r1: "bad one" (set aside: interceptor one threw`,
	} {
		tap := harness.Start(t, binary, harness.Options{Args: strings.Fields("tap " + args)})
		tap.WaitLog("watching")
		taps[tap] = want
	}
	fmt.Fprint(harness.Dial(t, port), "drop two\ndrop two\nbad one\nother\ngood\n")
	for tap, want := range taps {
		tap.WaitLog(want)
	}
	status := run(binary, "status", "--interval=1ms")
	const want = "interceptor r1.one: 0 dropped, 1 failed\ninterceptor r1.two: 2 dropped, 0 failed\ninterceptor r1.native: 1 dropped, 0 failed\n"
	if !strings.Contains(status, want) {
		t.Errorf("the status is:\n%s", status)
	}
	p.Stop()
}
