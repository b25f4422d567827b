//go:build unix

package inuse_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk/disktest"
	"github.com/flumec/flumec/runtime/internal/store/journal"
	"github.com/flumec/flumec/runtime/internal/store/localfile"
	"github.com/flumec/flumec/runtime/sink"
)

// This is the rig for a whole path: a source that claims, a file channel and sinks, in a real
// agent. The channel's disk is in memory, and the sinks write real files whose syncs are watched.

const (
	pathEvents = 40
	pathBatch  = 8
)

// step is a part of the protocol, which a test can take away.
type step string

const (
	theClaim step = "the claim"
	theNote  step = "the note"
	theSync  step = "the sync before a file is finished"
)

// wholePath is the folders of one agent.
type wholePath struct {
	t       *testing.T
	sinks   []maker
	without step
	home    string
	out     string
	state   string // has a folder for each sink
	files   *disk
	channel *disktest.Disk
	log     *agenttest.Log
}

func newWholePath(t *testing.T, sinks ...maker) *wholePath {
	r := newRig(t, nil)
	p := &wholePath{t: t, sinks: sinks, home: t.TempDir(), out: r.out, state: r.state, files: newDisk(t), channel: disktest.New()}
	for i := range sinks {
		must(t, os.Mkdir(p.stateOf(i), 0o777))
	}
	p.files.folders[p.state] = p.files.list(p.state)
	return p
}

func (p *wholePath) stateOf(sink int) string { return filepath.Join(p.state, fmt.Sprint(sink)) }

// fileSink is what the agent uses of file_roll and the hdfs sink behind a file channel.
type fileSink interface {
	sink.Sink
	sink.Ticker
	sink.Committer
}

// pathSink has its state in a folder that is watched.
type pathSink struct {
	fileSink
	state   string
	without step
}

func (s pathSink) BatchSize() int { return pathBatch / 2 }

func (s pathSink) Open(env sink.Env) error {
	env.StateDir = func() (string, error) { return s.state, nil }
	env.Commits = partialCommits{env.Commits, s.without}
	return s.fileSink.Open(env)
}

type partialCommits struct {
	sink.Commits
	without step
}

func (c partialCommits) LastNote() []byte {
	if c.without == theNote {
		return nil
	}
	return c.Commits.LastNote()
}

func (c partialCommits) Sync() error {
	if c.without == theSync {
		return nil
	}
	return c.Commits.Sync()
}

// start returns a running agent, and its source.
func (p *wholePath) start() (*agent.Agent, *agenttest.Feed) {
	p.log = &agenttest.Log{}
	a := agent.New(agent.Info{Name: "a1"}, agent.Options{Log: p.log.Logger(), Properties: component.Properties{"user.home": p.home}})
	c := a.Channel("c1", journal.New(journal.Options{
		FS: p.channel, CheckpointDir: p.home + "/checkpoint", DataDirs: []string{p.home + "/data"},
		Limits: channel.Limits{Capacity: 1000, TransactionCapacity: 100}, MaxFileSize: 400,
		FlumeHolder: func([]string) (int, bool) { return 0, false },
	}))
	for i, newSink := range p.sinks {
		a.Sink(fmt.Sprint("k", i), pathSink{newSink(p.out).(fileSink), p.stateOf(i), p.without}, c)
	}
	feed := &agenttest.Feed{}
	r := a.Source("r1", feed)
	r.SendAll(r.Route(c))
	must(p.t, a.Start())
	return a, feed
}

// put reads a batch of a log whose position is never saved.
func (p *wholePath) put(feed *agenttest.Feed, first int) {
	run := event.Run{Stream: "log", Ordered: true}
	var bodies []string
	for n := first; n < first+pathBatch; n++ {
		bodies = append(bodies, fmt.Sprintf("<%d>", n))
		run.Positions = append(run.Positions, uint64(n))
	}
	batch := event.Clone(agenttest.Lines(bodies...))
	if p.without != theClaim {
		batch.Provenance.Runs = []event.Run{run}
	}
	_, err := feed.Out.Put(p.t.Context(), batch)
	must(p.t, err)
}

// run has an agent read the log from its start, with a pause after each batch, and deliver all of it.
func (p *wholePath) run(pause time.Duration) {
	a, feed := p.start()
	for first := 0; first < pathEvents; first += pathBatch {
		p.put(feed, first)
		time.Sleep(pause)
	}
	ctx, cancel := context.WithTimeout(p.t.Context(), time.Hour)
	defer cancel()
	must(p.t, errors.Join(a.WaitEmpty(ctx), a.Stop(ctx)))
}

var errRepeated = errors.New("repeated")

// audit fails unless the finished files have each event once, and nothing else.
func (p *wholePath) audit() error {
	var all string
	for _, path := range filesUnder(p.out) {
		text, err := unzipIfNeeded(read(path))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if text != "" && strings.HasSuffix(path, ".tmp") {
			return fmt.Errorf("%s is still in use, and has %q", path, text)
		}
		all += text
	}
	rest := all
	for n := range pathEvents {
		body := fmt.Sprintf("<%d>", n)
		if !strings.Contains(all, body) {
			return fmt.Errorf("%s is lost from %q", body, all)
		}
		rest = strings.Replace(rest, body, "", 1)
	}
	if extra := strings.TrimSpace(rest); extra != "" {
		return fmt.Errorf("%q is %w", extra, errRepeated)
	}
	if log := p.log.String(); strings.Contains(log, "events that were stored") {
		return errors.New(log)
	}
	return nil
}

func unzipIfNeeded(data string) (string, error) {
	if !strings.HasPrefix(data, "\x1f\x8b") {
		return data, nil
	}
	reader, err := gzip.NewReader(strings.NewReader(data))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(reader)
	return string(text), err
}

// instant is all the disks just before some operation.
type instant struct {
	name       string
	channel    *disktest.Disk
	out, state tree
	folders    map[string]map[string]uint64
}

// watch returns the instant before each change to the channel's disk, and each sync of a sink's.
func (p *wholePath) watch(life func()) (instants []instant) {
	note := func(name string) {
		now := instant{name: name, channel: p.channel.KillInHook(), folders: maps.Clone(p.files.folders)}
		// Sinks may still write and rename, but only up to their next sync.
		for {
			state, out := p.files.tree(p.state), p.files.tree(p.out)
			if reflect.DeepEqual(state, now.state) && reflect.DeepEqual(out, now.out) {
				break
			}
			now.state, now.out = state, out
		}
		instants = append(instants, now)
	}
	p.channel.SetHook(func(op, path string) error {
		if op == "write" || op == "sync" || op == "syncdir" || op == "remove" || op == "rename" {
			note(op + " " + path)
		}
		return nil
	})
	localfile.Sync = func(file *os.File) (err error) {
		p.channel.Locked(func() {
			note("sync " + file.Name())
			err = p.files.sync(file)
		})
		return err
	}
	life()
	localfile.Sync = func(*os.File) error { return nil }
	return instants
}

// crash says which disks lose what was not synced. In a kill, none does.
type crash struct {
	channel, state, out bool
	torn                bool // The channel keeps some of it.
}

var (
	kill    = crash{}
	crashes = []crash{kill, {channel: true, state: true, out: true}, {channel: true}, {channel: true, torn: true, state: true}}
)

// restore makes the disks what a crash at an instant leaves.
func (p *wholePath) restore(at instant, c crash, chance *rand.Rand) {
	switch {
	case c.torn:
		p.channel = at.channel.PowerCut(chance)
	case c.channel:
		p.channel = at.channel.PowerCut(nil)
	default:
		p.channel = at.channel.KillInHook()
	}
	p.files.restore(p.state, at.state.left(c.state))
	p.files.restore(p.out, at.out.left(c.out))
	p.files.data = maps.Clone(at.out.syncedData)
	p.files.folders = maps.Clone(at.folders)
}

func (t tree) left(onlySynced bool) image {
	names, data := t.names, t.data
	if onlySynced {
		names, data = t.syncedNames, t.syncedData
	}
	files := image{}
	for path, id := range names {
		files[path] = imageFile{id, data[id]}
	}
	return files
}

// crashAtEach returns the first fault that a crash at one of the instants leads to.
func (p *wholePath) crashAtEach(instants []instant) error {
	chance := rand.New(rand.NewPCG(5, 6))
	for i, at := range instants {
		for _, c := range crashes {
			p.restore(at, c, chance)
			p.run(0)
			if err := p.audit(); err != nil {
				return fmt.Errorf("crash %+v at instant %d, before %s: %w", c, i, at.name, err)
			}
		}
	}
	return nil
}
