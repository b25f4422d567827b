//go:build unix

package taildir

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/channel/memory"
	"github.com/flumec/flumec/runtime/source"
)

// everyWay runs a test with the rotated files inside and outside the pattern,
// and with the agent running and stopped during the rotation.
func everyWay(t *testing.T, test func(r *rig, during func(rotate func()))) {
	t.Parallel()
	for where, name := range map[string]string{"inside": `a\.log.*`, "outside": `a\.log`} {
		t.Run(where+"/running", func(t *testing.T) {
			test(newRig(t, name), func(rotate func()) { rotate() })
		})
		t.Run(where+"/stopped", func(t *testing.T) {
			r := newRig(t, name)
			test(r, func(rotate func()) {
				r.finish()
				rotate()
				r.start()
			})
		})
	}
}

func TestRename(t *testing.T) {
	everyWay(t, func(r *rig, during func(func())) {
		w := r.writer("a.log")
		r.write(w, "one\n")
		r.start()
		r.expect("one")
		during(func() {
			r.write(w, "two\n")
			r.rename("a.log", "a.log.1")
			r.add("a.log", "three\n")
		})
		r.expect("two", "three")
		r.write(w, "late\n")
		r.expect("late")
		during(func() { r.write(w, "later\n") })
		r.expect("later")
		r.must(w.Close())
		r.finish()
		r.start()
		r.finish()
	})
}

func TestRenamedBeforeItIsSeen(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux reports renames")
	}
	r := newRig(t, `a\.log`)
	r.start()
	want, _ := numbered("line", 50)
	for i, line := range want {
		r.add("a.log", line+"\n")
		r.rename("a.log", fmt.Sprint("old.", i))
	}
	if got := slices.Sorted(slices.Values(agenttest.Bodies(r.Take(len(want))))); !slices.Equal(got, want) {
		t.Fatalf("got %q", got)
	}
	r.finish()
}

func TestCopyTruncate(t *testing.T) {
	everyWay(t, func(r *rig, during func(func())) {
		before, text := numbered("old", 200)
		r.add("a.log", text)
		r.start()
		r.expect(before...)
		after, text := numbered("new", 300)
		during(func() {
			r.add("a.log", "unread\n")
			r.copyTruncate("a.log", "a.log.1")
			r.add("a.log", text)
		})
		r.expect(append([]string{"unread"}, after...)...)
		r.waitMetric("FileTruncatedCount", 1)
		r.finish()
		r.start()
		r.finish()
	})
}

// newBusyRig returns an agent that has read "one" and "two" from a.log. A full channel
// holds its reader in b.log until the sink is up, and busy is the lines of that file.
func newBusyRig(t *testing.T) (r *rig, busy []string) {
	r = newRig(t, `.*\.log.*`)
	r.add("a.log", "one\ntwo\n")
	r.Flow = &agenttest.Flow{Source: New(r.config), Channel: memory.New(memory.Config{Capacity: 10, TransactionCapacity: 10})}
	r.Start(t)
	r.expect("one", "two")

	r.SetDown(true)
	busy, text := numbered("busy", 50)
	r.add("b.log", text)
	agenttest.Eventually(t, "a put", func() bool { return r.Metric("r1", "EventReceivedCount") > 2 })
	return r, busy
}

// The old file has been deleted for long enough to be closed when its replacement gets a turn.
func TestReplacedWhileTheReaderIsBusy(t *testing.T) {
	r, busy := newBusyRig(t)
	r.add("part", "one\ntwo\nthree\n")
	r.rename("part", "a.log")
	r.waitMetric("OpenFileCount", 3)
	time.Sleep(deletedWait)
	r.SetDown(false)
	r.expect(busy...)
	r.expect("three")
	r.finish()
}

// The scanner opens the copy, and the reader finds the cut only after the copy has been compressed.
func TestCopyCompressedBeforeTheCutIsSeen(t *testing.T) {
	r, busy := newBusyRig(t)
	r.add("a.log", "three\n")
	r.copyTruncate("a.log", "a.log.1")
	r.waitMetric("OpenFileCount", 3)
	r.compress("a.log.1")
	r.nextTick()
	r.add("a.log", "four\n")
	r.SetDown(false)
	r.expectInAnyOrder(append(busy, "three", "four")...)

	// Once the copy and its gzip file are closed, neither has anything left to send.
	r.waitMetric("OpenFileCount", 2)
	r.finish()
	r.start()
	r.finish()
}

// The same, but the scanner has seen the copy only while it was empty.
func TestCopyCompressedBeforeItsSizeIsSeen(t *testing.T) {
	r, busy := newBusyRig(t)
	r.add("a.log", "three\n") // So the log's turn comes before the copy's.
	r.nextTick()
	copied := r.writer("a.log.1")
	r.waitMetric("OpenFileCount", 3)
	r.must(os.Remove(r.path("a.log.1"))) // This comes early, to hide the size from any scan.
	r.write(copied, "one\ntwo\nthree\n")
	r.must(copied.Close())
	r.add("a.log.1.gz", zipped("one\ntwo\nthree\n"))
	r.must(os.Truncate(r.path("a.log"), 0))
	r.SetDown(false)
	r.expectInAnyOrder(append(busy, "three")...)
	r.waitMetric("OpenFileCount", 2)
	r.finish()
}

func TestCopyWithoutTruncate(t *testing.T) {
	r := newRig(t, `a\.log.*`)
	r.add("a.log", "header\n")
	r.start()
	r.expect("header")
	r.add("a.log.2", "header\nown\n")
	r.expect("header", "own")
}

func TestTruncateInMidTurn(t *testing.T) {
	r := newRig(t, `a\.log`)
	before, text := numbered("old", 60000)
	r.add("a.log", text)
	r.startStalled()
	r.waitMetric("EventAcceptedCount", 10000)
	r.copyTruncate("a.log", "a.log.1")
	after, text := numbered("new", 60000)
	r.add("a.log", text)
	r.SetDown(false)
	r.expect(append(before, after...)...)
	r.finish()
}

func TestPadding(t *testing.T) {
	r := newRig(t, `a\.log`)
	w, err := os.Create(r.path("a.log"))
	r.must(err)
	lines, text := numbered("old", 50000)
	r.write(w, text)
	r.start()
	r.expect(lines...)
	r.must(os.Truncate(r.path("a.log"), 0))
	r.write(w, "after the hole\n\x00kept\n")
	r.must(w.Close())
	r.expect("after the hole", "\x00kept")
	r.waitMetric("PaddingByteCount", int64(len(text)))
	r.finish()
}

func TestSameInodeOtherContent(t *testing.T) {
	same := strings.Repeat("x", 2*window)
	for name, lines := range map[string][2]string{
		"same beginning": {same + "1", same + "2"},
		"same ending":    {"1" + same, "2" + same},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `.*\.log`)
			r.add("a.log", lines[0]+"\n")
			r.start()
			r.expect(lines[0])
			r.finish()
			r.must(os.WriteFile(r.path("a.log"), []byte(lines[1]+"\nmore\n"), 0o600))
			r.start()
			r.expect(lines[1], "more")
			r.finish()
		})
	}
}

func TestDeleteAndRecreate(t *testing.T) {
	everyWay(t, func(r *rig, during func(func())) {
		r.add("a.log", "one\n")
		r.start()
		r.expect("one")
		during(func() {
			r.must(os.Remove(r.path("a.log")))
			r.add("a.log", "two\nthree\n")
		})
		r.expect("two", "three")
		r.waitMetric("OpenFileCount", 1)
		r.finish()
	})
}

func TestSymlinkSwap(t *testing.T) {
	r := newRig(t, `current`)
	r.add("1/a", "one\n")
	r.add("2/a", "three\n")
	r.must(os.Symlink("1/a", r.path("current")))
	r.start()
	r.expect("one")
	r.add("1/a", "two\n")
	r.must(os.Symlink("2/a", r.path("next")))
	r.rename("next", "current")
	r.expect("two", "three")
	r.add("1/a", "late\n")
	r.expect("late")
	r.finish()
}

func TestDeletedWhileStalled(t *testing.T) {
	r := newRig(t, `a\.log`)
	lines, text := numbered("old", 60000)
	r.add("a.log", text)
	r.startStalled()
	r.waitMetric("EventAcceptedCount", 10000)
	for i := range int64(2) {
		r.must(os.Remove(r.path("a.log")))
		lines = append(lines, fmt.Sprint("successor ", i))
		r.add("a.log", lines[len(lines)-1]+"\n")
		r.waitMetric("OpenFileCount", 2+i)
	}
	r.SetDown(false)
	r.expect(lines...)
	r.waitMetric("OpenFileCount", 1)
	r.waitMetric("AbandonedByteCount", 0)
}

func TestAbandonedBytesAreCounted(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "one\nhalf")
	r.start()
	r.expect("one")
	r.must(os.Truncate(r.path("a.log"), 0))
	r.waitMetric("AbandonedByteCount", 4)
}

func TestFolderAwayForOneRun(t *testing.T) {
	r := newRig(t, "")
	r.config.Groups = []Group{groupOf(r.path("mount"), `a\.log`)}
	r.add("mount/a.log", "one\n")
	r.start()
	r.expect("one")
	r.finish()
	r.rename("mount", "away")
	r.start()
	r.finish()
	r.start()
	r.add("away/a.log", "two\n")
	r.rename("away", "mount")
	r.expect("two")
	r.finish()
}

// No line of it has been delivered, so there are no sums to find it by.
func TestAnUnreadRotationIsCompressedAfterACrash(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "one\ntwo\n")
	r.run(drained).Expect([]string{"one", "two"})
	r.rename("a.log", "a.log.1")
	r.nextTick()
	r.add("a.log.2", "three\nfour\n")
	r.nextTick()
	r.add("a.log", "five\n")

	a := r.run(laggard)
	a.WaitHolds(1, 3)
	agenttest.Eventually(t, "a save after the reading", func() bool {
		saved, _, err := (&store{path: r.config.PositionFile}).load()
		return err == nil && slices.ContainsFunc(saved, func(e entry) bool { return e.Inode == r.inode("a.log.2") && e.Unread > 0 })
	})
	a.Kill()
	r.compress("a.log.2")
	r.run(drained).Expect([]string{"three", "four", "five"})
}

// A deleted file's inode often goes to the next file that is made.
func TestANewLogWithAnOldInodeLeadsToItsRotations(t *testing.T) {
	r := newRig(t, `.*\.log`)
	r.add("b.log", "one\ntwo\n")
	r.run(drained).Expect([]string{"one", "two"})
	r.rename("b.log", "a.log")
	r.must(os.WriteFile(r.path("a.log"), []byte("three\n"), 0o600))

	// This agent saves before the file's first turn.
	idle := &agenttest.Flow{Source: neverRuns{New(r.config)}}
	idle.Start(t).Stop()
	r.rename("a.log", "a.log.1")
	r.compress("a.log.1")
	r.run(drained).Expect([]string{"three"})
}

type neverRuns struct{ source.Source }

func (neverRuns) Run(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
