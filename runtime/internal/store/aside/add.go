package aside

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

const (
	// fileSize is the size at which the next transaction begins a new file.
	fileSize = 256 << 10
	// blockSize is the least that a file takes of a disk.
	blockSize = 4096
)

// fileEnd is the end of a file that this process made. A file from an earlier run is
// never appended to, since a crash may have torn its end.
type fileEnd struct {
	path       string
	size       int64
	lastReason string
}

// Add stores entries so that they survive a power cut. Only after it has returned nil
// may their channel forget them.
func (s *Store) Add(entries []Entry) error {
	if err := disk.MkdirAll(s.FS, s.Dir); err != nil {
		return err
	}
	held, err := s.FS.Lock(filepath.Join(s.Dir, lockName))
	if err != nil {
		// A command may have read the newest file, and be about to remove it with
		// whatever is appended now. A new file is safe, and the agent need not wait.
		return s.addToNewFile(entries)
	}
	defer held.Close() //nolint:errcheck // Nothing was written to it.

	newestHasRoom := s.newest.path != "" && s.newest.size < fileSize
	if !newestHasRoom {
		return s.addToNewFile(entries)
	}
	err = s.addToNewest(entries)
	if errors.Is(err, fs.ErrNotExist) {
		return s.addToNewFile(entries) // A command has replayed or discarded it.
	}
	return err
}

func (s *Store) addToNewFile(entries []Entry) error {
	// The names give the order, so they must rise even if the clock does not.
	s.lastNumber = max(s.lastNumber+1, time.Now().UnixNano())
	path := filepath.Join(s.Dir, fmt.Sprintf("%019d%s", s.lastNumber, suffix))
	data, after := s.encode(entries, fileEnd{path: path})
	if err := s.claimSpace(spaceTaken(after.size)); err != nil {
		return err
	}
	if err := disk.WriteFile(s.FS, path, data); err != nil {
		return err
	}
	s.newest = after
	return nil
}

func (s *Store) addToNewest(entries []Entry) (err error) {
	before := s.newest
	f, err := s.FS.OpenFile(before.path, os.O_WRONLY)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()

	data, after := s.encode(entries, before)
	if err := s.claimSpace(spaceTaken(after.size) - spaceTaken(before.size)); err != nil {
		return err
	}
	if err := disk.WriteSynced(f, data, before.size); err != nil {
		// Nobody knows what the file's end holds now. The events will be offered
		// again, and go to a new file.
		s.newest = fileEnd{}
		return errors.Join(err, f.Truncate(before.size))
	}
	s.newest = after
	return nil
}

// encode returns the bytes that add entries at the end of a file, and its end after them.
func (s *Store) encode(entries []Entry, before fileEnd) (data []byte, after fileEnd) {
	after = before
	pairs := make([]event.Event, 0, 2*len(entries))
	for _, e := range entries {
		var reason event.Event
		if e.Reason != after.lastReason {
			reason.Body = []byte(e.Reason)
			after.lastReason = e.Reason
		}
		pairs = append(pairs, e.Event, reason)
	}

	if before.size == 0 {
		data = record.AppendPreambleOf(data, version)
	}
	start := len(data)
	data = record.Append(data, pairs, time.Now(), s.Cipher)
	record.Place(data[start:], 0, before.size+int64(start))
	after.size += int64(len(data))
	return data, after
}

func spaceTaken(fileSize int64) int64 { return max(fileSize, blockSize) }

// claimSpace counts bytes that are about to be written against the limit.
func (s *Store) claimSpace(bytes int64) error {
	// Before refusing, it looks whether a command has emptied the store.
	if !s.measured || s.usedBytes+bytes > s.Limit {
		if err := s.measure(); err != nil {
			return err
		}
	}
	isEmpty := s.usedBytes == 0
	if !isEmpty && s.usedBytes+bytes > s.Limit {
		return ErrFull
	}
	s.usedBytes += bytes
	return nil
}

func (s *Store) measure() error {
	paths, err := s.Files()
	if err != nil {
		return err
	}
	s.usedBytes = 0
	for _, path := range paths {
		f, err := s.FS.OpenFile(path, os.O_RDONLY)
		if err != nil {
			continue // It has just been replayed or discarded.
		}
		size, err := f.Size()
		err = errors.Join(err, f.Close())
		if err != nil {
			return err
		}
		s.usedBytes += spaceTaken(size)
	}
	s.measured = true
	return nil
}
