// Package aside keeps the events that a component can never deliver.
//
// A store is a folder of files of records (see package record), with a record for
// each transaction that set events aside. In a record each event is followed by
// another, whose body is the reason. An empty reason repeats the one before it in
// the file. A file of version 1 has one record, and one of version 2 any number.
//
// Commands work on a store beside its agent. They hold its lock while they read and
// remove files, and the agent appends to a file only while it holds the lock itself.
// Moving a file to the subfolder "replay" asks the agent to put its events back.
package aside

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

// Folder is the name of a store within its component's state folder.
const Folder = "set-aside"

const (
	version   = 2
	suffix    = ".events"
	replayDir = "replay"
	lockName  = "lock"
	blockSize = 4096 // the least that a file takes of a disk
	// fileSize is the size at which the next transaction begins a new file.
	fileSize = 256 << 10
)

// ErrFull says that a store has reached its limit.
var ErrFull = errors.New("the set-aside store is full")

// Entry is an event that was set aside.
type Entry struct {
	Event  event.Event
	Reason string
	Time   time.Time
}

// Store is the set-aside events of one component. One goroutine may call Add.
type Store struct {
	FS     disk.FS
	Dir    string         // made by the first Add
	Cipher channel.Cipher // may be nil
	Limit  int64          // bytes; an empty store takes any one transaction

	used    int64
	counted bool
	last    int64 // the number in the newest file's name
	newest  tail  // of that file
}

// tail is the end of a file that this process made. The zero value is that of a
// file that is yet to be made. A file from before is never appended to, since a
// crash may have torn its end.
type tail struct {
	path   string
	size   int64
	reason string // the last one in the file
}

// Add stores entries so that they survive a power cut.
func (s *Store) Add(entries []Entry) error {
	if err := disk.MkdirAll(s.FS, s.Dir); err != nil {
		return err
	}
	held, err := s.FS.Lock(filepath.Join(s.Dir, lockName))
	if err == nil {
		defer held.Close() //nolint:errcheck // Nothing was written to it.
	}
	// Without the lock, a command may be about to remove the newest file.
	if err == nil && s.newest.path != "" && s.newest.size < fileSize {
		err := s.appendToNewest(entries)
		if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.beginFile(entries)
}

// encode returns the bytes that add entries to a file, and the file's tail after them.
func (s *Store) encode(entries []Entry, before tail) (data []byte, after tail) {
	after = before
	events := make([]event.Event, 0, 2*len(entries))
	for _, e := range entries {
		var reason event.Event
		if e.Reason != after.reason {
			reason.Body = []byte(e.Reason)
			after.reason = e.Reason
		}
		events = append(events, e.Event, reason)
	}
	if before.size == 0 {
		data = record.AppendPreambleOf(data, version)
	}
	start := len(data)
	data = record.Append(data, events, time.Now(), s.Cipher)
	record.Place(data[start:], 0, before.size+int64(start))
	after.size += int64(len(data))
	return data, after
}

func (s *Store) beginFile(entries []Entry) error {
	s.last = max(s.last+1, time.Now().UnixNano())
	path := filepath.Join(s.Dir, fmt.Sprintf("%019d%s", s.last, suffix))
	data, after := s.encode(entries, tail{path: path})
	if err := s.charge(onDisk(after.size)); err != nil {
		return err
	}
	if err := disk.WriteFile(s.FS, path, data); err != nil {
		return err
	}
	s.newest = after
	return nil
}

func (s *Store) appendToNewest(entries []Entry) (err error) {
	before := s.newest
	f, err := s.FS.OpenFile(before.path, os.O_WRONLY)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	data, after := s.encode(entries, before)
	if err := s.charge(onDisk(after.size) - onDisk(before.size)); err != nil {
		return err
	}
	_, err = f.WriteAt(data, before.size)
	if err == nil {
		err = f.Sync()
	}
	if err != nil {
		// The events will be offered again, and go to a new file.
		s.newest = tail{}
		return errors.Join(err, f.Truncate(before.size))
	}
	s.newest = after
	return nil
}

func onDisk(size int64) int64 { return max(size, blockSize) }

// charge counts bytes that are about to be written against the limit.
func (s *Store) charge(bytes int64) error {
	if !s.counted || s.used+bytes > s.Limit {
		// A command may have emptied the store.
		if err := s.count(); err != nil {
			return err
		}
		if s.used > 0 && s.used+bytes > s.Limit {
			return ErrFull
		}
	}
	s.used += bytes
	return nil
}

func (s *Store) count() error {
	paths, err := s.Files()
	if err != nil {
		return err
	}
	s.used = 0
	for _, path := range paths {
		f, err := s.FS.OpenFile(path, os.O_RDONLY)
		if err != nil {
			continue // It has just been replayed or discarded.
		}
		size, err := f.Size()
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
		s.used += onDisk(size)
	}
	s.counted = true
	return nil
}

// Lock keeps the agent from appending to any file until the result is closed. A
// command needs it from reading a file until it has moved or removed it.
func (s *Store) Lock() (io.Closer, error) { return lock.Await(filepath.Join(s.Dir, lockName)) }

// Files returns the paths of the store's files, oldest first.
func (s *Store) Files() ([]string, error) { return s.list(s.Dir) }

// Replays returns the paths of the files that wait to be put back, oldest first.
func (s *Store) Replays() ([]string, error) { return s.list(filepath.Join(s.Dir, replayDir)) }

func (s *Store) list(dir string) ([]string, error) {
	names, err := s.FS.List(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasSuffix(name, suffix) })
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names, err
}

// Read returns the entries of one file, or with an error those that are intact. A torn last record is no error: its Add
// never returned, so its events stayed where they were.
func (s *Store) Read(path string) (entries []Entry, err error) {
	data, err := disk.ReadFile(s.FS, path)
	if err != nil {
		return nil, err
	}
	scanner := record.Scanner{NewestVersion: version}
	scanner.Reset(bytes.NewReader(data), 0)
	decoder := record.Decoder{Cipher: s.Cipher}
	reason := ""
	var damage error
	for {
		r, err := scanner.Next(int64(len(data)))
		switch {
		case errors.Is(err, io.EOF) && len(entries) > 0:
			return entries, damage
		case err != nil:
			return nil, fmt.Errorf("%s holds no intact record: %w", path, err)
		case r.Skipped > 0:
			damage = fmt.Errorf("%s is damaged before byte %d", path, r.Offset)
		}
		b := event.Of()
		if err := decoder.Decode(b, r.Header, r.Payload); err != nil {
			return entries, fmt.Errorf("%s: %w", path, err)
		}
		for pair := range slices.Chunk(b.Events, 2) {
			if given := pair[len(pair)-1].Body; len(given) > 0 {
				reason = string(given)
			}
			entries = append(entries, Entry{pair[0], reason, r.Time})
		}
	}
}

// Replay asks the agent to put the events of one of Files back in the channel.
func (s *Store) Replay(path string) error {
	dir := filepath.Join(s.Dir, replayDir)
	if err := disk.MkdirAll(s.FS, dir); err != nil {
		return err
	}
	return s.FS.Rename(path, filepath.Join(dir, filepath.Base(path)))
}
