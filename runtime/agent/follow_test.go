package agent_test

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/value/late"
)

// edition is one version of the configuration of an agent with one flow.
type edition struct {
	agent         string // a1 if empty
	port, address string
	channel, sink string // c and k if empty
	sinkType      string // avro if empty
	queue         func() channel.Channel
	stateDir      string
}

// run is an agent of an edition.
type run struct {
	*agent.Agent
	agenttest.Feed
	spooler
	t   *testing.T
	log agenttest.Log
}

// spooler is a sink that knows its state folder.
type spooler struct {
	agenttest.Capture
	env sink.Env
}

func (s *spooler) Open(env sink.Env) error {
	s.env = env
	return nil
}

func (e edition) options(home string) agent.Options {
	return agent.Options{Properties: component.Properties{"user.home": home}, StateDir: e.stateDir}
}

func (e edition) wire(a *agent.Agent, in *agenttest.Feed, out *spooler) {
	queue := small(100)
	if e.queue != nil {
		queue = e.queue()
	}
	c := a.Channel(cmp.Or(e.channel, "c"), queue)
	s := a.Source("r", in).At("netcat", late.Text(e.port))
	s.SendAll(s.Route(c))
	a.Sink(cmp.Or(e.sink, "k"), out, c).At(cmp.Or(e.sinkType, "avro"), late.Text(e.address))
}

// start starts an agent whose sink is down.
func (e edition) start(t *testing.T, home string) *run {
	t.Helper()
	r := &run{t: t}
	options := e.options(home)
	options.Log = r.log.Logger()
	r.Agent = agent.New(agent.Info{Name: cmp.Or(e.agent, "a1")}, options)
	e.wire(r.Agent, &r.Feed, &r.spooler)
	r.SetDown(true)
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	return r
}

func (e edition) command(t *testing.T, home, line string) (string, error) {
	t.Helper()
	output, err := agent.RunCommand(e.options(home), func(a *agent.Agent) { e.wire(a, nil, nil) }, line)
	return timeField.ReplaceAllString(output, ""), err
}

// fill gives the agent an event that it cannot deliver, and a file in its sink's folder.
func (r *run) fill(body string) *run {
	r.t.Helper()
	dir, err := r.env.StateDir()
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "spool"), []byte(body), 0o600)
	}
	if err == nil {
		_, err = r.Out.Put(r.t.Context(), batch(body))
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return r
}

func (r *run) abort() {
	r.t.Helper()
	ctx, cancel := context.WithCancel(r.t.Context())
	cancel()
	if err := r.Stop(ctx); err != nil {
		r.t.Fatal(err)
	}
}

// outcome lets the agent deliver, stops it, and returns its events, its sink's file
// and how many leftovers it has announced.
func (r *run) outcome() (events, spool string, announced int) {
	r.t.Helper()
	dir, err := r.env.StateDir()
	if err != nil {
		r.t.Fatal(err)
	}
	text, err := os.ReadFile(filepath.Join(dir, "spool"))
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	r.SetDown(false)
	if err := errors.Join(err, r.WaitEmpty(r.t.Context()), r.Stop(r.t.Context())); err != nil {
		r.t.Fatal(err)
	}
	return strings.Join(agenttest.Bodies(r.Events()), " "), string(text), strings.Count(r.log.String(), "is left over")
}

func (r *run) expect(events, spool string, announced int) {
	r.t.Helper()
	gotEvents, gotSpool, gotAnnounced := r.outcome()
	if gotEvents != events || gotSpool != spool || gotAnnounced != announced {
		r.t.Errorf("it has the events %q, the spool %q and %d leftovers; want %q, %q and %d\n%s",
			gotEvents, gotSpool, gotAnnounced, events, spool, announced, &r.log)
	}
}

func TestStateFollowsAnEditThatKeepsOneEnd(t *testing.T) {
	t.Parallel()
	before := edition{port: "1", address: "x"}
	for name, c := range map[string]struct {
		after         edition
		events, spool string
		announced     int
	}{
		"no edit":               {before, "mine", "mine", 0},
		"a new port":            {edition{port: "2", address: "x"}, "mine", "mine", 0},
		"a new destination":     {edition{port: "1", address: "y"}, "mine", "mine", 0},
		"new names":             {edition{port: "2", address: "x", channel: "d", sink: "l"}, "mine", "mine", 0},
		"all but the port":      {edition{port: "1", address: "y", channel: "d", sink: "l"}, "mine", "mine", 0},
		"a file channel":        {edition{port: "1", address: "x", queue: func() channel.Channel { return onDisk(t, 10) }}, "mine", "mine", 0},
		"a new agent name":      {edition{agent: "web", port: "1", address: "x"}, "mine", "mine", 0},
		"a new type of sink":    {edition{port: "1", address: "x", sinkType: "http"}, "mine", "", 1},
		"another agent":         {edition{port: "2", address: "y"}, "", "", 2},
		"a neighbour":           {edition{agent: "web", port: "2", address: "x"}, "", "", 2},
		"a stranger":            {edition{agent: "web", port: "2", address: "y"}, "", "", 0},
		"a rehearsal elsewhere": {edition{port: "1", address: "x", stateDir: t.TempDir()}, "", "", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := t.TempDir()
			before.start(t, home).fill("mine").abort()
			c.after.start(t, home).expect(c.events, c.spool, c.announced)
			if c.events == "" {
				before.start(t, home).expect("mine", "mine", 0)
			}
		})
	}
}

func TestStateOfARunningAgentStays(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	first := edition{port: "1", address: "x"}.start(t, home).fill("mine")
	edition{port: "2", address: "x"}.start(t, home).expect("", "", 0)
	first.expect("mine", "mine", 0)
}

func TestStateDoesNotFollowWhenTwoFoldersMatchOrTheComponentHasItsOwn(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	one, two := edition{port: "1", address: "x"}, edition{port: "2", address: "x"}
	first, second := one.start(t, home).fill("one"), two.start(t, home).fill("two")
	first.abort()
	second.abort()
	edition{port: "3", address: "x"}.start(t, home).expect("", "", 4)
	one.start(t, home).expect("one", "one", 2)
}

func TestStateBesideAFileChannelFollowsItsSink(t *testing.T) {
	t.Parallel()
	home, dir := t.TempDir(), t.TempDir()
	queue := func() channel.Channel { return encrypted(dir) }
	edition{port: "1", address: "x", queue: queue}.start(t, home).fill("mine").abort()
	edition{port: "2", address: "x", queue: queue, sink: "renamed"}.start(t, home).expect("mine", "mine", 0)
	edition{port: "2", address: "x", queue: queue, sink: "renamed", sinkType: "http"}.start(t, home).expect("", "", 1)
	edition{port: "2", address: "x", queue: queue, sink: "renamed"}.start(t, home).expect("", "mine", 0)
}

func TestLeftoversAreListedExportedAdoptedAndDiscarded(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	edition{port: "1", address: "x"}.start(t, home).fill("mine").abort()
	after := edition{port: "2", address: "y"}
	must := func(line string) string {
		t.Helper()
		output, err := after.command(t, home, line)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		return output
	}

	listed := strings.Split(must("channel leftovers"), "\n")
	if len(listed) != 3 || !strings.Contains(listed[0], "1 saved events of channel c") || !strings.Contains(listed[1], "1 files of unfinished work of sink k (avro)") {
		t.Fatalf("it lists %q", listed)
	}
	ofChannel, _, _ := strings.Cut(listed[0], ": ")
	ofSink, _, _ := strings.Cut(listed[1], ": ")
	expectText(t, must("channel leftovers --export "+ofChannel), `{"channel":"c","headers":{},"body":"mine"}`+"\n")

	running := after.start(t, home).fill("new")
	for line, want := range map[string]string{
		"--adopt " + ofChannel:                        "stop it first",
		"--discard " + home:                           "is not one of the folders",
		"--export " + ofSink + " --discard " + ofSink: "nothing was discarded",
	} {
		if _, err := after.command(t, home, "channel leftovers "+line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", line, err)
		}
	}
	running.abort()

	must("channel leftovers --adopt " + ofChannel)
	must("channel leftovers --discard " + ofSink)
	expectText(t, must("channel leftovers"), "nothing is left over\n")
	events, spool, announced := after.start(t, home).outcome()
	if !slices.Equal(slices.Sorted(strings.FieldsSeq(events)), []string{"mine", "new"}) || spool != "new" || announced != 0 {
		t.Errorf("it has the events %q, the spool %q and %d leftovers", events, spool, announced)
	}
}

func TestCommandsSeeStateThatIsYetToFollow(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	edition{port: "1", address: "x"}.start(t, home).fill("mine").abort()
	dump, err := edition{port: "2", address: "x"}.command(t, home, "channel dump")
	if err != nil {
		t.Fatal(err)
	}
	expectText(t, dump, `{"channel":"c","headers":{},"body":"mine"}`+"\n")
}
