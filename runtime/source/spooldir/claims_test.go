//go:build unix

package spooldir

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/internal/killtest"
	"github.com/flumec/flumec/runtime/agenttest"
	"github.com/flumec/flumec/runtime/deserializer/avro"
	"github.com/flumec/flumec/runtime/deserializer/line"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/serializer/avroevent"
	"github.com/flumec/flumec/runtime/serializer/container"
)

var (
	drained = killtest.Channel{}
	stalled = killtest.Channel{Stall: 10000}
	// laggard keeps the tracker from moving, so that only claims know how far a run came.
	laggard = killtest.Channel{Memory: true, Stall: 10000}
)

// newKillRig has the folder and the channels in one home, all of which a kill preserves.
func newKillRig(t *testing.T) *rig {
	r := newRig(t)
	r.config.SpoolDir = filepath.Join(r.config.SpoolDir, "spool")
	return r
}

func (r *rig) run(channels ...killtest.Channel) *killtest.Agent {
	return killtest.Start(r.t, filepath.Dir(r.config.SpoolDir), New(r.config), channels...)
}

// killAfter has a file channel store all up to a line, with no progress saved for that.
func (r *rig) killAfter(line string) {
	a := r.run(stalled, laggard)
	a.WaitStored(1, line)
	a.Kill()
}

// deliverSome leaves a file begun, with so many events delivered and tracked.
func (r *rig) deliverSome(events int) {
	a := r.run(killtest.Channel{Stall: events})
	a.WaitHolds(1, events)
	a.Stop()
}

func numberedLines(prefix string, n int) (lines []string, text string) {
	for i := range n {
		lines = append(lines, fmt.Sprintf("%s %04d", prefix, i))
	}
	return lines, strings.Join(lines, "\n") + "\n"
}

// inBlocks returns an Avro file with a record for each line, and so many to a block.
func inBlocks(t *testing.T, lines []string, perBlock int) string {
	encoder := avroevent.New(avroevent.Config{Options: container.Options{SyncInterval: 1 << 20}}).NewEncoder()
	var file []byte
	for block := range slices.Chunk(lines, perBlock) {
		for _, line := range block {
			var err error
			file, err = encoder.Append(file, &event.Event{Body: []byte(line)})
			if err != nil {
				t.Fatal(err)
			}
		}
		file = encoder.Flush(file)
	}
	return string(file)
}

func TestKillsRepeatNothing(t *testing.T) {
	for _, format := range []string{"line", "gzip", "avro"} {
		t.Run(format, func(t *testing.T) {
			r := newKillRig(t)
			var want []string
			for i, size := range []int{120, 1, 3, 20, 150} {
				lines, text := numberedLines(fmt.Sprint("file ", i), size)
				switch format {
				case "gzip":
					text = zipped(text)
				case "avro":
					r.config.Deserializer = avro.New(avro.Config{})
					text = inBlocks(t, lines, 37)
					for i, line := range lines {
						lines[i] = string(appendBytes([]byte{0}, []byte(line))) // No headers, and a body.
					}
				}
				r.drop(fmt.Sprint(i), text)
				want = append(want, lines...)
			}
			for capacity := 10; capacity < len(want); capacity += 20 {
				a := r.run(killtest.Channel{Stall: capacity})
				a.WaitHolds(1, capacity-killtest.Transaction+1)
				a.Kill()
			}
			r.run(drained).Expect(want)
			r.expectFiles("0.DONE", "1.DONE", "2.DONE", "3.DONE", "4.DONE")
		})
	}
}

func TestKillWithChannelsThatDiffer(t *testing.T) {
	r := newKillRig(t)
	lines, text := numberedLines("line", 30)
	r.drop("a", text)
	r.drop("empty", "")
	r.drop("twin", text+"twin\n")
	a := r.run(stalled, stalled, laggard)
	a.WaitStored(1, lines[29])
	a.WaitStored(2, lines[29])
	a.Kill()
	r.drop("z", "last\n")
	r.killAfter("last") // The second file channel gets none of this.
	want := slices.Concat(lines, []string{""}, lines, []string{"twin", "last"})
	r.run(drained, drained, killtest.Channel{Memory: true}).Expect(want, want, want)
}

func TestClaimsAreNotForOtherFiles(t *testing.T) {
	lines, text := numberedLines("line", 30)
	others, otherText := numberedLines("else", 30)
	for name, c := range map[string]struct {
		change func(r *rig)
		want   []string
	}{
		"the same dropped again": {func(r *rig) { r.drop("a", text) }, lines},
		"renamed":                {func(r *rig) { r.must(os.Rename(r.path("a"), r.path("b"))) }, lines},
		"other lines, with the same size and time": {func(r *rig) {
			r.must(os.WriteFile(r.path("a"), []byte(otherText), 0o600))
			r.must(os.Chtimes(r.path("a"), r.clock, r.clock))
		}, others},
	} {
		t.Run(name, func(t *testing.T) {
			r := newKillRig(t)
			r.drop("a", text)
			r.killAfter(lines[29])
			c.change(r)
			r.run(drained).Expect(slices.Concat(lines, c.want))
		})
	}
}

func TestAFileThatIsPutBackIsReadAgain(t *testing.T) {
	for _, policy := range []string{"rename", "tracker_dir"} {
		t.Run(policy, func(t *testing.T) {
			r := newKillRig(t)
			r.config.TrackingPolicy = policy
			putBack := func() {
				if policy == "rename" {
					r.must(os.Rename(r.path("a.DONE"), r.path("a")))
				} else {
					r.must(os.Remove(r.path(".flumespool/a.DONE")))
				}
			}
			lines, text := numberedLines("line", 30)
			r.drop("a", text)
			a := r.run(stalled)
			agenttest.Eventually(t, "the file's end", func() bool { return a.Metric("r1", "FileCompletedCount") == 1 })
			putBack()
			agenttest.Eventually(t, "its second end", func() bool { return a.Metric("r1", "FileCompletedCount") == 2 })
			a.Stop()
			putBack()
			r.run(drained).Expect(slices.Concat(lines, lines, lines))
		})
	}
}

func TestADeletedTrackerIsObeyed(t *testing.T) {
	r := newKillRig(t)
	lines, text := numberedLines("line", 60)
	r.drop("a", text)
	r.deliverSome(20)
	r.killAfter(lines[59])
	r.must(os.Remove(r.path(".flumespool/" + trackerName)))
	r.run(drained).Expect(slices.Concat(lines, lines))
}

func TestLongerLinesAfterAKillLoseNothing(t *testing.T) {
	r := newKillRig(t)
	r.config.Deserializer = line.New(line.Config{MaxLineLength: 1})
	r.drop("a", "abcdefghijklmnopqrstuvwxyz\n")
	a := r.run(killtest.Channel{Stall: 10}, laggard)
	a.WaitHolds(1, 10)
	a.WaitStored(1, `"offset":10`) // in the claim
	a.Kill()
	r.config.Deserializer = line.New(line.Config{MaxLineLength: 100})
	r.run(drained).Expect(append(strings.Split("abcdefghij", ""), "abcdefghijklmnopqrstuvwxyz"))
}
