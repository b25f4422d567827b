package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

const (
	// maxReadyBytes bounds the fresh events that stay in memory, so that a sink which
	// keeps up never reads the disk.
	maxReadyBytes = 8 << 20
	// maxSpareBuffer is the largest buffer of records that is used again. One huge put
	// must not keep its memory for good.
	maxSpareBuffer = 4 * maxUnstoredBytes
)

// storeAll stores what failed last time, and then all that is queued. That order
// keeps the positions in the segments rising, with no gap.
func (w *writer) storeAll() error {
	if err := w.storeGroup(); err != nil {
		return err
	}
	w.takeQueued()
	return w.storeGroup()
}

// takeQueued makes the queued puts the group in hand, which must be empty. The two
// groups swap their buffers, so that a steady flow allocates nothing.
func (w *writer) takeQueued() {
	spare := w.storing
	spare.records = spare.records[:0]
	if cap(spare.records) > maxSpareBuffer {
		spare.records = nil
	}

	w.queueMu.Lock()
	w.storing = w.queued
	w.queued = spare
	w.queueMu.Unlock()

	w.storingOffset = 0
	w.ahead = writtenAhead{}
}

// storeGroup stores the group in hand. After a failure the unstored puts stay in it.
func (w *writer) storeGroup() error {
	for len(w.storing.puts) > 0 {
		if err := w.appendRecords(); err != nil {
			// A failed sync may have dropped pages that a second sync would then call
			// clean. So this file takes no more, and the records go to a new segment.
			if w.active != nil {
				_ = w.activeFile.Truncate(w.active.size) // If this fails too, the next segment overrides it.
			}
			closeErr := w.closeSegment()
			return errors.Join(err, closeErr)
		}
	}
	return nil
}

// appendRecords stores as many puts of the group in hand as fit in one segment.
func (w *writer) appendRecords() error {
	j := w.journal
	records := w.storing.records[w.storingOffset:]
	if err := w.makeRoomFor(record.Length(records)); err != nil {
		return err
	}
	count, size := w.placeRecords(records)
	if _, err := w.activeFile.WriteAt(records[:size], w.active.size); err != nil {
		return err
	}

	// Senders are answered as soon as their puts are published, so the sync comes first.
	if j.options.SyncEvery > 0 {
		w.needsSync = true
	} else if err := w.activeFile.Sync(); err != nil {
		return err
	}
	w.publish(w.storing.puts[:count], records)

	w.storing.puts = slices.Delete(w.storing.puts, 0, count)
	w.storingOffset += size
	w.unstoredBytes.Add(-int64(size))
	j.env.Wake()
	return nil
}

// makeRoomFor begins a new segment, unless a record of some length fits in the active one.
func (w *writer) makeRoomFor(length int) error {
	if w.active != nil && w.active.size+int64(length) <= w.segmentLimit() {
		return nil
	}
	if err := w.closeSegment(); err != nil {
		return err
	}
	return w.beginSegment(w.storing.puts[0].Seq)
}

func (w *writer) segmentLimit() int64 { return min(segmentSize, w.journal.options.MaxFileSize) }

// placeRecords completes the leading records for their place at the end of the active
// segment, and returns their number and bytes. It takes the first however large it is.
func (w *writer) placeRecords(records []byte) (count, size int) {
	limit := w.segmentLimit()
	for _, put := range w.storing.puts {
		offset := w.active.size + int64(size)
		length := record.Length(records[size:])
		if count > 0 && offset+int64(length) > limit {
			break
		}
		record.SetJoined(records[size:], count > 0)
		record.Place(records[size:], put.Seq, offset)
		count++
		size += length
	}
	return count, size
}

// publish makes puts part of the active segment, which now holds their records.
func (w *writer) publish(puts []channel.Lease, records []byte) {
	j, s := w.journal, w.active
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, put := range puts {
		length := record.Length(records)
		records = records[length:]
		s.size += int64(length)
		s.end = put.End()
		j.held.add(put.Claims, put.Seq)
		put.Claims = nil

		// Only the events that the reader would come to next may bypass it, or they
		// would overtake those on the disk.
		readerIsHere := j.next.position == put.Seq
		if readerIsHere && j.env.Consumed && j.readyBytes < maxReadyBytes {
			j.pushReady(put)
			j.next = cursor{position: put.End(), segment: s, offset: s.size}
		} else {
			put.Owner.Release()
		}
	}
	j.stored = s.end
	if !w.needsSync {
		j.synced = j.stored
	}
}

// syncStored syncs the records that SyncEvery let count as stored without it.
func (w *writer) syncStored() error {
	// A failed sync is not tried again, since a second one proves nothing.
	w.needsSync = false
	err := w.activeFile.Sync()
	j := w.journal
	j.mu.Lock()
	if err != nil {
		j.doubtful.Add(j.synced, j.stored)
	} else {
		j.synced = j.stored
	}
	j.mu.Unlock()
	j.env.Wake()
	return err
}

// beginSegment makes an empty segment, and makes it the active one.
func (w *writer) beginSegment(first uint64) error {
	j := w.journal
	dir := w.currentDir()
	w.lastSerial++
	path := filepath.Join(dir, segmentName(first, w.lastSerial))
	f, err := j.options.FS.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		w.dirTurn++ // Another folder may work.
		return err
	}

	// It is listed before anything else can fail, so that it gets deleted even if it stays empty.
	w.active = &segment{path: path, serial: w.lastSerial, first: first, end: first, size: record.PreambleSize}
	w.activeFile = f
	j.mu.Lock()
	j.segments = append(j.segments, w.active)
	j.mu.Unlock()

	if _, err := f.WriteAt(record.AppendPreambleOf(nil, formatVersion), 0); err != nil {
		return err
	}
	// A start reads the claims of the segments that are later than the checkpoint.
	if len(j.segments) > 1 {
		j.checkpoint.needsSync.Store(true)
	}
	// Syncing a file does not sync its name, and without that a power cut loses all of it.
	return j.options.FS.SyncDir(dir)
}

// closeSegment ends the active segment, if there is one, and moves on to the next folder.
func (w *writer) closeSegment() error {
	if w.active == nil {
		return nil
	}
	var syncErr error
	if w.needsSync {
		syncErr = w.syncStored()
	}
	closeErr := w.activeFile.Close()
	w.active = nil
	w.activeFile = nil
	w.ahead = writtenAhead{}
	w.dirTurn++
	return errors.Join(syncErr, closeErr)
}
