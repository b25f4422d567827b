package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk/disktest"
)

// putClaimed puts ids, claims all up to them, and waits until they are stored.
func (r *rig) putClaimed(from, to int) {
	r.t.Helper()
	b := event.Of()
	for id := from; id < to; id++ {
		b.Events = append(b.Events, numbered(id))
	}
	put := channel.NewLease(b.Events, b)
	put.Claims = []channel.Claim{{Stream: "log", Span: channel.Span{End: uint64(to)}, Replaces: true, Proof: fmt.Append(nil, to)}}
	end := r.Put(channel.Room{}, put)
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
