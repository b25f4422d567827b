//go:build unix

package taildir

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"log/slog"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/serializer/text"
	"github.com/flumec/flumec/runtime/sink/fileroll"
	"github.com/flumec/flumec/runtime/sink/fileroll/sequence"
)

var littleEndian = binary.LittleEndian

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func zipped(text string) string {
	var data bytes.Buffer
	w, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return data.String()
}

func (r *rig) read(name string) string {
	data, err := os.ReadFile(r.path(name))
	r.must(err)
	return string(data)
}

// compress does what gzip does to a file, and keeps its time as gzip does.
func (r *rig) compress(name string) {
	info, err := os.Stat(r.path(name))
	r.must(err)
	r.add(name+".gz", zipped(r.read(name)))
	r.must(os.Chtimes(r.path(name+".gz"), time.Time{}, info.ModTime()))
	r.must(os.Remove(r.path(name)))
}

// nextTick waits until the file system's clock has moved on.
func (r *rig) nextTick() { time.Sleep(11 * time.Millisecond) }

func (r *rig) overwrite(name string, offset int, text string) {
	f, err := os.OpenFile(r.path(name), os.O_WRONLY, 0)
	r.must(err)
	_, err = f.WriteAt([]byte(text), int64(offset))
	r.must(err)
	r.must(f.Close())
}

func (r *rig) expectInAnyOrder(want ...string) {
	r.t.Helper()
	got := agenttest.Bodies(r.Take(len(want)))
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		r.t.Fatalf("got %.60q, want %.60q", got[:min(len(got), 20)], want[:min(len(want), 20)])
	}
}

func TestSizedFirst(t *testing.T) {
	everyWay(t, func(r *rig, during func(func())) {
		r.add("a.log", "one\ntw")
		r.must(os.Truncate(r.path("a.log"), 1<<20))
		r.start()
		r.expect("one")
		r.waitMetric("BytesBehind", 2)
		during(func() { r.overwrite("a.log", 6, "o\nhalf") })
		r.expect("two")
		// Its writer dies, and the next one claims more space.
		during(func() {
			r.must(os.Truncate(r.path("a.log"), 2<<20))
			r.overwrite("a.log", 1<<20, "three\n")
		})
		r.expect("half", "three")
		during(func() { r.must(os.Truncate(r.path("a.log"), 1<<20+6)) })
		r.add("a.log", "four\n")
		r.expect("four")
		r.waitMetric("AbandonedByteCount", 0)
		r.finish()
	})
}

func TestHolesInTheMiddle(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "one\n"+strings.Repeat("\x00", 100)+"two\nhalf"+strings.Repeat("\x00", 2*pieceSize+1)+"three\n")
	r.start()
	r.expect("one", "two", "half", "three")
	r.finish()
}

func TestEditNearTheTop(t *testing.T) {
	for _, n := range []int{4, 100, 1000} {
		t.Run(fmt.Sprint(n), func(t *testing.T) {
			everyWay(t, func(r *rig, during func(func())) {
				lines, text := numbered("line", n)
				r.add("a.log", "#count 0000\n"+text)
				r.start()
				r.expect(append([]string{"#count 0000"}, lines...)...)
				for i := range 3 {
					during(func() {
						r.overwrite("a.log", 7, fmt.Sprint(1111*(i+1)))
						r.add("a.log", fmt.Sprintln("more", i))
					})
					r.expect(fmt.Sprint("more ", i))
				}
				r.finish()
			})
		})
	}
}

func TestLongerCopyMovedIntoPlace(t *testing.T) {
	everyWay(t, func(r *rig, during func(func())) {
		r.add("a.log", "one\ntwo\n")
		r.start()
		r.expect("one", "two")
		for i := range 3 {
			during(func() {
				r.add(".part", r.read("a.log")+fmt.Sprintln("more", i))
				r.rename(".part", "a.log")
			})
			r.expect(fmt.Sprint("more ", i))
		}
		r.finish()
	})
}

func TestSuccessorWithTheSameFirstLine(t *testing.T) {
	everyWay(t, func(r *rig, during func(func())) {
		r.add("a.log", "started\n")
		r.start()
		r.expect("started")
		during(func() {
			r.must(os.Remove(r.path("a.log")))
			r.add(".part", "started\nagain\n")
			r.rename(".part", "a.log")
		})
		r.expect("started", "again")
		r.finish()
	})
}

func TestAnotherDeviceNumber(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "one\n")
	s := New(r.config).(*tailer)
	r.Flow = (&agenttest.Flow{Source: s}).Start(t)
	r.expect("one")
	// A test cannot mount, so the source is made to remember another number.
	s.mu.Lock()
	f := s.byPath[r.path("a.log")]
	s.release(f)
	delete(s.files, f.id)
	f.id.device++
	s.files[f.id] = f
	s.mu.Unlock()
	r.add("a.log", "two\n")
	r.expect("two")
	r.finish()
}

func TestCopyUnderAnyName(t *testing.T) {
	for _, copyName := range []string{"a.log-old", "yesterday"} {
		t.Run(copyName, func(t *testing.T) {
			everyWay(t, func(r *rig, during func(func())) {
				r.config.Groups = append(r.config.Groups, groupOf(r.dir, "yesterday"))
				r.add("a.log", "one\ntwo\n")
				r.start()
				r.expect("one", "two")
				during(func() {
					r.add("a.log", "three\n")
					r.copyTruncate("a.log", copyName)
					r.add("a.log", "four\n")
				})
				r.expect("three", "four")
				r.finish()
			})
		})
	}
}

func TestAnotherFileWithTheSameHeaderIsNoCopy(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "name,value\n")
	r.add("private.csv", "name,value\nsecret,1\n")
	r.start()
	r.expect("name,value")
	r.must(os.WriteFile(r.path("a.log"), []byte("new\n"), 0o600))
	r.expect("new")
	r.finish()
}

func TestCompressedWhileDown(t *testing.T) {
	for _, pattern := range []string{`a\.log`, `a\.log.*`} {
		t.Run(pattern, func(t *testing.T) {
			r := newRig(t, pattern)
			r.add("a.log.9.gz", zipped("before the agent\n"))
			r.age("a.log.9.gz", time.Hour)
			r.add("a.log", "one\n")
			r.start()
			r.expect("one")
			r.finish()
			r.nextTick()
			var want []string
			for _, old := range []string{"a.log.2", "a.log.1"} {
				lines, text := numbered(old, 50000)
				want = append(want, lines...)
				r.add("a.log", text)
				r.rename("a.log", old)
				r.compress(old)
				r.nextTick()
			}
			r.add("a.log", "new\n")
			r.start()
			r.expect(append(want, "new")...)
			r.waitMetric("AbandonedByteCount", 0)
			r.finish()
			r.start()
			r.finish()
		})
	}
}

// glance starts and stops a source so soon that it lists the files, and reads none.
func (r *rig) glance() {
	s := New(r.config)
	r.must(s.Open(component.NewEnv(component.Source, "r1", slog.New(slog.DiscardHandler), nil), &discard{}))
	r.must(s.Close())
}

func TestAStopBeforeTheRotationsAreRead(t *testing.T) {
	r := newRig(t, `a\.log.*`)
	r.add("a.log", "one\ntwo\n")
	r.start()
	r.expect("one", "two")
	r.finish()
	r.copyTruncate("a.log", "a.log.1")
	r.nextTick()
	r.add("a.log", "three\n")
	r.copyTruncate("a.log", "a.log.2")
	r.compress("a.log.2")
	r.nextTick()
	r.add("a.log", "four\n")
	r.rename("a.log", "a.log.3")
	r.glance()
	r.start()
	r.expectInAnyOrder("three", "four")
	r.finish()
}

func TestAGzipFileIsReadOnce(t *testing.T) {
	r := newRig(t, `a\.log.*`)
	r.add("a.log", "one\n")
	r.glance()
	r.compress("a.log")
	r.start()
	r.expect("one")
	r.finish()
	r.start()
	r.finish()
}

func TestASuccessorsSizeIsNoLoss(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "one\n")
	r.start()
	r.expect("one")
	r.finish()
	r.must(os.WriteFile(r.path("a.log"), []byte("a longer line\n"), 0o600))
	r.start()
	r.expect("a longer line")
	time.Sleep(2 * strayPoll) // A loss is counted after the second search.
	if lost := r.Metric("r1", "AbandonedByteCount"); lost != 0 {
		t.Errorf("%d bytes were reported lost", lost)
	}
}

func TestPollsAreFewAmongManyFiles(t *testing.T) {
	for _, c := range []struct {
		files       int
		quiet, want time.Duration
	}{
		{2, time.Minute, strayPoll},
		{2000, 0, strayPoll},
		{2000, time.Second, time.Second},
		{2000, time.Minute, 10 * time.Second},
	} {
		s := New(Config{}).(*tailer)
		for i := range c.files {
			s.files[fileID{inode: uint64(i)}] = &file{}
		}
		if got := s.pollPause(strayPoll, c.quiet); got != c.want {
			t.Errorf("one of %d files, quiet for %v, waits for %v", c.files, c.quiet, got)
		}
	}
}

func TestArchivesAreNoLines(t *testing.T) {
	r := newRig(t, `.*`)
	r.config.IdleTimeout = time.Second
	r.add("a", zipped("one\n")+"\n")
	r.add("b", "BZh91AY&SY\n\n")
	r.add("c", "\xfd7zXZ\x00\n")
	r.add("d", "\x28\xb5\x2f\xfd\n")
	r.add("e", "BZh is text\n")
	r.start()
	r.expect("BZh is text")
	r.waitMetric("BytesBehind", 0)
	r.finish()
}

func TestLossWhileDownIsCounted(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "one\nhalf")
	r.start()
	r.expect("one")
	r.finish()
	r.must(os.Remove(r.path("a.log")))
	r.start()
	r.waitMetric("AbandonedByteCount", 4)
	r.WaitLog("gone before it was delivered")
}

func TestByteOrderMarks(t *testing.T) {
	const text = "\uFEFFone\r\nĊ\u0a00😀\n\uFEFFkept\n"
	for name, encode := range map[string]func(string) string{
		"UTF-8":    func(s string) string { return s },
		"UTF-16LE": func(s string) string { return inUTF16(s, binary.LittleEndian) },
		"UTF-16BE": func(s string) string { return inUTF16(s, binary.BigEndian) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `a\.log`)
			r.start()
			for _, b := range []byte(encode(text)) {
				r.add("a.log", string([]byte{b}))
				time.Sleep(2 * time.Millisecond)
			}
			r.expect("one", "Ċ\u0a00😀", "\uFEFFkept")
			r.finish()
			lines, more := numbered("😀", 60000)
			r.add("a.log", encode(more))
			r.start()
			r.expect(lines...)
			r.finish()
		})
	}
}

func TestFlumesPositionInUTF16(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", inUTF16("\uFEFFone\ntwo\n", littleEndian))
	r.setPositions("[" + r.flumeEntry(9, "a.log") + "]")
	r.start()
	r.expect("two")
	r.finish()
}

func TestHalfALineWaitsForItsWriter(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells whether a file has a writer")
	}
	r := newRig(t, `.*\.log`)
	r.config.IdleTimeout = time.Second
	r.config.Multiline = Multiline{Start: pattern{regexp.MustCompile(`^\w`)}, Timeout: time.Hour}
	w := r.writer("a.log")
	r.write(w, "one\nha")
	r.start()
	r.expect("one") // The file is idle now.
	r.write(w, "lf\nlast")
	r.must(w.Close())
	r.expect("half", "last")
	r.finish()
}

func TestManyCopiesShareListings(t *testing.T) {
	const n = 300
	r := newRig(t, `.*\.log`)
	lines := func(round int) (all []string) {
		for i := range n {
			all = append(all, fmt.Sprint(round, " ", i))
			r.add(fmt.Sprint("app.", i, ".log"), all[i]+"\n")
		}
		return all
	}
	r.start()
	r.expectInAnyOrder(lines(0)...)
	r.finish()
	unread := lines(1)
	for i := range n {
		r.copyTruncate(fmt.Sprint("app.", i, ".log"), fmt.Sprint("app.", i, ".log.1"))
	}
	r.start()
	r.expectInAnyOrder(unread...)
	r.finish()
}

func TestOwnFilesAreSkipped(t *testing.T) {
	r := newRig(t, `.*`)
	r.config.Groups, r.config.WildcardDirectories = []Group{groupOf(r.path("**"), `.*`)}, true
	out := t.TempDir()
	r.add("a.log", "one\n")
	r.must(os.WriteFile(out+"/1700000000000-1", []byte("delivered\n"), 0o600))
	r.must(os.Symlink(out+"/1700000000000-1", r.path("output")))
	r.must(os.Symlink(r.config.PositionFile, r.path("positions")))
	r.add("state/a1-0123456789abcdef/sinks/k1/rejected", "state\n")
	r.add("state/b.log", "two\n")
	r.Flow = &agenttest.Flow{Source: New(r.config), Sink: fileroll.New(fileroll.Config{
		Directory: out, BatchSize: 100, Serializer: text.New(text.Config{AppendNewline: true}), PathManager: sequence.New(sequence.Config{}),
	})}
	r.Options.StateDir = r.path("state")
	r.Start(t)
	r.waitMetric("EventAcceptedCount", 2)
	r.Stop()
	if n := len(r.places()); n != 2 {
		t.Errorf("followed %v", r.places())
	}
	r.WaitLog("a file that this agent writes")
}

func TestOwnTemporaryFileIsKnownAfterItsRename(t *testing.T) {
	r := newRig(t, `.*`)
	s := New(r.config).(*tailer)
	r.Flow = (&agenttest.Flow{Source: s}).Start(t)
	r.Stop()
	if gone := r.config.PositionFile + identitySuffix + ".tmp"; !s.isOwn(gone, alias{path: gone, group: s.groups[0]}) {
		t.Errorf("%s would be followed", gone)
	}
}

func TestAPatternThatMatchesNothing(t *testing.T) {
	r := newRig(t, `app-*.log`)
	r.config.Groups = append(r.config.Groups, groupOf(r.dir, `app.*`), groupOf(r.dir, `app-1.*`))
	r.add("app-1.log", "")
	var log agenttest.Log
	r.must(New(r.config).(*tailer).Check(t.Context(), component.NewEnv(component.Source, "r1", log.Logger(), nil)))
	if strings.Count(log.String(), "matches no file") != 1 {
		t.Errorf("the check said %q", log.String())
	}
	r.start()
	r.WaitLog("matches no file")
	r.waitMetric("UnmatchedGroupCount", 1)
	r.add("app.log", "")
	r.waitMetric("UnmatchedGroupCount", 0)
}
