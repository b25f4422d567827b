//go:build unix

package spooldir

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/deserializer/blob"
	"github.com/flumec/flumec/runtime/deserializer/line"
	"github.com/flumec/flumec/runtime/event"
)

type pattern struct{ *regexp.Regexp }

func (p pattern) Match(s []byte) (bool, error) { return p.Regexp.Match(s), nil }

// rig is a spooling folder, and an agent that can be started on it many times.
type rig struct {
	*agenttest.Flow
	t      *testing.T
	config Config
	clock  time.Time
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	return &rig{t: t, clock: time.Now().Add(-24 * time.Hour), config: Config{
		SpoolDir: t.TempDir(), FileSuffix: ".DONE", TrackerDir: ".flumespool", SettleTime: 100 * time.Millisecond,
		Deserializer: line.New(line.Config{MaxLineLength: 2048}),
	}}
}

func (r *rig) start() { r.Flow = (&agenttest.Flow{Source: New(r.config)}).Start(r.t) }

func (r *rig) startStalled() {
	r.Flow = &agenttest.Flow{Source: New(r.config)}
	r.SetDown(true)
	r.Start(r.t)
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.config.SpoolDir, name) }

// drop moves in a file that is younger than the last, and settled.
func (r *rig) drop(name, text string) {
	r.clock = r.clock.Add(time.Second)
	r.must(os.MkdirAll(filepath.Dir(r.path(name)), 0o700))
	r.must(os.WriteFile(r.path(".part"), []byte(text), 0o600))
	r.must(os.Chtimes(r.path(".part"), r.clock, r.clock))
	r.must(os.Rename(r.path(".part"), r.path(name)))
}

func (r *rig) add(name, text string) {
	f, err := os.OpenFile(r.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	r.must(err)
	_, err = f.WriteString(text)
	r.must(err)
	r.must(f.Close())
}

func (r *rig) expect(want ...string) {
	r.t.Helper()
	if got := agenttest.Bodies(r.Take(len(want))); !slices.Equal(got, want) {
		r.t.Fatalf("got %q, want %q", got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

func (r *rig) finish() {
	r.t.Helper()
	time.Sleep(30 * time.Millisecond)
	r.Stop()
	if extra := r.Events(); len(extra) > 0 {
		r.t.Fatalf("%d events too many, first %v", len(extra), extra[0])
	}
}

func (r *rig) waitMetric(name string, want int64) {
	r.t.Helper()
	agenttest.Eventually(r.t, fmt.Sprint(name, " = ", want), func() bool { return r.Metric("r1", name) == want })
}

func (r *rig) expectFiles(want ...string) {
	r.t.Helper()
	var got []string
	r.must(fs.WalkDir(os.DirFS(r.config.SpoolDir), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && d.Name() != lockName {
			got = append(got, path)
		}
		return err
	}))
	if !slices.Equal(got, want) {
		r.t.Fatalf("the folder holds %q, want %q", got, want)
	}
}

func TestPolicies(t *testing.T) {
	for name, c := range map[string]struct {
		delete, tracking string
		want             []string
	}{
		"rename":      {"never", "rename", []string{"a.DONE", "sub/b.DONE"}},
		"delete":      {"immediate", "tracker_dir", nil},
		"tracker_dir": {"never", "tracker_dir", []string{".flumespool/a.DONE", ".flumespool/sub/b.DONE", "a", "sub/b"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.config.DeletePolicy, r.config.TrackingPolicy, r.config.Recursive = c.delete, c.tracking, true
			r.drop("a", "one\ntwo")
			r.drop("sub/b", "")
			r.startStalled()
			r.waitMetric("EventAcceptedCount", 3)
			r.Abort()
			r.expectFiles("a", "sub/b")

			r.start()
			r.expect("one", "two", "")
			r.finish()
			r.expectFiles(c.want...)
			r.start()
			r.finish()
		})
	}
}

func TestChoiceAndOrder(t *testing.T) {
	for order, want := range map[string][]string{"oldest": {"c", "a", "b"}, "youngest": {"a", "b", "c"}} {
		t.Run(order, func(t *testing.T) {
			r := newRig(t)
			r.config.ConsumeOrder, r.config.Recursive = order, true
			r.config.IncludePattern, r.config.IgnorePattern = pattern{regexp.MustCompile(`log`)}, pattern{regexp.MustCompile(`^skip`)}
			for _, name := range []string{".log", "x.log.DONE", "x.txt", "skip.log", "skip/x.log", ".hidden/x.log"} {
				r.drop(name, "no")
			}
			r.drop("c.log", "c")
			r.drop("b.log", "b")
			r.clock = r.clock.Add(-time.Second)
			r.drop("z/a.log", "a")
			r.start()
			r.expect(want...)
			r.finish()
		})
	}
}

func TestBlobsAndHeaders(t *testing.T) {
	r := newRig(t)
	r.config.Deserializer = blob.New(blob.Config{MaxBlobLength: 4})
	r.config.FileHeader, r.config.FileHeaderKey, r.config.BasenameHeader, r.config.BasenameHeaderKey = true, "f", true, "b"
	r.drop("a", "1\n\xff456")
	r.start()
	for i, e := range r.Take(2) {
		if want := fmt.Sprintf("{f=%s, b=a} %s", r.path("a"), []string{"1\n\xff4", "56"}[i]); e.String() != want {
			t.Errorf("got %q, want %q", e, want)
		}
	}
	r.finish()
}

func TestHeadersOfADeserializer(t *testing.T) {
	b := event.Of(agenttest.Event("1", "schema", "x", "file", "old"), agenttest.Event("2"))
	addHeaders(b, agenttest.Event("", "file", "new").Headers)
	if got, want := fmt.Sprint(b.Events), "[{schema=x, file=new} 1 {file=new} 2]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestBadFilesStopNothing(t *testing.T) {
	r := newRig(t)
	r.drop("bad", "one\ntw\xff\nthree\n")
	r.must(syscall.Mkfifo(r.path("fifo"), 0o600))
	r.must(os.Symlink("nowhere", r.path("dangling")))
	r.drop("good", "fine\n")
	r.start()
	r.expect("one", "fine")
	r.WaitLog("invalid UTF-8 at byte 6")
	r.waitMetric("FailedFileCount", 3)
	r.finish()
	r.expectFiles(".flumespool/"+trackerName, "bad", "dangling", "fifo", "good.DONE")

	r.config.DecodeErrorPolicy = "REPLACE"
	r.start()
	r.expect("tw\uFFFD", "three")
	r.finish()
	r.expectFiles("bad.DONE", "dangling", "fifo", "good.DONE")
}

func TestReplacedSinceItWasBegun(t *testing.T) {
	r := newRig(t)
	r.drop("a", "one\n\xff")
	r.start()
	r.expect("one")
	r.finish()
	r.drop("a", "two\nthree\n")
	r.start()
	r.expect("two", "three")
}

func TestRetiringFails(t *testing.T) {
	r := newRig(t)
	name := strings.Repeat("n", 254) // too long for a suffix
	r.drop(name, "once\n")
	r.drop("b", "next\n")
	r.start()
	r.expect("once", "next")
	r.waitMetric("FailedFileCount", 1)
	r.finish()
	r.start()
	r.waitMetric("FailedFileCount", 1)
	r.finish()
}

func TestNameReused(t *testing.T) {
	r := newRig(t)
	r.drop("a.DONE", "first\n")
	r.drop("a", "second\n")
	r.start()
	r.expect("second")
	r.finish()
	r.expectFiles(fmt.Sprintf("a.%d.DONE", r.clock.UnixMilli()), "a.DONE")
	if kept, _ := os.ReadFile(r.path("a.DONE")); string(kept) != "first\n" {
		t.Errorf("the finished file now holds %q", kept)
	}
}

func TestStillBeingCopied(t *testing.T) {
	r := newRig(t)
	r.config.SettleTime = time.Hour
	r.add("slow", "ha")
	r.drop("whole", "other\n")
	r.start()
	r.expect("other")
	r.finish()
	r.add("slow", "lf\n")
	r.must(os.Chtimes(r.path("slow"), time.Time{}, time.Now().Add(time.Hour))) // from a host with a wrong clock
	r.config.SettleTime = 50 * time.Millisecond
	r.start()
	r.expect("half")
}

func TestStillOpen(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells")
	}
	r := newRig(t)
	w, err := os.Create(r.path("slow"))
	r.must(err)
	r.add("slow", "ha")
	r.start()
	r.WaitLog("still open for writing")
	r.add("slow", "lf\n")
	r.must(w.Close())
	r.expect("half")
}

func TestGrownBeforeItIsRetired(t *testing.T) {
	r := newRig(t)
	r.drop("a", "one\n")
	r.startStalled()
	r.waitMetric("EventAcceptedCount", 1)
	r.add("a", "two\n")
	r.SetDown(false)
	r.expect("one", "two")
	r.finish()
	r.expectFiles("a.DONE")
}

func TestStopInMidFile(t *testing.T) {
	r := newRig(t)
	var lines []string
	for i := range 60000 {
		lines = append(lines, fmt.Sprint("line ", i))
	}
	r.drop("big", strings.Join(lines, "\n"))
	r.startStalled()
	r.waitMetric("EventAcceptedCount", 10000)
	flow := r.Flow
	time.AfterFunc(20*time.Millisecond, func() { flow.SetDown(false) })
	r.Stop()
	n := r.Count()
	r.expect(lines[:n]...)

	r.config.ConsumeOrder = "youngest"
	r.drop("younger", "last")
	r.start()
	r.expect(append(lines[n:], "last")...)
	r.finish()
}

func TestManyFiles(t *testing.T) {
	r := newRig(t)
	var want []string
	for i := range 1000 {
		want = append(want, fmt.Sprint(i))
		r.drop(want[i], want[i])
	}
	r.start()
	r.expect(want...)
	r.waitMetric("FileCompletedCount", 1000)
	r.waitMetric("WaitingFileCount", 0)
}

func TestFolderComesLater(t *testing.T) {
	r := newRig(t)
	r.config.SpoolDir = r.path("later")
	r.start()
	r.WaitLog("no such file")
	r.drop("a", "one\n")
	r.expect("one")
	if err := (&agenttest.Flow{Source: New(r.config)}).TryStart(t); err == nil || !strings.Contains(err.Error(), "in use by another") {
		t.Fatalf("second source: %v", err)
	}
}

func TestDamagedTracker(t *testing.T) {
	r := newRig(t)
	r.drop(".flumespool/"+trackerName, "Obj\x01\x7f")
	r.drop("a", "one\n")
	r.start()
	r.expect("one")
	r.WaitLog("tracker is damaged")
}

func TestTrackerFormat(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile("../../../test/fixtures/spooldir/" + name)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	ours := tracker{"spool/a", 4, []byte(`{"/data/spool/a":{"offset":4,"sum":1}}`)}
	if got := ours.encode(); !slices.Equal(got, read("flumec-v1.meta")) {
		t.Errorf("wrote %q", got)
	}

	// Flume's, after two batches of four bytes, and cut short at every length.
	data := read("flume-1.11.meta")
	var offsets []int64
	for n := range len(data) + 1 {
		if got, err := parseTracker(data[:n]); err == nil && got.file == "spool/a" {
			offsets = append(offsets, got.offset)
		}
	}
	if got := slices.Compact(offsets); !slices.Equal(got, []int64{0, 4, 8}) {
		t.Errorf("offsets %v", got)
	}
}
