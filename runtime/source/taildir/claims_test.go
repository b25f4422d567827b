//go:build unix

package taildir

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flumec/flumec/internal/killtest"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/internal/store/disk"
)

var (
	drained = killtest.Channel{}
	stalled = killtest.Channel{Stall: 10000}
	// laggard keeps the saved position from moving, so that only claims know how far a run came.
	laggard = killtest.Channel{Memory: true, Stall: 10000}
)

func (r *rig) run(channels ...killtest.Channel) *killtest.Agent {
	return killtest.Start(r.t, filepath.Dir(r.config.PositionFile), New(r.config), channels...)
}

// killAfter has a file channel store all up to a line, with no position saved for that.
func (r *rig) killAfter(line string) {
	a := r.run(stalled, laggard)
	a.WaitStored(1, line)
	a.Kill()
}

func TestKillsRepeatNothing(t *testing.T) {
	for _, interval := range []time.Duration{time.Millisecond, time.Hour} {
		t.Run(interval.String(), func(t *testing.T) {
			r := newRig(t, `.*\.log`)
			r.config.WritePosInterval = interval
			lines, text := numbered("line", 400)
			r.add("a.log", text)
			for capacity := 10; capacity < 400; capacity += 30 {
				a := r.run(killtest.Channel{Stall: capacity})
				a.WaitHolds(1, capacity-20)
				a.Kill()
			}
			r.run(drained).Expect(lines)
		})
	}
}

func TestKillWithChannelsThatDiffer(t *testing.T) {
	r := newRig(t, `.*\.log`)
	lines, text := numbered("line", 90)
	r.add("a.log", text[:len(text)/3])
	a := r.run(stalled, stalled, laggard)
	a.WaitStored(1, lines[29])
	a.WaitStored(2, lines[29])
	a.Kill()
	r.add("a.log", text[len(text)/3:])
	r.killAfter(lines[89]) // The second file channel gets none of this.
	r.run(drained, drained, killtest.Channel{Memory: true}).Expect(lines, lines, lines)
}

// A selector may send each group to its own channel.
func TestAClaimCoversTheLinesOfOneGroup(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.config.Groups = append(r.config.Groups, groupOf(r.dir, `b\.log`))
	lines, text := numbered("line", 20)
	half := len(text) / 2
	r.add("a.log", text[:half])
	a := r.run(stalled, laggard)
	a.WaitStored(1, lines[9])
	r.rename("a.log", "b.log")
	agenttest.Eventually(t, "the new name", func() bool {
		return slices.ContainsFunc(r.places(), func(p place) bool { return p.File == r.path("b.log") })
	})
	r.add("b.log", text[half:])
	a.WaitStored(1, lines[19])
	if streams := a.Streams(1); len(streams) != 2 {
		t.Errorf("the channel has the streams %q, and should have one for each group", streams)
	}
}

func TestRotationAfterAKill(t *testing.T) {
	rotations := map[string]func(r *rig){
		"rename":             func(r *rig) { r.rename("a.log", "a.log.1") },
		"copytruncate":       func(r *rig) { r.copyTruncate("a.log", "a.log.1") },
		"rename, gzip":       func(r *rig) { r.rename("a.log", "a.log.1"); r.compress("a.log.1") },
		"copytruncate, gzip": func(r *rig) { r.copyTruncate("a.log", "a.log.1"); r.compress("a.log.1") },
	}
	for name, rotate := range rotations {
		for _, saved := range []int{0, 20} {
			t.Run(fmt.Sprint(name, ", saved ", saved), func(t *testing.T) {
				r := newRig(t, `a\.log`)
				lines, text := numbered("line", 100)
				size := len(text) / 100
				r.add("a.log", text[:saved*size])
				r.run(drained).Expect(lines[:saved])
				r.add("a.log", text[saved*size:50*size])
				r.killAfter(lines[49])
				r.add("a.log", text[50*size:70*size])
				rotate(r)
				r.nextTick()
				r.add("a.log", text[70*size:])
				got := r.run(drained).Finish(lines[saved:])[0]
				slices.Sort(got)
				if !slices.Equal(got, lines[saved:]) {
					t.Fatalf("got %q", got)
				}
			})
		}
	}
}

func TestClaimsAreNotForOtherLines(t *testing.T) {
	lines, text := numbered("line", 20)
	others, otherText := numbered("else", 20)
	for name, c := range map[string]struct {
		change func(r *rig)
		want   []string
	}{
		"a twin": {func(r *rig) { r.add("b.log", text); r.age("b.log", time.Hour) }, lines},
		"a twin of a deleted file": {func(r *rig) {
			r.add("b.log", text)
			r.must(os.Remove(r.path("a.log")))
		}, lines},
		"rewritten": {func(r *rig) { r.must(os.WriteFile(r.path("a.log"), []byte(otherText), 0o600)) }, others},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `.*\.log`)
			r.add("a.log", text)
			r.killAfter(lines[19])
			c.change(r)
			r.run(drained).Expect(slices.Concat(lines, c.want))
		})
	}
}

func TestTheSameLinesAfterATruncationAreNew(t *testing.T) {
	r := newRig(t, `.*\.log`)
	lines, text := numbered("line", 20)
	r.add("a.log", text)
	a := r.run(stalled, laggard)
	a.WaitHolds(1, 20)
	r.must(os.Truncate(r.path("a.log"), 0))
	agenttest.Eventually(t, "the truncation", func() bool { return a.Metric("r1", "FileTruncatedCount") == 1 })
	r.add("a.log", text[:len(text)/2]+"last\n")
	a.WaitStored(1, "last")
	a.Kill()
	r.run(drained).Expect(slices.Concat(lines, lines[:10], []string{"last"}))
}

func TestAnOperatorMovesThePositionBack(t *testing.T) {
	lines, text := numbered("line", 60)
	size := len(text) / 60
	for name, c := range map[string]struct {
		saved, again int
		move         func(r *rig)
	}{
		"deleted":               {20, 0, func(r *rig) { r.must(os.Remove(r.config.PositionFile)) }},
		"deleted before a save": {0, 0, func(r *rig) { r.must(os.Remove(r.config.PositionFile)) }},
		"entry removed":         {20, 0, func(r *rig) { r.setPositions("[]") }},
		"edited to the top":     {20, 0, func(r *rig) { r.setPositions("[" + r.flumeEntry(0, "a.log") + "]") }},
		"edited back":           {20, 10, func(r *rig) { r.setPositions("[" + r.flumeEntry(10*size, "a.log") + "]") }},
		"edited into the claim": {20, 40, func(r *rig) { r.setPositions("[" + r.flumeEntry(40*size, "a.log") + "]") }},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `.*\.log`)
			r.add("a.log", text[:c.saved*size])
			r.run(drained).Expect(lines[:c.saved])
			r.add("a.log", text[c.saved*size:])
			r.killAfter(lines[59])
			c.move(r)
			r.run(drained).Expect(slices.Concat(lines[c.saved:], lines[c.again:]))
		})
	}
}

func TestPositionsFromABackupAreObeyed(t *testing.T) {
	r := newRig(t, `.*\.log`)
	lines, text := numbered("line", 60)
	size := len(text) / 60
	r.add("a.log", text[:20*size])
	r.run(drained).Expect(lines[:20])
	backup := map[string][]byte{}
	for _, path := range []string{r.config.PositionFile, r.config.PositionFile + identitySuffix} {
		data, err := os.ReadFile(path)
		r.must(err)
		backup[path] = data
	}
	r.add("a.log", text[20*size:40*size])
	r.run(drained).Expect(lines[20:40])
	r.add("a.log", text[40*size:])
	r.killAfter(lines[59])
	for path, data := range backup {
		r.must(os.WriteFile(path, data, 0o600))
	}
	r.run(drained).Expect(slices.Concat(lines[40:], lines[20:]))
}

func TestKillAfterFlumesPosition(t *testing.T) {
	for _, from := range []int{0, 10} {
		t.Run(fmt.Sprint(from), func(t *testing.T) {
			r := newRig(t, `.*\.log`)
			r.config.WritePosInterval = time.Hour
			lines, text := numbered("line", 20)
			r.add("a.log", text)
			r.setPositions("[" + r.flumeEntry(from*len(text)/20, "a.log") + "]")
			r.killAfter(lines[19])
			r.run(drained).Expect(lines[from:])
		})
	}
}

func TestKillAfterARecordThatThenGrows(t *testing.T) {
	r := newRig(t, `.*\.log`)
	r.config.Multiline = Multiline{Continue: pattern{regexp.MustCompile(`^ `)}, Timeout: 10 * time.Millisecond}
	r.add("a.log", "one\n more\ntwo\n and\n")
	r.killAfter("two\n and")
	r.add("a.log", " late\nthree\n")
	r.run(drained).Expect([]string{"one\n more", "two\n and", " late", "three"})
}

func TestKillWithSkipToEnd(t *testing.T) {
	r := newRig(t, `.*\.log`)
	r.config.SkipToEnd = true
	r.config.WritePosInterval = time.Hour
	r.add("a.log", strings.Repeat("old\n", 5))
	a := r.run(stalled, laggard)
	r.add("a.log", "first\n")
	a.WaitStored(1, "first")
	r.add("b.log", "second\n")
	a.WaitStored(1, "second")
	a.Kill()
	r.add("b.log", "third\n")
	r.run(drained).Expect([]string{"first", "second", "third"})
}

func TestKillBetweenTheIdentityFileAndThePositionFile(t *testing.T) {
	r := newRig(t, `a\.log`)
	r.add("a.log", "one\ntwo\n")
	r.run(drained).Expect([]string{"one", "two"})
	saved, _, err := (&store{path: r.config.PositionFile}).load()
	r.must(err)
	positions, err := os.ReadFile(r.config.PositionFile)
	r.must(err)
	r.rename("a.log", "a.log.1")
	r.add("a.log.2", "three\n")
	r.age("a.log.2", -time.Minute)

	// The next start has found the rotation, and has saved that it need not look again.
	s := &store{fs: disk.OS{}, path: r.config.PositionFile, stored: saved}
	log := saved[0]
	log.Since = 0
	r.must(s.save([]entry{log, {place{Inode: r.inode("a.log.2"), File: log.File}, proof{Guessed: true, known: true}}}))
	r.setPositions(string(positions))
	r.run(drained).Expect([]string{"three"})
}

// The position is at the top, so only the claim's sums can lead to the lines.
func TestAMatchedRotationIsCompressedAfterAKill(t *testing.T) {
	r := newRig(t, `a\.log.*`)
	lines, text := numbered("line", 40)
	r.add("a.log.1", text[:len(text)/2])
	r.killAfter(lines[19])
	r.add("a.log.1", text[len(text)/2:])
	r.rename("a.log.1", "a.log.2")
	r.compress("a.log.2")
	r.run(drained).Expect(lines)
}

func TestAClaimIsNotForAnotherLogThatHasHadItsInode(t *testing.T) {
	r := newRig(t, `[ab]\.log`)
	lines, text := numbered("line", 40)
	r.add("a.log", text[:len(text)/2])
	r.killAfter(lines[19])
	unread := proof{Since: 1, known: true}
	s := &store{fs: disk.OS{}, path: r.config.PositionFile}
	r.must(s.save([]entry{
		{place{Inode: r.inode("a.log"), File: r.path("a.log")}, unread},
		{place{Inode: r.inode("a.log"), File: r.path("b.log")}, unread},
	}))
	r.add("a.log", text[len(text)/2:])
	r.rename("a.log", "a.log.1")
	r.compress("a.log.1")
	r.run(drained).Expect(lines)
}
