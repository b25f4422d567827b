package journal

import (
	"cmp"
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

// holdings is what the channel has had of each stream.
type holdings map[string]*holding

type holding struct {
	channel.Holding
	claimedAt uint64 // the position of the last put with a claim
}

func (h holdings) add(claims []channel.Claim, position uint64) {
	for _, claim := range claims {
		if h[claim.Stream] == nil {
			h.makeRoom()
			h[claim.Stream] = &holding{}
		}
		h[claim.Stream].Add(claim)
		h[claim.Stream].claimedAt = position
	}
}

func (h holdings) makeRoom() {
	if len(h) < maxStreams {
		return
	}
	for _, stream := range h.latestFirst()[maxStreams*7/8:] {
		delete(h, stream)
	}
}

func (h holdings) latestFirst() []string {
	return slices.SortedFunc(maps.Keys(h), func(a, b string) int { return cmp.Compare(h[b].claimedAt, h[a].claimedAt) })
}

// forget reports whether anything has changed.
func (h holdings) forget(below map[string]uint64) (changed bool) {
	for stream, position := range below {
		held := h[stream]
		if held == nil || held.Spans[0].Start >= position {
			continue
		}
		changed = true
		held.ForgetBelow(position)
		if len(held.Spans) == 0 {
			delete(h, stream)
		}
	}
	return changed
}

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

// exactState is the part of a slot that follows the folders:
//
//	count of epochs | each first position, id
//	count of notes | each sink's name, note
//	the position up to which the holdings have all claims
//	each stream's name, position of its last claim, proof, count of spans, and spans
type exactState struct {
	epochs   []epoch
	notes    map[string][]byte
	heldUpTo uint64
	held     holdings
}

// heldSum is the holdings as they were last encoded.
type heldSum struct {
	encoded []byte // from the position on
	// isOutdated is set if claims were forgotten, or segments may be deleted.
	isOutdated bool
}

// appendExact leaves out what does not fit in a number of bytes. The caller holds j.mu.
func (j *Journal) appendExact(dst []byte, room int) []byte {
	dst = appendNumbers(dst, uint64(len(j.epochs)))
	for _, e := range j.epochs {
		dst = appendNumbers(dst, e.first, e.id)
	}

	withoutNotes := len(dst)
	dst = appendNumbers(dst, uint64(len(j.notes)))
	for sink, note := range j.notes {
		dst = appendText(dst, sink)
		dst = appendText(dst, note)
	}
	if len(dst) > room {
		dst = appendNumbers(dst[:withoutNotes], 0)
	}

	sum := &j.heldSum
	if sum.isOutdated || len(sum.encoded) == 0 || len(dst)+len(sum.encoded) > room {
		sum.encoded = appendNumbers(sum.encoded[:0], j.synced)
		sum.encoded = j.held.appendLatest(sum.encoded, room-len(dst))
		sum.isOutdated = false
	}
	return append(dst, sum.encoded...)
}

// appendLatest leaves out those that were claimed longest ago, if all would not fit.
func (h holdings) appendLatest(dst []byte, room int) []byte {
	without := len(dst)
	for stream, held := range h {
		dst = appendHolding(dst, stream, held)
	}
	if len(dst) <= room {
		return dst
	}
	dst = dst[:without]
	for _, stream := range h.latestFirst() {
		longer := appendHolding(dst, stream, h[stream])
		if len(longer) > room {
			break
		}
		dst = longer
	}
	return dst
}

func appendHolding(dst []byte, stream string, held *holding) []byte {
	dst = appendText(dst, stream)
	dst = appendNumbers(dst, held.claimedAt)
	dst = appendText(dst, held.Proof)
	dst = appendNumbers(dst, uint64(len(held.Spans)))
	var previousEnd uint64
	for _, span := range held.Spans {
		dst = appendNumbers(dst, span.Start-previousEnd, span.End-span.Start)
		previousEnd = span.End
	}
	return dst
}

func parseExact(data []byte) (state exactState, intact bool) {
	state = exactState{notes: map[string][]byte{}, held: holdings{}}
	in := bodyReader{rest: data}
	for left := in.number(); left > 0 && !in.failed; left-- {
		state.epochs = append(state.epochs, epoch{first: in.number(), id: in.number()})
	}
	for left := in.number(); left > 0 && !in.failed; left-- {
		sink := in.text()
		state.notes[sink] = []byte(in.text())
	}
	state.heldUpTo = in.number()
	for len(in.rest) > 0 && !in.failed {
		stream := in.text()
		held := &holding{claimedAt: in.number()}
		held.Proof = []byte(in.text())
		var previousEnd uint64
		for left := in.number(); left > 0 && !in.failed; left-- {
			start := previousEnd + in.number()
			previousEnd = start + in.number()
			held.Spans.Add(start, previousEnd)
		}
		if len(held.Spans) > 0 {
			state.held[stream] = held
		}
	}
	return state, !in.failed
}
