package journal

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"slices"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/lock"
)

// access is how a journal's folders are used.
type access int

const (
	// asOwner has the folders locked, and repairs what a crash left.
	asOwner access = iota
	// readOnly changes nothing. An agent may be at work in the folders meanwhile.
	readOnly
)

// recover learns what the folders hold. It reads the last segment and no other, so its
// time does not grow with the backlog.
func (j *Journal) recover(mode access) error {
	j.reader.mode = mode

	// The checkpoint is read before the segments are listed, and again after, because an
	// agent may be making and deleting them. All that the earlier snapshots call stored is
	// then either in a listed segment, or delivered by the later ones. So nothing looks lost
	// that is not. Damage is reported only once, by the second reading.
	earlier, err := loadSnapshots(&j.options, func(error) {})
	if err != nil {
		return err
	}
	if err := j.findSegments(earlier, mode); err != nil {
		return err
	}
	later, err := loadSnapshots(&j.options, func(err error) {
		j.foundDamage = true
		j.damaged(err)
	})
	if err != nil {
		return err
	}

	if err := j.findTakeover(); err != nil {
		return err
	}
	j.mergeDelivered(append(later, earlier...))
	j.finished = slices.Clone(j.delivered)

	newest := newestSnapshot(earlier)
	if err := j.measureSegments(newest, mode); err != nil {
		return err
	}
	j.end = j.firstFreePosition(newest)
	j.stored = j.end
	j.synced = j.end
	j.length = j.countUndelivered()
	j.reportMissing(newest)
	j.skipFinished()
	if mode == readOnly {
		return nil
	}
	return j.recoverExact(newest)
}

// newestSnapshot returns the zero snapshot if there are none.
func newestSnapshot(snapshots []snapshot) snapshot {
	var newest snapshot
	for _, s := range snapshots {
		// All three only ever rise. Of a slot and its copy, the slot comes first, and says more.
		if cmp.Or(cmp.Compare(s.stored, newest.stored), cmp.Compare(s.serial, newest.serial), cmp.Compare(s.oldest, newest.oldest)) > 0 {
			newest = s
		}
	}
	return newest
}

// findSegments looks in the data folders, and in those that the settings no longer name
// but that still have segments of this journal. It notes the folders for the checkpoint.
func (j *Journal) findSegments(snapshots []snapshot, mode access) error {
	o := &j.options
	dirs := slices.Clone(o.DataDirs)
	var segments []*segment
	for _, dir := range dirs {
		found, err := listSegments(o.FS, dir)
		if err != nil {
			return err
		}
		segments = append(segments, found...)
	}

	for _, s := range snapshots {
		if s.checkpointDir != o.CheckpointDir {
			continue // Our folders are a copy, and the original's are not ours to empty.
		}
		for _, dir := range s.dataDirs {
			if slices.Contains(dirs, dir) {
				continue
			}
			found, err := j.claimFormerDir(dir, s, mode)
			if err != nil {
				return err
			}
			if len(found) > 0 {
				segments = append(segments, found...)
				dirs = append(dirs, dir)
			}
		}
	}

	j.segments = sortSegments(segments)
	j.checkpoint.snapshot.checkpointDir = o.CheckpointDir
	j.checkpoint.snapshot.dataDirs = dirs
	return nil
}

// claimFormerDir returns this journal's segments in a folder that only a snapshot
// names. If there are any, an owner locks the folder.
func (j *Journal) claimFormerDir(dir string, namedBy snapshot, mode access) ([]*segment, error) {
	found, err := listSegments(j.options.FS, dir)
	if err != nil {
		return nil, err
	}
	isForeign := func(s *segment) bool {
		return s.first+foreignDistance < namedBy.oldest || s.first > namedBy.stored+foreignDistance
	}
	found = slices.DeleteFunc(found, isForeign)

	alreadyLocked := dir == j.options.CheckpointDir
	if len(found) == 0 || mode == readOnly || alreadyLocked {
		return found, nil
	}
	err = j.lockDir(dir)
	if errors.Is(err, lock.ErrHeld) {
		return nil, nil // Another channel has the folder now, and delivers what is in it.
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// mergeDelivered takes as delivered whatever any snapshot does, since each only understates.
func (j *Journal) mergeDelivered(snapshots []snapshot) {
	var fingerprint string
	switch {
	case j.flume != nil:
		sum := j.flume.Fingerprint()
		fingerprint = string(sum[:])
	case len(snapshots) > 0:
		fingerprint = snapshots[0].flumeFingerprint // Flume's files may come back.
	}
	j.checkpoint.snapshot.flumeFingerprint = fingerprint

	var spans []channel.Span
	for _, s := range snapshots {
		// Every backlog of Flume's has the positions from 0 on. What was delivered
		// of one says nothing of the next.
		sameBacklog := s.flumeFingerprint == fingerprint
		for _, span := range s.delivered {
			if sameBacklog || span.Start >= firstOwnPosition {
				spans = append(spans, span)
			}
		}
	}
	// In this order each is added at the end, which keeps many spans quick.
	slices.SortFunc(spans, func(a, b channel.Span) int { return cmp.Compare(a.Start, b.Start) })
	for _, span := range spans {
		j.delivered.Add(span.Start, span.End)
	}
}

// measureSegments finds where each segment ends.
func (j *Journal) measureSegments(newest snapshot, mode access) error {
	for i, s := range j.segments {
		j.writer.lastSerial = max(j.writer.lastSerial, s.serial)

		// A segment ends where the next of its journal begins, whatever its file holds.
		// That is how a new segment overrides what a failed write left in the one before.
		hasSuccessor := i+1 < len(j.segments) && j.segments[i+1].first-s.first < foreignDistance
		if hasSuccessor {
			s.end = j.segments[i+1].first
		} else if err := j.measureLastSegment(s, newest, mode); err != nil {
			return err
		}
	}
	return nil
}

// measureLastSegment scans a segment, and as its owner cuts off a write that a crash tore.
func (j *Journal) measureLastSegment(s *segment, newest snapshot, mode access) error {
	trailing, err := s.scan(j.options.FS, mode, newest.stored)
	if errors.Is(err, fs.ErrNotExist) {
		s.end = s.first // An agent has deleted it since it was listed.
		return nil
	}
	if err != nil {
		return err
	}

	// If the checkpoint knows of events past the last intact record, the bytes there had
	// been synced. Then they are damage and not a torn write, and stay as evidence.
	hadBeenSynced := newest.stored > s.end && newest.stored-s.end < foreignDistance
	if trailing == 0 || hadBeenSynced || mode == readOnly {
		return nil
	}
	j.env.Log.Warn("cut off a torn or damaged last batch", "file", s.path, "offset", s.size, "bytes", trailing)
	return s.cutTrailing(j.options.FS)
}

// firstFreePosition returns a position past every one that the folders know of. A new
// event at a position that the checkpoint calls delivered would never be delivered.
func (j *Journal) firstFreePosition(newest snapshot) uint64 {
	free := newest.stored
	if n := len(j.segments); n > 0 {
		free = max(free, j.segments[n-1].end)
	}
	if n := len(j.delivered); n > 0 {
		free = max(free, j.delivered[n-1].End)
	}
	if free < firstOwnPosition {
		// This journal is new.
		return firstOwnPosition + rand.Uint64N(1<<62)
	}
	return free
}

func (j *Journal) countUndelivered() int {
	var count uint64
	if j.flume != nil {
		count += j.delivered.Missing(0, j.flume.end())
	}
	for _, s := range j.segments {
		count += j.delivered.Missing(s.first, s.end)
	}
	return int(count)
}

// reportMissing reports the events that were stored, and are now neither delivered nor
// in any segment.
func (j *Journal) reportMissing(newest snapshot) {
	accountedFor := slices.Clone(j.delivered)
	for _, s := range j.segments {
		accountedFor.Add(s.first, s.end)
	}
	missing := accountedFor.Missing(newest.oldest, newest.stored)
	// A greater number is only the distance between two journals whose folders were mixed.
	if missing > 0 && missing < foreignDistance {
		j.foundDamage = true
		dirs := j.checkpoint.snapshot.dataDirs
		j.reportLost(missing, fmt.Errorf("%d events that were stored are damaged, or their files are in none of %q", missing, dirs))
	}
}
