//go:build unix

package taildir

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/runtime/agenttest"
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

// TestRandomRotation writes, rotates and restarts at random. Every line must
// arrive, whole, and only a crash may repeat any.
func TestRandomRotation(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			inside, crashes := seed%2 == 0, seed%4 >= 2
			r := newRig(t, map[bool]string{true: `a\.log.*`, false: `a\.log`}[inside])
			random := rand.New(rand.NewPCG(seed, 1))
			var written []string
			delivered := map[string]int{}
			collect := func() {
				for _, body := range agenttest.Bodies(r.Take(r.Count())) {
					delivered[body]++
				}
			}
			catchUp := func() {
				agenttest.Eventually(t, "every line", func() bool { collect(); return len(delivered) >= len(written) })
			}
			write := func(name string) {
				var text strings.Builder
				for range 1 + random.IntN(1<<random.IntN(11)) {
					written = append(written, fmt.Sprint(len(written), " ", strings.Repeat("x", random.IntN(300))))
					text.WriteString(written[len(written)-1] + "\n")
				}
				cut := random.IntN(text.Len())
				r.add(name, text.String()[:cut])
				time.Sleep(time.Duration(random.IntN(3)) * time.Millisecond)
				r.add(name, text.String()[cut:])
			}
			r.start()
			for round := range 20 {
				write("a.log")
				catchUp() // A file can be followed out of the pattern only if it has been seen.
				stopped := random.IntN(3) == 0
				if stopped && crashes {
					r.SetDown(true)
					write("a.log")
					time.Sleep(10 * time.Millisecond)
					r.Abort()
				} else if stopped {
					write("a.log")
					r.Stop()
				}
				write("a.log")
				switch old := fmt.Sprint("a.log.", round); random.IntN(4) {
				case 0:
					r.rename("a.log", old)
					write("a.log")
					write(old)
				case 1:
					r.copyTruncate("a.log", old)
				case 2:
					if !stopped {
						r.must(os.Remove(r.path("a.log")))
					}
				}
				write("a.log")
				if stopped {
					collect()
					r.start()
				}
			}
			catchUp()
			r.Stop()
			collect()
			if i := slices.IndexFunc(written, func(line string) bool {
				return delivered[line] == 0 || delivered[line] > 1 && !crashes
			}); i >= 0 || len(delivered) != len(written) {
				t.Fatalf("wrote %d lines and got %d; line %d came %d times", len(written), len(delivered), i, delivered[written[max(i, 0)]])
			}
		})
	}
}
