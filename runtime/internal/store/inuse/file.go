package inuse

import (
	"bytes"
	"hash/crc32"
	"sync"

	"github.com/flumec/flumec/runtime/serializer"
)

const (
	// headSize takes in the random marker in a SequenceFile's header.
	headSize = 160
	// pageSize is the least that any system has. A kill tears a write only between pages.
	pageSize = 4096
)

// checksum adds p to a CRC-32C. The table is made only if some format needs it.
func checksum(sum uint32, p []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), p)
}

// Local describes a file on this host's disk.
type Local struct {
	// Sync makes the file and the way to it survive a power cut.
	Sync func() error
	// Encoder makes the file's bytes. It is nil if they then go through a codec.
	Encoder serializer.Encoder
	// First is the first write, which has not been made yet.
	First []byte
}

func (l *Local) content() *content {
	c := &content{head: string(l.First[:min(len(l.First), headSize)])}
	if encoder, ok := l.Encoder.(serializer.Terminated); ok {
		// An encoder may have inherited the method, and yet write something else.
		terminator := encoder.Terminator()
		if terminator != "" && bytes.HasSuffix(l.First, []byte(terminator)) {
			c.terminator = terminator
			c.firstTerminator = int64(bytes.Index(l.First, []byte(terminator)))
		}
	}
	return c
}

// File follows the writes to a file. One goroutine at a time calls its methods,
// while Files.Sync may run in another.
type File struct {
	Entry *Entry

	files     *Files
	syncFile  func() error // nil for a remote file
	written   prefix
	disowned  bool // It is no longer in the journal.
	abandoned bool

	// syncing is held during a sync, which the writer never waits for.
	syncing  sync.Mutex
	released bool // It may be closed, so it must not be synced again.

	// mu guards what the writer and a sync share.
	mu      sync.Mutex
	flushed prefix
	dirty   bool // It has been flushed since the last sync began.
	// failure is that of a sync. It lasts, since a second sync would succeed without
	// bringing back what the first one lost.
	failure error
}

// Size returns how much has been written.
func (f *File) Size() int64 { return f.written.size }

// FlushedSize returns how much had been written at the last flush.
func (f *File) FlushedSize() int64 { return f.flushed.size }

// IsLocal reports whether the file is on this host's disk.
func (f *File) IsLocal() bool { return f.syncFile != nil }

// BeforeWrite notes where some pieces will end, before any of them can reach the file.
// The file must be valid if it ends there.
func (f *File) BeforeWrite(pieces ...[]byte) error {
	start := f.written.size
	for _, p := range pieces {
		f.written.size += int64(len(p))
	}
	withinOnePage := start/pageSize == (f.written.size-1)/pageSize
	switch {
	case f.disowned:
		return nil
	case f.Entry.summed():
		for _, p := range pieces {
			f.written.checksum = checksum(f.written.checksum, p)
		}
	case f.IsLocal() && withinOnePage:
		// With a terminator, a mark only saves a torn write from being cut at a
		// line feed within an event. So most lone events need none.
		return nil
	}
	return f.files.journal.markWrite(f.Entry, f.flushed.size, f.written)
}

// AfterFlush notes that all that was written has been flushed. Behind a durable
// channel it must have been synced too. After an error the file must be abandoned.
func (f *File) AfterFlush() error {
	if f.files.journal.durable {
		if err := f.files.journal.markSynced(f.Entry, f.written); err != nil {
			return err
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure != nil {
		return f.failure
	}
	f.flushed = f.written
	f.files.journal.markFlushed(f.Entry, f.written.size)
	f.dirty = !f.files.journal.durable
	return nil
}

// Disown gives up mending a file that another program has changed.
func (f *File) Disown() error {
	if f.disowned {
		return nil
	}
	f.disowned = true
	return f.files.journal.disown(f.Entry)
}

// Abandon notes that what follows the last flush is to be cut off.
func (f *File) Abandon() {
	f.abandoned = true
	_ = f.files.journal.markAbandoned(f.Entry, f.flushed.size) // The mark before is true too.
}

// Release sees to it that a local file is synced, after which it may be closed. The
// next Files.Sync returns the error too.
func (f *File) Release() error {
	if !f.IsLocal() {
		return nil
	}
	f.syncing.Lock()
	defer f.syncing.Unlock()
	if f.released {
		return nil
	}
	var err error
	if !f.isSynced() {
		err = f.syncLocked()
	}
	if err == nil && f.Entry.summed() && f.files.journal.commits == nil {
		// Or an old journal could cut a finished file, where nobody calls Sync. With notes,
		// a file is finished only after a commit, which has seen to that.
		err = f.files.journal.syncSizes()
	}
	f.released = true
	f.files.remove(f, err)
	return err
}

// isSynced reports whether the last flush was a sync, and nothing has followed it.
// Even with no new events there may be a trailer or a cut to sync.
func (f *File) isSynced() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	endsAtFlush := f.flushed.size > 0 && f.written.size == f.flushed.size && f.Entry.Trailer == ""
	return f.files.journal.durable && endsAtFlush && !f.abandoned && f.failure == nil
}

// syncIfNeeded syncs the file if more has been flushed since the last time.
func (f *File) syncIfNeeded() error {
	f.syncing.Lock()
	defer f.syncing.Unlock()
	f.mu.Lock()
	needed := f.dirty || f.failure != nil
	f.mu.Unlock()
	if f.released || !needed {
		return nil
	}
	return f.syncLocked()
}

// syncLocked needs syncing to be held. It vouches only for what was flushed before it began.
func (f *File) syncLocked() error {
	f.mu.Lock()
	flushed := f.flushed
	err := f.failure
	f.dirty = false
	f.mu.Unlock()

	if err == nil {
		err = f.syncFile()
	}
	if err == nil && !f.files.journal.durable { // Otherwise AfterFlush has recorded it.
		err = f.files.journal.markSynced(f.Entry, flushed)
	}
	if err != nil {
		f.mu.Lock()
		f.failure = err
		f.mu.Unlock()
	}
	return err
}
