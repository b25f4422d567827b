//go:build integration && slow

package jms

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/certs"
	"github.com/flumec/flumec/internal/harness"
	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/source/jms"
)

type broker struct {
	factory, classpath, passwordFile string
	native, amqp, amqps              string // URLs
	certs                            *certs.Set
	options                          harness.Options
	process                          *harness.Process
}

func classpath(t *testing.T, pom string) string {
	jars, err := exec.Command(harness.Script("jars"), pom).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(jars)) + "/*"
}

func newBroker(t *testing.T, kind, factory string) *broker {
	ports := []string{fmt.Sprint(harness.FreePort(t)), fmt.Sprint(harness.FreePort(t)), fmt.Sprint(harness.FreePort(t))}
	b := &broker{
		factory: factory, classpath: classpath(t, kind), passwordFile: filepath.Join(t.TempDir(), "password"), certs: certs.New(t),
		native: "tcp://127.0.0.1:" + ports[0], amqp: "amqp://127.0.0.1:" + ports[1], amqps: "amqps://127.0.0.1:" + ports[2],
	}
	harness.WriteFile(t, b.passwordFile, "throwaway\r\n")
	b.options.Args = slices.Concat([]string{kind, t.TempDir()}, ports,
		[]string{"-Djavax.net.ssl.keyStore=" + b.certs.Server.JKS, "-Djavax.net.ssl.keyStorePassword=" + certs.Password})
	b.start(t)
	return b
}

func (b *broker) start(t *testing.T) {
	b.process = harness.Start(t, harness.Script("jms"), b.options)
	b.process.WaitLog("broker started")
}

func (b *broker) send(t *testing.T, jobs ...string) {
	t.Helper()
	args := append([]string{"-XX:TieredStopAtLevel=1", "-cp", b.classpath, "testdata/Send.java", b.factory, b.native}, jobs...)
	if out, err := exec.Command("java", args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func (b *broker) config(kind, name string) jms.Config {
	return jms.Config{ProviderURL: b.amqp, Type: kind, Destination: name, UserName: "flume", PasswordFile: b.passwordFile, BatchSize: 100}
}

func (b *broker) file(url, queue string) string {
	return fmt.Sprintf(`a1.sources = r
a1.channels = c
a1.sinks = k
a1.sources.r.type = jms
a1.sources.r.channels = c
a1.sources.r.initialContextFactory = %s
a1.sources.r.providerURL = %s
a1.sources.r.destinationName = %s
a1.sources.r.destinationType = QUEUE
a1.sources.r.userName = flume
a1.sources.r.passwordFile = %s
a1.channels.c.type = memory
a1.channels.c.capacity = 10000
a1.sinks.k.type = file_roll
a1.sinks.k.channel = c
a1.sinks.k.sink.directory = .
a1.sinks.k.sink.serializer = header_and_text
`, b.factory, url, queue, b.passwordFile)
}

func flow(t *testing.T, c jms.Config) *agenttest.Flow {
	f := (&agenttest.Flow{Source: jms.New(c)}).Start(t)
	f.WaitLog("subscribed")
	return f
}

func take(t *testing.T, f *agenttest.Flow, want ...string) {
	t.Helper()
	// A broker may change the order of what it sends again.
	got := agenttest.Bodies(f.Take(len(want)))
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		t.Errorf("got %.20q, want %.20q", got, want)
	}
}

func numbered(n int) (bodies []string) {
	for i := range n {
		bodies = append(bodies, fmt.Sprint("m", i))
	}
	return bodies
}

// holdsOne is a sink that cannot deliver the message m7.
type holdsOne struct{ agenttest.Capture }

func (h *holdsOne) Write(ctx context.Context, b *sink.Batch) error {
	var others sink.Batch
	for i, e := range b.Events {
		if string(e.Body) == "m7" {
			b.Hold(i, errors.New("its bucket is stuck"))
		} else {
			others.Events = append(others.Events, e)
		}
	}
	return h.Capture.Write(ctx, &others)
}

// exercise tests what must hold for every broker.
func exercise(t *testing.T, b *broker) {
	durable := b.config("topic", "news")
	durable.Durable, durable.ClientID, durable.Subscription = true, "agent", "all"
	flow(t, durable).Stop()
	selecting := b.config("topic", "news")
	selecting.Selector = "n = 1 OR n = 3"
	live := flow(t, selecting)

	b.send(t, "topic:news:subscribe", "topic:news:4", "queue:work:2500", "queue:types:types")
	take(t, live, "m1", "m3")
	live.Stop()
	returned := flow(t, durable)
	take(t, returned, numbered(4)...)
	returned.Stop()

	// A subscription that a Java client made, as Flume does, keeps its backlog.
	durable.ClientID, durable.Subscription, durable.Selector = "java", "old", "n > 1"
	heir := flow(t, durable)
	take(t, heir, "m2", "m3")
	heir.Stop()

	// What a memory channel had not delivered comes again, and what it had does not.
	stuck := &agenttest.Flow{Source: jms.New(b.config("queue", "work"))}
	stuck.SetDown(true)
	stuck.Start(t)
	agenttest.Eventually(t, "a put", func() bool { return stuck.Metric("c1", "ChannelSize") >= 100 })
	stuck.Abort()
	working := flow(t, b.config("queue", "work"))
	take(t, working, numbered(2500)...)
	working.Stop()

	// Nor does what it had delivered ahead of a message that waited.
	b.send(t, "queue:work:300")
	options, choosy := agent.Options{StateDir: t.TempDir()}, new(holdsOne)
	scattered := (&agenttest.Flow{Source: jms.New(b.config("queue", "work")), Sink: choosy, Options: options}).Start(t)
	agenttest.Eventually(t, "the other messages", func() bool { return choosy.Count() == 299 })
	scattered.Abort()
	resumed := (&agenttest.Flow{Source: jms.New(b.config("queue", "work")), Options: options}).Start(t)
	b.send(t, "queue:work:1")
	take(t, resumed, "m7", "m0")
	resumed.Stop()

	outlasting := flow(t, b.config("queue", "work"))
	b.process.Stop()
	outlasting.WaitLog("failing, will retry")
	b.start(t)
	b.send(t, "queue:work:1")
	take(t, outlasting, "m0")
	if outlasting.Stop(); outlasting.Count() != 0 {
		t.Error("acknowledged messages came again")
	}

	binary := harness.Build(t, b.file(fmt.Sprintf("failover:(amqp://127.0.0.1:%d,%s)", harness.FreePort(t), b.amqps), "types"))
	trust := "-Djavax.net.ssl.trustStore=" + b.certs.Trust.PEM
	check := func(status int, args ...string) {
		t.Helper()
		if p := harness.Start(t, binary, harness.Options{Args: append(args, "--check")}); p.Wait() != status {
			t.Errorf("--check %q did not exit with %d", args, status)
		}
	}
	check(1)
	harness.WriteFile(t, b.passwordFile, "wrong")
	check(1, trust)
	harness.WriteFile(t, b.passwordFile, "throwaway")
	check(0, trust)

	out := t.TempDir()
	harness.StartAgent(t, binary, harness.Options{Args: []string{trust, "-Duser.home=" + t.TempDir()}, Dir: out})
	got, want := harness.WaitLines(t, out, 5), append(slices.Clone(converted), `{} {"n":1}`)
	got[2] = strings.TrimSuffix(got[2], "\x79") // ActiveMQ ends an object with a reset marker.
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

// converted is what Flume makes of the types that Send.java sends, but for the map.
var converted = []string{"{b=true, d=1.5E10, f=2.0, l=1099511627776, s=x, y=-3} héllo", "{} \x01\xff", "{} \xac\xed\x00\x05t\x00\x01o", "{} "}

func TestArtemis(t *testing.T) {
	exercise(t, newBroker(t, "artemis", "org.apache.activemq.artemis.jndi.ActiveMQInitialContextFactory"))
}

func TestActiveMQ(t *testing.T) {
	exercise(t, newBroker(t, "activemq", "org.apache.activemq.jndi.ActiveMQInitialContextFactory"))
}

func TestBesideFlume(t *testing.T) {
	const events = 20_000
	b := newBroker(t, "activemq", "org.apache.activemq.jndi.ActiveMQInitialContextFactory")
	theirs, ours := t.TempDir(), t.TempDir()
	flume := harness.StartFlume(t, b.file(b.native, "flume")+"a1.sinks.k.sink.directory = "+theirs,
		harness.Options{Env: []string{"FLUME_CLASSPATH=" + classpath(t, "flume-jms")}, Args: []string{"-DJndiAllowedProtocols=tcp"}})
	agent := harness.StartAgent(t, harness.Build(t, b.file(b.amqp, "ours")+"a1.sinks.k.sink.directory = "+ours), harness.Options{})

	jobs := []string{"queue:flume:types", fmt.Sprint("queue:flume:", events), fmt.Sprint("queue:ours:", events)}
	b.send(t, jobs...)
	if got := harness.SortHeaders(harness.WaitLines(t, theirs, 5+events)[:4]); !slices.Equal(got, converted) {
		t.Errorf("Flume gave %q", got)
	}
	harness.WaitLines(t, ours, events)
	flumeWarm, agentWarm := harness.CPUTime(t, flume), harness.CPUTime(t, agent)
	b.send(t, jobs[1:]...)
	if !slices.Equal(harness.WaitLines(t, ours, 2*events), harness.WaitLines(t, theirs, 5+2*events)[5:]) {
		t.Error("the events differ from Flume's")
	}
	t.Logf("CPU for %d events, once warm: %v, and Flume %v", events, harness.CPUTime(t, agent)-agentWarm, harness.CPUTime(t, flume)-flumeWarm)
}
