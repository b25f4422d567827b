package hdfs_test

import (
	"bytes"
	stdgzip "compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/escape"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/feature/codec/gzip"
	"github.com/flumec/flumec/runtime/feature/codec/lzop"
	"github.com/flumec/flumec/runtime/internal/store/filesystem"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink"
	"github.com/flumec/flumec/runtime/sink/hdfs"
	"github.com/flumec/flumec/runtime/sink/hdfs/compressed"
	"github.com/flumec/flumec/runtime/sink/hdfs/datastream"
	"github.com/flumec/flumec/runtime/sink/hdfs/local"
	"github.com/flumec/flumec/runtime/sink/hdfs/sequence"
)

var lines = text.New(text.Config{AppendNewline: true})

// byKey is the template prefix%{key}.
func byKey(prefix string) escape.Template {
	return escape.Template{Prefix: prefix, Rest: func(dst []byte, x *escape.Expander, e *event.Event) []byte { return x.Header(dst, e, "key") }}
}

func config(dir string) hdfs.Config {
	return hdfs.Config{
		Path: byKey("file://" + dir + "/"), FileSystem: local.New(local.Config{}), FileType: datastream.New(datastream.Config{Serializer: lines}),
		FilePrefix: escape.Text("f"), InUseSuffix: ".tmp", MaxOpenFiles: 5000, BatchSize: 100,
	}
}

// keyed returns an event for each word, whose first letter is its key.
func keyed(words string) (events []event.Event) {
	for word := range strings.FieldsSeq(words) {
		events = append(events, agenttest.Event(word, "key", word[:1]))
	}
	return events
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var number = regexp.MustCompile(`\.\d{13}`)

// listing returns "name=content" for each file in order, without the names' numbers.
func listing(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error { // Files may be renamed meanwhile.
		if err == nil && !d.IsDir() {
			content, _ := os.ReadFile(path)
			files = append(files, number.ReplaceAllString(filepath.ToSlash(path[len(dir)+1:]), "")+"="+strings.ReplaceAll(string(content), "\n", " "))
		}
		return nil
	})
	return files
}

func expect(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got := listing(dir); !slices.Equal(got, want) {
		t.Errorf("the files are %q, want %q", got, want)
	}
}

func open(t testing.TB, c hdfs.Config, state string) sink.Sink {
	t.Helper()
	s := hdfs.New(c)
	env := component.NewEnv(component.Sink, "k1", slog.New(slog.DiscardHandler), nil)
	must(t, s.Open(sink.Env{Env: env, StateDir: func() (string, error) { return state, nil }}))
	return s
}

func deliver(t testing.TB, s sink.Sink, events []event.Event) *sink.Batch {
	t.Helper()
	b := &sink.Batch{Events: events}
	must(t, errors.Join(s.Write(t.Context(), b), s.Flush(t.Context())))
	return b
}

func TestRolling(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*hdfs.Config)
		want   []string
	}{
		"count":    {func(c *hdfs.Config) { c.RollCount = 2 }, []string{"a/f=a1 a222 ", "a/f=a3 a4 ", "b/f=b1 "}},
		"size":     {func(c *hdfs.Config) { c.RollSize = 7 }, []string{"a/f=a1 a222 a3 ", "a/f=a4 ", "b/f=b1 "}},
		"eviction": {func(c *hdfs.Config) { c.MaxOpenFiles = 1 }, []string{"a/f=a1 a222 ", "a/f=a3 a4 ", "b/f=b1 "}},
		"affixes": {func(c *hdfs.Config) { c.FilePrefix, c.InUsePrefix, c.FileSuffix = byKey("x/"), "_", "log" },
			[]string{"a/x/alog=a1 a222 a3 a4 ", "b/x/blog=b1 "}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			c := config(dir)
			test.change(&c)
			s := open(t, c, t.TempDir())
			deliver(t, s, keyed("a1 a222 b1 a3 a4"))
			must(t, s.Close(t.Context()))
			expect(t, dir, test.want...)
		})
	}
}

func TestTimers(t *testing.T) {
	dir := t.TempDir()
	c := config(dir)
	c.RollInterval, c.IdleTimeout = time.Hour, time.Minute
	s := open(t, c, t.TempDir())
	deliver(t, s, keyed("a1"))
	ticker := s.(sink.Ticker)
	if wait := time.Until(ticker.NextTick()); wait < 0 || wait > time.Minute {
		t.Errorf("the next tick is in %v", wait)
	}
	must(t, ticker.Tick(t.Context(), time.Now()))
	deliver(t, s, keyed("a2"))
	expect(t, dir, "a/f.tmp=a1 a2 ")
	must(t, ticker.Tick(t.Context(), time.Now().Add(time.Minute)))
	deliver(t, s, keyed("a3"))
	must(t, s.Close(t.Context()))
	expect(t, dir, "a/f=a1 a2 ", "a/f=a3 ")

	dir = t.TempDir()
	c = config(dir)
	c.RollInterval = 20 * time.Millisecond
	(&agenttest.Flow{Sink: hdfs.New(c)}).Start(t).Put(keyed("a1")...)
	agenttest.Eventually(t, "a roll", func() bool { return slices.Equal(listing(dir), []string{"a/f=a1 "}) })
}

func TestNoNameIsTakenTwice(t *testing.T) {
	dir := t.TempDir()
	c := config(dir)
	c.RollCount = 1
	sinks, want := []sink.Sink{open(t, c, t.TempDir()), open(t, c, t.TempDir())}, []string(nil)
	for i := range 300 {
		deliver(t, sinks[i%2], keyed(fmt.Sprint("a", i)))
		want = append(want, fmt.Sprint("a/f=a", i, " "))
	}
	must(t, errors.Join(sinks[0].Close(t.Context()), sinks[1].Close(t.Context())))
	if got := listing(dir); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("300 events made %d files: %q", len(got), got)
	}
}

func TestEventsThatAreSetAside(t *testing.T) {
	dir := t.TempDir()
	c := config(dir + "/under")
	c.Path, c.FilePrefix, c.InUsePrefix = escape.Text("file://"+dir+"/under"), byKey(""), "."
	c.FileType = sequence.New(sequence.Config{})
	s := open(t, c, t.TempDir())
	var events []event.Event
	for _, key := range []string{"../x", "./x", "a/../../x", "nul\x00", strings.Repeat("long", 100)} {
		events = append(events, agenttest.Event("body", "key", key))
	}
	b := deliver(t, s, append(events, agenttest.Event("body", "key", "b", "timestamp", "noon"), agenttest.Event("ab", "key", "a", "timestamp", "1")))
	for i := range b.Events {
		if fate, _ := b.Fate(i); (fate == sink.Rejected) != (i < len(b.Events)-1) {
			t.Errorf("%.40q has the fate %d", b.Events[i].String(), fate)
		}
	}
	must(t, s.Close(t.Context()))
	const record = "\x00\x00\x00\x0e\x00\x00\x00\x08\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02ab"
	if files := listing(dir); len(files) != 1 || !strings.HasPrefix(files[0], "under/a=SEQ\x06") || !strings.Contains(files[0], record) {
		t.Errorf("the files are %q", files)
	}
}

func TestOneBucketInTrouble(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/a", nil, 0o666))
	f := (&agenttest.Flow{Sink: hdfs.New(config(dir))}).Start(t)
	f.Put(keyed("a1")...)
	f.WaitLog("not a directory")
	f.Put(keyed("b1 a2 b2")...)
	agenttest.Eventually(t, "the other bucket", func() bool { return slices.Contains(listing(dir), "b/f.tmp=b1 b2 ") })
	must(t, os.Remove(dir+"/a"))
	f.Stop()
	got := listing(dir)
	if len(got) != 2 || got[0] != "a/f=a1 a2 " && got[0] != "a/f=a2 a1 " || got[1] != "b/f=b1 b2 " {
		t.Errorf("the files are %q", got)
	}
}

// flaky fails one call, after it has had its effect.
type flaky struct {
	filesystem.Local
	left *atomic.Int64
}

func (f flaky) Open(sink.Env, filesystem.URL, time.Duration) (filesystem.FS, error) { return f, nil }

func (f flaky) after(err error) error {
	if f.left.Add(-1) == 0 {
		return filesystem.ErrUncertain
	}
	return err
}

func (f flaky) Create(ctx context.Context, name string) (filesystem.File, error) {
	file, err := f.Local.Create(ctx, name)
	return flakyFile{file, f}, f.after(err)
}

func (f flaky) Rename(ctx context.Context, from, to string) error {
	return f.after(f.Local.Rename(ctx, from, to))
}

type flakyFile struct {
	filesystem.File
	fs flaky
}

func (f flakyFile) Write(ctx context.Context, p []byte) error {
	return f.fs.after(f.File.Write(ctx, p))
}
func (f flakyFile) Flush(ctx context.Context) error { return f.fs.after(f.File.Flush(ctx)) }
func (f flakyFile) Close(ctx context.Context) error { return f.fs.after(f.File.Close(ctx)) }

func TestAnyCallMayFail(t *testing.T) {
	for n := range 20 {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			t.Parallel()
			dir, files := t.TempDir(), flaky{left: new(atomic.Int64)}
			files.left.Store(int64(n + 1))
			c := config(dir)
			c.FileSystem, c.RollCount = files, 2
			f := (&agenttest.Flow{Sink: hdfs.New(c)}).Start(t)
			f.Put(keyed("a1 b1 a2 a3 b2 b3")...)
			f.Stop()
			var got []string
			for _, file := range listing(dir) {
				name, content, _ := strings.Cut(file, "=")
				if got = append(got, strings.Fields(content)...); !strings.HasSuffix(name, "/f") || content == "" {
					t.Errorf("%q is left", file)
				}
			}
			if slices.Sort(got); files.left.Load() > 0 || strings.Join(got, " ") != "a1 a2 a3 b1 b2 b3" {
				t.Errorf("the files hold %q", got)
			}
		})
	}
}

// crash leaves a file that has one committed piece and one that is not, and
// returns its path and where each ends. The sink is never closed.
func crash(t *testing.T, c hdfs.Config, dir, state string) (path string, ends [2]int64) {
	s := open(t, c, state)
	for i, words := range []string{"a1 a2", "a3 a4"} {
		deliver(t, s, keyed(words))
		paths, _ := filepath.Glob(dir + "/a/*")
		info, err := os.Stat(paths[0])
		must(t, err)
		path, ends[i] = paths[0], info.Size()
	}
	return path, ends
}

func TestAFileCutAnywhereIsFinished(t *testing.T) {
	for cut := int64(0); ; cut++ {
		dir, state := t.TempDir(), t.TempDir()
		c := config(dir)
		c.FileType = compressed.New(compressed.Config{Serializer: lines, Codec: gzip.New(gzip.Config{})})
		path, ends := crash(t, c, dir, state)
		must(t, os.Truncate(path, ends[0]+cut))
		must(t, open(t, c, state).Close(t.Context()))
		packed, err := os.ReadFile(strings.TrimSuffix(path, ".tmp"))
		must(t, err)
		r, err := stdgzip.NewReader(bytes.NewReader(packed))
		must(t, err)
		got, err := io.ReadAll(r)
		whole := ends[0]+cut == ends[1]
		if want := map[bool]string{false: "a1\na2\n", true: "a1\na2\na3\na4\n"}[whole]; err != nil || string(got) != want {
			t.Errorf("cut after %d bytes: %q, %v", cut, got, err)
		}
		if whole {
			return
		}
	}
}

func TestTheEndingIsWrittenOnce(t *testing.T) {
	for written := range int64(5) {
		dir, state := t.TempDir(), t.TempDir()
		c := config(dir)
		c.FileType = compressed.New(compressed.Config{Serializer: lines, Codec: lzop.New(lzop.Config{})})
		path, ends := crash(t, c, dir, state)
		must(t, os.Truncate(path, ends[1]+written))
		must(t, open(t, c, state).Close(t.Context()))
		if got, _ := os.ReadFile(strings.TrimSuffix(path, ".tmp")); !bytes.HasSuffix(got, []byte("a4\n\x00\x00\x00\x00")) {
			t.Errorf("with %d bytes of the ending, the file is %q", written, got)
		}
	}
}

func TestAnotherFileOfTheSameNameIsLeftAlone(t *testing.T) {
	dir, state := t.TempDir(), t.TempDir()
	path, _ := crash(t, config(dir), dir, state)
	must(t, errors.Join(os.WriteFile(dir+"/new", []byte("theirs"), 0o666), os.Rename(dir+"/new", path)))
	must(t, open(t, config(dir), state).Close(t.Context()))
	expect(t, dir, "a/f.tmp=theirs")
}

func TestSteadyFlowDoesNotAllocateForEvents(t *testing.T) {
	s := open(t, config(t.TempDir()), t.TempDir())
	events := keyed(strings.Repeat("a1 ", 1000))
	if n := testing.AllocsPerRun(20, func() { deliver(t, s, events) }); n > 20 {
		t.Errorf("%v allocations for 1,000 events", n)
	}
	must(t, s.Close(t.Context()))
}

func BenchmarkLocal(b *testing.B) {
	c := config(b.TempDir())
	s := open(b, c, b.TempDir())
	events := keyed(strings.Repeat(strings.Repeat("a", 220)+" ", 10_000))
	b.SetBytes(221 * 10_000)
	for b.Loop() {
		deliver(b, s, events)
	}
	must(b, s.Close(b.Context()))
}
