//go:build unix

package taildir

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/budget/descriptors"
)

func TestLinesAndHeaders(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.config.Groups[0].Headers = []Header{{"app", "web"}, {"file", "replaced"}}
	r.config.Groups = append(r.config.Groups, groupOf(r.dir, ".*log"))
	r.config.FileHeader, r.config.ByteOffsetHeader = true, true
	r.add("a.log", "one\r\n\nt\rw\x00\xff\r\r\n")
	r.add("a.txt", "no\n")
	r.start()
	for i, e := range r.Take(3) {
		want := fmt.Sprintf("{app=web, file=%s, byteoffset=%d} %s", r.path("a.log"), []int{0, 5, 6}[i], []string{"one", "", "t\rw\x00\xff\r"}[i])
		if e.String() != want {
			t.Errorf("got %q, want %q", e, want)
		}
	}
	r.finish()
}

func TestNoticesNeedNoRescan(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux reports changes")
	}
	r := newRig(t, "")
	r.config.Groups, r.config.WildcardDirectories = []Group{groupOf(r.path("later/*/logs"), `.*\.log`)}, true
	r.config.RescanIncrement, r.config.RescanMax = time.Hour, time.Hour
	r.start()
	r.WaitLog("has no folder yet")
	r.add("later/x/logs/a.log", "new folder\n")
	r.expect("new folder")
	r.add("later/x/logs/a.log", "appended\n")
	r.expect("appended")
	r.add("far/target", "linked\n")
	r.must(os.Symlink(r.path("far/target"), r.path("later/x/logs/b.log")))
	r.expect("linked")
	r.add("far/target", "through the link\n")
	r.expect("through the link")
	r.finish()
}

func TestRescanNeedsNoNotices(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "one\n")
	r.must(os.Mkdir(r.path("other"), 0o700))
	r.must(os.Link(r.path("a.log"), r.path("other/name"))) // Writes by this name are not reported.
	r.start()
	r.expect("one")
	r.add("other/name", "two\n")
	r.expect("two")
}

func TestWildcards(t *testing.T) {
	r := newRig(t, "")
	r.config.Groups = []Group{groupOf(r.path("**/app?"), `.*\.log`)}
	if err := (&agenttest.Flow{Source: New(r.config)}).TryStart(t); err == nil || !strings.Contains(err.Error(), "wildcardDirectories") {
		t.Fatalf("without the setting: %v", err)
	}
	r.config.WildcardDirectories = true
	r.add("app1/a.log", "top\n")
	r.age("app1/a.log", time.Hour)
	r.add("x/y/app2/a.log", "deep\n")
	r.add("x/app22/a.log", "no\n")
	r.must(os.Symlink(r.dir, r.path("x/loop")))
	r.start()
	r.expect("top", "deep")
	r.finish()
}

func TestHalfALine(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "one\ntw")
	r.start()
	r.expect("one")
	r.waitMetric("BytesBehind", 2)
	r.finish()
	if got := r.places(); len(got) != 1 || got[0] != (place{r.inode("a.log"), 4, r.path("a.log")}) {
		t.Fatalf("saved %v", got)
	}
	r.add("a.log", "o\nlast")
	r.config.IdleTimeout = time.Second
	r.start()
	r.expect("two", "last")
	r.waitMetric("OpenFileCount", 0)
	r.add("a.log", "again\n")
	r.expect("again")
	r.finish()
}

func TestLongLines(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.config.MaxLineBytes = 1 << 20
	fits, over := strings.Repeat("x", 1<<20), "a"+strings.Repeat("é", 1<<20)
	r.add("a.log", "first\n"+fits[:700000])
	r.start()
	r.expect("first")
	r.add("a.log", fits[700000:]+"\r\n"+over+"\nlast\n")
	r.expect(fits, over[:1<<20-1], over[1<<20-1:2<<20-1], "é", "last")
	r.waitMetric("LineSplitCount", 2)
	r.finish()
}

func TestManyEmptyLines(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", strings.Repeat("\n", 3*maxEvents)+"last\n")
	r.start()
	r.expect(append(make([]string, 3*maxEvents), "last")...)
	r.finish()
}

func TestMultiline(t *testing.T) {
	for name, m := range map[string]Multiline{
		"start":    {Start: pattern{regexp.MustCompile(`^\d`)}},
		"continue": {Continue: pattern{regexp.MustCompile(`^\s`)}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `a\.log`)
			r.config.Multiline, r.config.MaxLineBytes = m, 21
			r.config.Multiline.Timeout = time.Hour
			r.add("a.log", " orphan\n1 error\r\n\tat a\r\n\tat b\r\n2 long\n 123456789\n 123456789\n3 held\n at c\n")
			r.start()
			r.expect(" orphan", "1 error\n\tat a\n\tat b", "2 long\n 123456789", " 123456789")
			r.finish()
			r.add("a.log", " at d\n4 hal")
			r.config.Multiline.Timeout = 50 * time.Millisecond
			r.start()
			r.expect("3 held\n at c\n at d")
			r.add("a.log", "f\n")
			r.expect("4 half")
			r.finish()
		})
	}
}

func TestMaxBatchCount(t *testing.T) {
	r := newRig(t, `.*\.log`)
	r.config.BatchSize, r.config.MaxBatchCount = 1, 2
	r.add("a.log", "a1\na2\na3\n")
	r.age("a.log", time.Hour)
	r.add("b.log", "b1\nb2\nb3\n")
	r.start()
	r.expect("a1", "a2", "b1", "b2", "a3", "b3")
}

func TestOddFilesStopNothing(t *testing.T) {
	r := newRig(t, `.*`)
	r.config.PositionFile = r.path("position.json")
	r.must(syscall.Mkfifo(r.path("fifo"), 0o600))
	r.must(os.Mkdir(r.path("folder"), 0o700))
	r.must(os.Symlink("nowhere", r.path("dangling")))
	r.must(os.Symlink("loop", r.path("loop")))
	r.add("empty", "")
	r.add("twin1", "same\n")
	r.add("twin2", "same\n")
	r.must(os.Symlink("twin1", r.path("alias")))
	r.start()
	r.expect("same", "same")
	r.WaitLog("not a regular file")
	r.WaitLog("cannot read a file")
	r.add("empty", "no longer\n")
	r.expect("no longer")
	r.finish()
	if n := len(r.places()); n != 3 {
		t.Errorf("%d files were followed, want 3", n)
	}
}

func TestMoreFilesThanDescriptors(t *testing.T) {
	const n = 640
	r := newRig(t, `.*\.log`)
	// Each save and each rescan visits every file. At the rig's pace they would leave a busy machine no time to read.
	r.config.WritePosInterval = 3 * time.Second
	r.config.RescanIncrement = time.Second
	r.config.RescanMax = 5 * time.Second
	r.start()
	for round := range 2 {
		var want []string
		for i := range n {
			want = append(want, fmt.Sprintf("%d %04d", round, i))
			r.add(fmt.Sprint(i, ".log"), want[i]+"\n")
		}
		if got := slices.Sorted(slices.Values(agenttest.Bodies(r.Take(n)))); !slices.Equal(got, want) {
			t.Fatalf("round %d: wrong lines", round)
		}
		// Where there is room, a file that is opened for each turn would only cost time.
		open, budget := r.Metric("r1", "OpenFileCount"), int64(descriptors.Process().Size())
		if open > budget || budget > 10*n && open != n {
			t.Fatalf("%d files are open, with a budget of %d", open, budget)
		}
	}
	r.finish()
	r.start()
	r.finish()
}

func TestSkipToEnd(t *testing.T) {
	r := newRig(t, `.*\.log`)
	r.config.SkipToEnd = true
	r.add("a.log", "old\nha")
	r.start()
	r.add("a.log", "lf\n")
	r.expect("half")
	r.add("b.log", "new file\n")
	r.expect("new file")
	r.finish()
	r.rename("a.log", "a.old")
	r.add("a.log", "rotated while down\n")
	r.start()
	r.expect("rotated while down")
	r.finish()
}

func TestPositionWaitsForDelivery(t *testing.T) {
	r := newRig(t, `a\.log`)
	lines, text := numbered("line", 50000)
	r.add("a.log", text)
	r.startStalled()
	r.waitMetric("EventAcceptedCount", 10000)
	r.Abort()
	if got := r.places(); got[0].Pos != 0 {
		t.Fatalf("saved %v with nothing delivered", got)
	}

	// A stop in the middle of a piece, with a full channel.
	r.startStalled()
	r.waitMetric("EventAcceptedCount", 10000)
	flow := r.Flow
	time.AfterFunc(20*time.Millisecond, func() { flow.SetDown(false) })
	r.Stop()
	n := r.Count()
	r.expect(lines[:n]...)
	r.start()
	r.expect(lines[n:]...)
	r.finish()
}

func TestPositionFileHasOneUser(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.start()
	if err := (&agenttest.Flow{Source: New(r.config)}).TryStart(t); err == nil || !strings.Contains(err.Error(), "in use by another source or agent") {
		t.Fatalf("second source: %v", err)
	}
}

func TestSavedPositions(t *testing.T) {
	all := []string{"one", "two", "six"}
	for name, c := range map[string]struct {
		positions func(r *rig) string
		want      []string
	}{
		"moved by Flume":     {func(r *rig) string { return "[" + r.flumeEntry(8, "a.log") + "]" }, all[2:]},
		"saved on Windows":   {func(r *rig) string { return "\uFEFF[ " + r.flumeEntry(8, "a.log") + " ]\r\n" }, all[2:]},
		"rewound":            {func(r *rig) string { return "[" + r.flumeEntry(0, "a.log") + "]" }, all},
		"renamed":            {func(r *rig) string { return "[" + r.flumeEntry(8, "a.current") + "]" }, all[2:]},
		"another file's":     {func(r *rig) string { return "[" + r.flumeEntry(8, "b.log") + "]" }, all},
		"inside a line":      {func(r *rig) string { return "[" + r.flumeEntry(6, "a.log") + "]" }, all},
		"past the end":       {func(r *rig) string { return "[" + r.flumeEntry(99, "a.log") + "]" }, all},
		"cut after an entry": {func(r *rig) string { return "[" + r.flumeEntry(8, "a.log") + `,{"ino` }, all[2:]},
		"garbage":            {func(*rig) string { return "\x00\x00\x00" }, all[1:]},
		"empty":              {func(*rig) string { return "" }, all},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `a\.log`)
			r.add("a.log", "one\n")
			r.start()
			r.expect("one")
			r.finish()
			r.add("a.log", "two\nsix\n")
			r.setPositions(c.positions(r))
			r.start()
			r.expect(c.want...)
			r.finish()
		})
	}
}

func TestStoredFormat(t *testing.T) {
	const fixtures = "../../../test/fixtures/taildir/"
	r := newRig(t, "")
	s, err := openStore(r.path("position.json"))
	r.must(err)
	defer func() { r.must(s.close()) }()
	first := position{}.after([]byte("one\n"), 4)
	second := first.after([]byte("one\n"+strings.Repeat("x", 1999)+"\n"), 2000)
	f := &file{
		status: status{id: fileID{1, 1234}}, generation: 7, alias: alias{path: "/var/log/a.log", target: "/data/0.log"},
		progress: progress{
			readAs: alias{path: "/var/log/b.log", target: "/data/0.log"},
			extent: 3000, since: 1700000000123456789, unzip: true, unzippedAt: 1700000000987654321, guessed: true,
			savedStream: 1700000000123456,
		},
	}
	for _, p := range []position{first, second} {
		r.must(s.save([]entry{f.entryAt(p)}))
	}
	for _, suffix := range []string{"", identitySuffix} {
		got, err := os.ReadFile(s.path + suffix)
		r.must(err)
		want, err := os.ReadFile(fixtures + "all-fields.json" + suffix)
		r.must(err)
		if string(got) != string(want) {
			t.Errorf("wrote %s, want %s", got, want)
		}
	}

	last := f.entryAt(second)
	fewest := entry{last.place, proof{Head: last.Head, Tail: last.Tail, Generation: 7, known: true}}
	for name, want := range map[string]entry{"all-fields.json": last, "position.json": fewest} {
		got, damage, err := (&store{path: fixtures + name}).load()
		if damage != nil || err != nil || !slices.Equal(got, []entry{want}) {
			t.Errorf("%s: loaded %v, %v, %v", name, got, damage, err)
		}
	}
}
