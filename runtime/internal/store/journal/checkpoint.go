package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

const (
	// checkpointName is a file of checkpointSlots slots. Its space is claimed at the start
	// and it is written in place, so that delivery can go on when the disk is full.
	checkpointName  = "flumec.checkpoint"
	checkpointSlots = 2
	// copyName is a copy in the first data folder, which lets the checkpoint's own folder
	// change. It has as many slots as the spans need, and is replaced whole.
	copyName = "flumec.checkpoint.copy"
	// maxOwnSpans is how many spans may pile up before dropObsoleteSpan drops any.
	maxOwnSpans = 64
)

// checkpoint is the open checkpoint file.
//
// Each commit writes it, which is all that a killed process needs. Writes go to one slot
// until that is synced, and then to the other. So a power cut may tear the slot that is
// being written, but always leaves the other whole.
type checkpoint struct {
	mu        sync.Mutex
	file      disk.File // nil until it could be made
	slot      int64     // the one that writes go to
	snapshot  snapshot  // what was written last
	encoded   []byte    // snapshot, as one slot
	overflows bool      // encoded lacks some of the spans, so only the copy can hold them all

	// outdated is set while the file may have notes that commits have overtaken.
	outdated atomic.Bool

	// needsSync is set from a write until a sync succeeds. The writer reads it without mu.
	needsSync atomic.Bool
}

// copyPolicy says when a sync of the checkpoint writes the copy too.
type copyPolicy int

const (
	copyIfNeeded copyPolicy = iota // only if the spans overflow a slot
	copyAlways
)

// writeCheckpoint makes what is delivered so far survive a killed process.
func (j *Journal) writeCheckpoint() {
	j.checkpoint.mu.Lock()
	defer j.checkpoint.mu.Unlock()
	if err := j.writeSlot(); err != nil {
		j.checkpointFailed(err)
	}
}

// syncCheckpoint makes what is delivered so far survive a power cut.
func (j *Journal) syncCheckpoint(policy copyPolicy) {
	j.checkpoint.mu.Lock()
	defer j.checkpoint.mu.Unlock()
	_ = j.syncCheckpointLocked(policy) // It has warned.
}

func (j *Journal) syncCheckpointLocked(policy copyPolicy) error {
	c := &j.checkpoint
	// Segments are deleted after a sync, and the claims in them must be in the sum by then.
	j.mu.Lock()
	j.heldSum.isOutdated = true
	j.mu.Unlock()
	err := j.writeSlot()
	if err == nil {
		err = c.syncSlot()
	}
	if err == nil {
		c.outdated.Store(false)
	} else {
		j.withdrawNotes()
	}
	// The copy is written even after a failure, since it may be on a disk that works.
	if policy == copyAlways || c.overflows {
		path := filepath.Join(j.options.DataDirs[0], copyName)
		copyErr := disk.WriteFile(j.options.FS, path, c.snapshot.allSlots())
		err = errors.Join(err, copyErr)
	}
	if err != nil {
		j.checkpointFailed(err)
	}
	return err
}

// withdrawNotes follows a failed sync. An old note would have a sink cut events whose segments
// are about to be deleted. So the file goes, to be made anew, or else the segments stay.
func (j *Journal) withdrawNotes() {
	j.mu.Lock()
	hasNotes := len(j.notes) > 0
	j.mu.Unlock()
	if !hasNotes {
		return
	}
	c := &j.checkpoint
	if c.file != nil {
		_ = c.file.Close() // It has failed already.
		c.file = nil
	}
	fsys, dir := j.options.FS, j.options.CheckpointDir
	err := fsys.Remove(filepath.Join(dir, checkpointName))
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		err = fsys.SyncDir(dir)
	}
	c.outdated.Store(err != nil && !errors.Is(err, fs.ErrNotExist))
}

// checkpointFailed only warns. An old checkpoint loses nothing, so delivery goes on.
func (j *Journal) checkpointFailed(err error) {
	j.env.Counter("CheckpointWriteErrorCount").Add(1)
	j.env.Warn("cannot write the checkpoint, so a restart may repeat events", component.Err(err))
}

// writeSlot writes the journal's present state. The caller holds the checkpoint's mutex
// from the snapshot to the write, so an older snapshot never overwrites a newer.
func (j *Journal) writeSlot() error {
	c := &j.checkpoint
	j.updateSnapshot(&c.snapshot)
	c.needsSync.Store(true)

	var leftOut channel.Spans
	c.encoded, leftOut = c.snapshot.appendSlot(c.encoded[:0], c.snapshot.delivered)
	c.overflows = len(leftOut) > 0
	if c.file == nil {
		return c.open(j.options.FS, filepath.Join(j.options.CheckpointDir, checkpointName))
	}
	_, err := c.file.WriteAt(c.encoded, c.slot*slotSize)
	return err
}

// syncSlot turns to the other slot only once this one is known to be whole.
func (c *checkpoint) syncSlot() error {
	if err := c.file.Sync(); err != nil {
		return err
	}
	c.slot = (c.slot + 1) % checkpointSlots
	c.needsSync.Store(false)
	return nil
}

func (j *Journal) updateSnapshot(s *snapshot) {
	j.mu.Lock()
	defer j.mu.Unlock()
	// A start reports what is missing below s.stored as damage, so that counts only
	// what a power cut cannot take.
	s.stored = j.synced
	s.oldest = j.synced
	if len(j.segments) > 0 {
		s.oldest = j.segments[0].first
	}
	s.serial++
	s.exact = j.appendExact(s.exact[:0], maxExactBytes)
	j.dropObsoleteSpan(s.oldest)
	s.delivered = append(s.delivered[:0], j.delivered...)
}

// dropObsoleteSpan keeps the checkpoint small. Damage and mixed-up folders leave holes
// between the spans that never close. If there are many spans, it forgets the first, provided
// that no segment reaches back to it. Flume's stay, since its files may. The caller holds j.mu.
func (j *Journal) dropObsoleteSpan(oldest uint64) {
	firstOwn := slices.IndexFunc(j.delivered, func(span channel.Span) bool { return span.Start >= firstOwnPosition })
	if firstOwn < 0 {
		return
	}
	own := j.delivered[firstOwn:]
	if len(own) > maxOwnSpans && own[0].End <= oldest {
		j.delivered = slices.Delete(j.delivered, firstOwn, firstOwn+1)
	}
}

// open makes or opens the file, and writes the encoded snapshot to every slot.
func (c *checkpoint) open(fsys disk.FS, path string) error {
	f, err := fsys.OpenFile(path, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	err = fillSlots(f, c.encoded, c.slot)
	if err == nil {
		err = fsys.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		return errors.Join(err, f.Close())
	}
	c.file = f
	c.needsSync.Store(false)
	return nil
}

func fillSlots(f disk.File, encoded []byte, first int64) error {
	size, err := f.Size()
	if err != nil {
		return err
	}
	// After a kill, the newest slot may be only in memory, and the other is about to be overwritten.
	if size > 0 {
		if err := f.Sync(); err != nil {
			return err
		}
	}
	if size < checkpointSlots*slotSize {
		// Writing the unused bytes too claims their space.
		padded := make([]byte, max(slotSize, len(encoded)))
		copy(padded, encoded)
		encoded = padded
	}
	// Either slot may be the only whole one, so each is synced before the next is touched.
	// The one with the newest snapshot comes last.
	for i := range int64(checkpointSlots) {
		slot := (first + i) % checkpointSlots
		if err := disk.WriteSynced(f, encoded, slot*slotSize); err != nil {
			return err
		}
	}
	return nil
}

// loadSnapshots returns every intact slot of the checkpoint and of its copies. A file
// that has none is reported to damaged.
func loadSnapshots(o *Options, damaged func(error)) ([]snapshot, error) {
	paths := []string{filepath.Join(o.CheckpointDir, checkpointName)}
	for _, dir := range o.DataDirs {
		// Any of them may have been the first in an earlier run.
		paths = append(paths, filepath.Join(dir, copyName))
	}

	var all []snapshot
	for _, path := range paths {
		data, err := disk.ReadFile(o.FS, path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		found, err := parseSlots(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		// A crash while the file was being made leaves nothing but zeros.
		if len(found) == 0 && !allZero(data) {
			damaged(fmt.Errorf("%s is damaged, so some events may be delivered again", path))
		}
		all = append(all, found...)
	}
	return all, nil
}

// parseSlots passes over slots that are not intact, and fails on one of a newer format.
func parseSlots(data []byte) ([]snapshot, error) {
	var found []snapshot
	// Slots of both sizes begin at multiples of the old one.
	for at := 0; at < len(data); at += oldSlotSize {
		slot := data[at:]
		if err := record.CheckVersion(slot, formatVersion); err != nil {
			return nil, err
		}
		if s, intact := parseSlot(slot); intact {
			s.slot = int64(at / slotSize)
			found = append(found, s)
		}
	}
	return found, nil
}

func allZero(data []byte) bool {
	return !slices.ContainsFunc(data, func(b byte) bool { return b != 0 })
}
