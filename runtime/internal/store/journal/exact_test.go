package journal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/disk/disktest"
)

// queueClaimed puts ids, and claims all up to them.
func (r *rig) queueClaimed(from, to int) (end uint64) {
	b := event.Of()
	for id := from; id < to; id++ {
		b.Events = append(b.Events, numbered(id))
	}
	put := channel.NewLease(b.Events, b)
	put.Claims = []channel.Claim{{Stream: "log", Span: channel.Span{End: uint64(to)}, Replaces: true, Proof: fmt.Append(nil, to)}}
	return r.Put(channel.Room{}, put)
}

// putClaimed also waits until they are stored.
func (r *rig) putClaimed(from, to int) {
	r.t.Helper()
	end := r.queueClaimed(from, to)
	r.Release()
	spin(r.t, "a sync", func() bool {
		stored, _ := r.Progress()
		return stored >= end
	})
}

// deliverNoted commits up to n events with a note of how many have now been delivered.
func (r *rig) deliverNoted(before, n int) (after int) {
	for after = before; after < before+n && r.Len() > 0; {
		if lease, ok := r.Take(before + n - after); ok {
			after += len(lease.Events)
			r.CommitWithNote([]channel.Lease{lease}, "k1", binary.AppendUvarint(nil, uint64(after)))
		}
	}
	return after
}

// agreeAfterCrash checks that the note, the claims and the events that a disk has all tell one story.
func agreeAfterCrash(t *testing.T, d *disktest.Disk) error {
	r := open(t, options(d, home))
	defer r.close()
	delivered, _ := binary.Uvarint(r.Note("k1"))
	held := r.Holding("log")
	claimed := int(held.Spans.Gap(0).Start)
	if left := r.drain(); !slices.Equal(left, ids(int(delivered), claimed)) {
		return fmt.Errorf("the note says %d and the claims say %d, but these are left: %v", delivered, claimed, left)
	}
	if claimed > 0 && string(held.Proof) != fmt.Sprint(claimed) {
		return fmt.Errorf("the proof of %d is %q", claimed, held.Proof)
	}
	return nil
}

func TestClaimsAndNotesAgreeWithTheEventsAfterAnyPowerCut(t *testing.T) {
	t.Parallel()
	var (
		d      = disktest.New()
		chance = rand.New(rand.NewPCG(3, 4))
		cuts   []*disktest.Disk
		places []string
	)
	d.SetHook(func(op, path string) error {
		cuts = append(cuts, d.PowerCutInHook(nil), d.PowerCutInHook(chance))
		places = append(places, op+" "+path, op+" "+path)
		return nil
	})
	delivered := 0
	for run := range 2 {
		r := open(t, options(d, home))
		for from := run * 30; from < (run+1)*30; from += 5 {
			r.putClaimed(from, from+5)
			delivered = r.deliverNoted(delivered, 4)
		}
		r.close()
	}
	for i, cut := range cuts {
		if err := agreeAfterCrash(t, cut); err != nil {
			t.Fatalf("before %s: %v", places[i], err)
		}
	}
}

func TestANoteIsNotBelievedIfItsEventsAreGone(t *testing.T) {
	d := disktest.New()
	o := options(d, home)
	r := open(t, o)
	for from := 0; from < 50; from += 5 {
		r.putClaimed(from, from+5)
	}
	r.deliverNoted(0, 2)
	r.close()
	must(t, d.Remove(segmentPaths(t, o)[0]))

	r = open(t, o)
	defer r.close()
	if note, streams := r.Note("k1"), r.Streams(); note != nil || streams != nil {
		t.Errorf("the note is %q, and it holds %q", note, streams)
	}
}

func TestANoteDoesNotOutliveAFailingCheckpoint(t *testing.T) {
	d := disktest.New()
	r := open(t, options(d, home))
	r.putClaimed(0, 5)
	delivered := r.deliverNoted(0, 2)
	must(t, r.SyncCommits())

	d.SetHook(func(op, path string) error {
		if strings.Contains(path, checkpointName) && op != "remove" {
			return errors.New("the disk is failing")
		}
		return nil
	})
	r.deliverNoted(delivered, 3)
	r.close() // This deletes the segment.
	d.SetHook(nil)

	r = open(t, options(d.PowerCut(nil), home))
	defer r.close()
	if note := r.Note("k1"); note != nil {
		t.Errorf("a sink would go back to %v, with %d events left", note, r.Len())
	}
}

func TestWhatIsForgottenStaysSo(t *testing.T) {
	d := disktest.New()
	r := open(t, options(d, home))
	r.putClaimed(0, 5)
	r.Forget(map[string]uint64{"log": 3})
	r.close()
	r = open(t, options(d, home))
	if got := r.Holding("log").Spans; !slices.Equal(got, channel.Spans{{Start: 3, End: 5}}) {
		t.Errorf("it holds %v", got)
	}
	must(t, r.Stop())
	r.Forget(map[string]uint64{"log": 5})
	r.close()
	r = open(t, options(d, home))
	defer r.close()
	if streams := r.Streams(); streams != nil {
		t.Errorf("it holds %q", streams)
	}
}

func TestACopyNamesOnlyItsOldEventsAsTheOriginalDoes(t *testing.T) {
	d := disktest.New()
	r := open(t, options(d, home))
	old, _ := r.Progress()
	r.put(0, 5, 5)
	want, _ := r.Epoch(old)
	r.close()

	var later []uint64
	for _, clone := range []*disktest.Disk{d.PowerCut(nil), d.PowerCut(nil)} {
		r := open(t, options(clone, home))
		if got, end := r.Epoch(old); got != want || end != old+5 {
			t.Errorf("the old events have the epoch %d up to %d, want %d up to 5", got, end-old, want)
		}
		epoch, _ := r.Epoch(old + 5)
		later = append(later, epoch)
		r.close()
	}
	if later[0] == later[1] || slices.Contains(later, want) {
		t.Errorf("new events have the epochs %v, and old ones %d", later, want)
	}
}

// threeInOneSync returns a killed journal whose last sync was of the ids from 5 to 20, in three puts.
func threeInOneSync(t *testing.T, then func(*rig)) *disktest.Disk {
	d := disktest.New()
	o := options(d, home)
	o.MaxFileSize = 1 << 20
	r := &rig{Journal: New(o), t: t}
	must(t, r.Locate(nil))
	must(t, r.Open(channel.Env{Env: component.NewEnv(component.Channel, "c1", r.log.Logger(), nil), Wake: func() {}, Gathering: true}))
	defer r.close()
	r.putClaimed(0, 5)
	r.queueClaimed(5, 10)
	r.queueClaimed(10, 15)
	r.putClaimed(15, 20)
	then(r)
	return d.PowerCut(nil)
}

func TestNoClaimCoversAHole(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*rig)
		left []int
	}{
		"a torn write is cut":           {func(*rig) {}, ids(0, 10)},
		"damage costs only its own put": {func(r *rig) { r.putClaimed(20, 25) }, append(ids(0, 10), ids(15, 25)...)},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := threeInOneSync(t, c.then)
				o := options(d, home)
				edit(t, d, segmentPaths(t, o)[0], func(p []byte) []byte { return bytes.Replace(p, []byte("12:xyz"), make([]byte, 6), 1) })
				r := open(t, o)
				defer r.close()
				if held := r.Holding("log").Spans; !slices.Equal(held, channel.Spans{{End: 10}}) {
					t.Errorf("it holds %v", held)
				}
				r.expect(r.drain(), c.left)
			})
		})
	}
}

func TestAStartAfterAKillReadsLittleOfABacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := disktest.New()
		r := open(t, options(d, home))
		defer r.close()
		for from := 0; from < 1000; from += 5 {
			r.putClaimed(from, from+5)
			time.Sleep(choresEvery / 4)
		}
		killed := d.PowerCut(nil)
		read := map[string]bool{}
		killed.SetHook(func(op, path string) error {
			if op == "read" && strings.HasSuffix(path, ".log") {
				read[path] = true
			}
			return nil
		})
		again := open(t, options(killed, home))
		held := again.Holding("log").Spans
		again.close()
		if len(read) > 4 || !slices.Equal(held, channel.Spans{{End: 1000}}) {
			t.Errorf("it read %d of %d segments, and holds %v", len(read), len(segmentPaths(t, options(d, home))), held)
		}
	})
}

// An operator may put back any older checkpoint, as is usual with Flume after a crash.
func TestAnOldCheckpointNeverHasASinkCutWhatIsGone(t *testing.T) {
	t.Parallel()
	d := disktest.New()
	path := filepath.Join(home, "checkpoint", checkpointName)
	r := open(t, options(d, home))
	var backups [][]byte
	delivered := 0
	for from := 0; from < 60; from += 5 {
		r.putClaimed(from, from+5)
		delivered = r.deliverNoted(delivered, 4)
		must(t, r.SyncCommits())
		backup, err := disk.ReadFile(d, path)
		must(t, err)
		backups = append(backups, backup)
	}
	r.close()
	// Without the copy that a clean stop writes, the folders are as after a kill.
	must(t, errors.Join(d.Remove(home+"/data1/"+copyName), d.SyncDir(home+"/data1")))

	believed := 0
	for i, backup := range backups {
		restored := d.PowerCut(nil)
		must(t, disk.WriteFile(restored, path, backup))
		r := open(t, options(restored, home))
		note := r.Note("k1")
		left := r.drain()
		r.close()

		// A sink keeps as many events as the note says, and without one all that it has.
		kept := delivered
		if note != nil {
			noted, _ := binary.Uvarint(note)
			kept = int(noted)
			believed++
		}
		if len(left) < 60-kept || !slices.Equal(left[len(left)-(60-kept):], ids(kept, 60)) {
			t.Fatalf("backup %d: the sink keeps %d events, and these are left: %v", i, kept, left)
		}
	}
	if believed == 0 || believed == len(backups) {
		t.Errorf("%d of %d notes were believed, so one of the two cases is untested", believed, len(backups))
	}
}
