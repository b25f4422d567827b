package agent_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/flumec/flumec/runtime/agent"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/channel/file"
	"github.com/flumec/flumec/runtime/channel/file/jceks"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/sink"
)

const fixtures = "../../test/fixtures/"

// picky returns a sink that rejects bodies which begin with "bad", until it is mended.
func picky(mended *atomic.Bool) *judge {
	return &judge{verdict: func(b *sink.Batch, i int) error {
		if strings.HasPrefix(string(b.Events[i].Body), "bad") && !mended.Load() {
			b.Reject(i, errors.New("too bad"))
		}
		return nil
	}}
}

var timeField = regexp.MustCompile(`"time":"[-0-9T:.]+Z",`)

// command runs a command beside an agenttest.Flow with these options and this channel.
func command(t *testing.T, options agent.Options, queue channel.Channel, line string) string {
	t.Helper()
	if queue == nil {
		queue = memory.New(memory.Config{})
	}
	output, err := agent.RunCommand(options, func(a *agent.Agent) {
		c := a.Channel("c1", queue)
		a.Sink("k1", nil, c)
		a.Source("r1", nil).Route(c)
	}, line)
	if err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return timeField.ReplaceAllString(output, "")
}

func expectText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestSetAsideAndReplay(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	out := picky(&mended)
	f := (&agenttest.Flow{Sink: out}).Start(t)
	f.Put(agenttest.Event("1"), agenttest.Event("bad \"1\"", "k", "v"), agenttest.Event("bad\xff", "k", "\xfe"), agenttest.Event("2"))
	f.Drained()
	if got := agenttest.Bodies(out.Events()); !slices.Equal(got, []string{"1", "2"}) || f.Metric("k1", "EventSetAsideCount") != 2 {
		t.Fatalf("delivered %q", got)
	}
	expectText(t, command(t, f.Options, nil, "channel rejected"), `{"sink":"k1","reason":"too bad","headers":{"k":"v"},"body":"bad \"1\""}
{"sink":"k1","reason":"too bad","headers_base64":{"k":"/g=="},"body_base64":"YmFk/w=="}
`)

	mended.Store(true)
	if said := command(t, f.Options, nil, "channel replay"); !strings.HasPrefix(said, "2 events") {
		t.Errorf("replay said %q", said)
	}
	agenttest.Eventually(t, "the replay", func() bool { return out.Count() == 4 })
	f.Stop()
	expectText(t, out.Events()[2].String(), `{k=v} bad "1"`)
	if left := filesUnder(t, f.Options.Properties["user.home"], ".events"); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
}

func filesUnder(t *testing.T, dir, suffix string) (paths []string) {
	t.Helper()
	if err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, suffix) {
			paths = append(paths, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return paths
}

func TestAFullStoreDropsNothing(t *testing.T) {
	t.Parallel()
	f := (&agenttest.Flow{Sink: picky(new(atomic.Bool)), Options: agent.Options{SetAsideLimit: 1, StateDir: t.TempDir()}}).Start(t)
	f.Put(agenttest.Event("bad 1"))
	f.Drained()
	f.Put(agenttest.Event("bad 2"))
	f.WaitLog("flumec channel rejected --discard")
	if f.Channel.Len() != 1 {
		t.Fatal("the event has left the channel")
	}
	first := command(t, f.Options, nil, "channel rejected --discard")
	f.Drained()
	expectText(t, first+command(t, f.Options, nil, "channel rejected --only k1"), `{"sink":"k1","reason":"too bad","headers":{},"body":"bad 1"}
{"sink":"k1","reason":"too bad","headers":{},"body":"bad 2"}
`)
	if inHome := filesUnder(t, f.Options.Properties["user.home"], ""); len(inHome) > 0 {
		t.Errorf("with a state folder, the home has %v", inHome)
	}
}

func TestIdenticalAgentsKeepSeparateState(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	for range 2 {
		f := (&agenttest.Flow{Sink: picky(new(atomic.Bool)), Options: agent.Options{Properties: component.Properties{"user.home": home}}}).Start(t)
		f.Put(agenttest.Event("bad"))
		f.Drained()
	}
	if files := filesUnder(t, home, ".events"); len(files) != 2 || filepath.Dir(files[0]) == filepath.Dir(files[1]) {
		t.Errorf("their files are %v", files)
	}
}

func TestAPanicInAnInterceptorLosesNoEvent(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	f := (&agenttest.Flow{Intercept: func(e *event.Draft) bool {
		e.Body = e.Copy(append(slices.Clone(e.Body), '!'))
		if string(e.Body) == "boom!" && !mended.Load() {
			panic("oops")
		}
		return true
	}}).Start(t)
	f.Put(agenttest.Lines("1", "boom", "2")...)
	expectText(t, strings.Join(agenttest.Bodies(f.Take(2)), " "), "1! 2!")
	expectText(t, command(t, f.Options, nil, "channel rejected"), `{"source":"r1","reason":"panic: oops","headers":{},"body":"boom"}`+"\n")
	mended.Store(true)
	command(t, f.Options, nil, "channel replay")
	expectText(t, f.Take(1)[0].String(), "{} boom!")
}

func encrypted(dir string) channel.Channel {
	return file.New(file.Config{Capacity: 100, TransactionCapacity: 10, Storage: file.Storage{
		CheckpointDir: dir + "/checkpoint", DataDirs: []string{dir + "/data"}, MaxFileSize: 1 << 20, FsyncPerTransaction: true,
		ActiveKey: "key-0", KeyProvider: jceks.New(jceks.Config{
			KeyStoreFile: fixtures + "keystore/secrets.jceks", KeyStorePasswordFile: fixtures + "keystore/store-password.txt",
		}),
	}})
}

func TestStateLiesBesideAFileChannelAndIsEncryptedLikeIt(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	out := picky(new(atomic.Bool))
	f := (&agenttest.Flow{Channel: encrypted(dir), Sink: out}).Start(t)
	f.Put(agenttest.Event("bad secret"))
	f.Drained()
	out.SetDown(true)
	f.Put(agenttest.Event("queued secret", "h", "1"))
	f.WaitLog("failing")

	expectText(t, command(t, f.Options, encrypted(dir), "channel dump"), `{"channel":"c1","headers":{"h":"1"},"body":"queued secret"}`+"\n")
	expectText(t, command(t, f.Options, encrypted(dir), "channel verify"), "channel c1: 1 events are intact, and 0 places are damaged\n")
	expectText(t, command(t, f.Options, encrypted(dir), "channel rejected"), `{"sink":"k1","reason":"too bad","headers":{},"body":"bad secret"}`+"\n")
	if stats := command(t, f.Options, encrypted(dir), "channel stats"); !regexp.MustCompile(`^channel c1: 1 events, 1\d\d bytes, oldest \d+s\n$`).MatchString(stats) {
		t.Errorf("stats: %s", stats)
	}
	f.Stop()
	for _, path := range filesUnder(t, dir, "") {
		data, _ := os.ReadFile(path)
		if info, err := os.Stat(path); err != nil || strings.Contains(string(data), "secret") || info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s is readable: %v", path, err)
		}
	}
}

func TestSetAsideVersion1Opens(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir+"/data/flumec-sinks/k1/set-aside", os.DirFS(fixtures+"set-aside/v1")); err != nil {
		t.Fatal(err)
	}
	expectText(t, command(t, agent.Options{}, encrypted(dir), "channel rejected"), `{"sink":"k1","reason":"too large","headers":{"k":"v"},"body":"first"}
{"sink":"k1","reason":"no timestamp","headers":{},"body":"second"}
`)
}
