package journal

import (
	"errors"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

// This makes the journal a channel.Exact.
//
// A put's claims are in its record. The checkpoint has the sum of those of all records up to
// some position, so that a start need only add the claims of the later ones. With thousands
// of streams the sum is costly to encode, so it is brought up to date only for a sync.
//
// Notes and epochs are only in the checkpoint. A note leads a sink to cut events from its
// files, so it is believed only if the journal can deliver them again (see isUnbroken).

const (
	// maxStreams bounds the holdings. Past it, the one that was claimed longest ago goes.
	maxStreams = 2048
	// maxEpochs is how many starts with undelivered events are told apart.
	maxEpochs = 64
	// maxClaimScan is how many segments a start reads for their claims. The checkpoint is
	// synced every second, so that only one that was lost leaves more.
	maxClaimScan = 16
)

// epoch names the events that were put from a position on, until the next start.
type epoch struct {
	first, id uint64
}

// Holding implements channel.Exact.
func (j *Journal) Holding(stream string) channel.Holding {
	j.mu.Lock()
	defer j.mu.Unlock()
	held := j.claimed[stream]
	if held == nil {
		return channel.Holding{}
	}
	return channel.Holding{Spans: slices.Clone(held.Spans), Proof: held.Proof}
}

// Streams implements channel.Exact.
func (j *Journal) Streams() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Sorted(maps.Keys(j.claimed))
}

// Forget implements channel.Exact.
func (j *Journal) Forget(below map[string]uint64) {
	j.mu.Lock()
	j.claimed.forget(below)
	changed := j.held.forget(below)
	if changed {
		j.heldSum.isOutdated = true
	}
	j.mu.Unlock()
	if changed {
		j.writeCheckpoint()
		j.writer.wake()
	}
}

// Note implements channel.Exact.
func (j *Journal) Note(sink string) []byte {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.notes[sink])
}

// CommitWithNote implements channel.Exact.
func (j *Journal) CommitWithNote(leases []channel.Lease, sink string, note []byte) {
	j.commit(func() {
		j.markDelivered(leases)
		j.notes[sink] = append(j.notes[sink][:0], note...)
	})
}

// SyncCommits implements channel.Exact. Files that end together share one sync.
func (j *Journal) SyncCommits() error {
	c := &j.checkpoint
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.needsSync.Load() {
		return nil
	}
	return j.syncCheckpointLocked(copyIfNeeded)
}

// Epoch implements channel.Exact.
func (j *Journal) Epoch(position uint64) (id, end uint64) {
	// The epochs do not change once the journal is open.
	end = math.MaxUint64
	for _, e := range slices.Backward(j.epochs) {
		if e.first <= position {
			return e.id, end
		}
		end = e.first
	}
	return 0, end
}

// beginEpoch gives this run's events a name of their own. A copy of the folders, or one
// that is restored from a backup, puts other events at the same positions.
func (j *Journal) beginEpoch() {
	first := j.end
	if len(j.epochs) == 0 {
		// A new name for the backlog is never wrong. Flume's positions are used again.
		first = firstOwnPosition
	}
	oldest := j.firstUnfinished()
	for len(j.epochs) > 1 && (j.epochs[1].first <= oldest || len(j.epochs) >= maxEpochs) {
		j.epochs = j.epochs[1:]
	}
	j.epochs = slices.DeleteFunc(j.epochs, func(e epoch) bool { return e.first >= first })
	j.epochs = append(j.epochs, epoch{first: first, id: rand.Uint64N(math.MaxUint64) + 1})
}

// recoverExact follows recover, and takes what the newest snapshot says if that can be believed.
func (j *Journal) recoverExact(newest snapshot) error {
	j.checkpoint.snapshot.serial = newest.serial
	j.checkpoint.slot = (newest.slot + 1) % checkpointSlots
	if !j.options.Limits.Exact {
		return nil
	}
	if j.isUnbroken(newest) {
		claimsFrom := newest.stored
		if exact, intact := parseExact(newest.exact); intact {
			claimsFrom = exact.heldUpTo
			j.epochs = exact.epochs
			j.notes = exact.notes
			j.held = exact.held
		}
		if err := j.addLaterClaims(claimsFrom); err != nil {
			return err
		}
	}
	for stream, held := range j.held {
		j.claimed[stream] = &holding{Holding: channel.Holding{Spans: slices.Clone(held.Spans), Proof: held.Proof}, claimedAt: held.claimedAt}
	}
	j.beginEpoch()
	return nil
}

// isUnbroken reports whether every event that a snapshot does not call delivered is still there.
func (j *Journal) isUnbroken(s snapshot) bool {
	if s.stored == 0 || j.foundDamage {
		return false
	}
	if len(j.segments) == 0 {
		return j.end == s.stored
	}
	first := j.segments[0].first
	return first <= s.stored && j.end-first < foreignDistance
}

// addLaterClaims reads the claims of the records from a position on. It stops at one that is
// damaged, since a later claim would keep its source from bringing those events again.
func (j *Journal) addLaterClaims(from uint64) (err error) {
	later := slices.DeleteFunc(slices.Clone(j.segments), func(s *segment) bool { return s.end <= from })
	if len(later) > maxClaimScan {
		later = later[len(later)-maxClaimScan:]
		from = later[0].first
	}
	for _, s := range later {
		from, err = j.addClaimsOf(s, from)
		if err != nil {
			return err
		}
	}
	return nil
}

// addClaimsOf returns the position up to which the records are unbroken.
func (j *Journal) addClaimsOf(s *segment, next uint64) (_ uint64, err error) {
	f, err := j.options.FS.OpenFile(s.path, os.O_RDONLY)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	size, err := f.Size()
	if err != nil {
		return 0, err
	}
	scanner := record.Scanner{NewestVersion: formatVersion}
	scanner.Reset(f, 0)
	for {
		r, err := scanner.Next(size)
		if errors.Is(err, io.EOF) {
			return next, nil
		}
		if err != nil {
			return 0, err
		}
		// What lies past a segment's end is a write that failed.
		if r.Seq == next && r.End() <= s.end {
			j.held.add(record.Claims(r.Header, r.Payload), r.Seq)
			next = r.End()
		}
	}
}
