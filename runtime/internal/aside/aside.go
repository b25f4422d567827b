// Package aside keeps the events that a sink can never deliver.
//
// A store is a folder with a file for each transaction that set events aside.
// The file holds one record (see package record), in which each event is
// followed by another whose body is the reason. Files are only ever made whole,
// moved and removed, so commands may work on a store beside its agent. Moving a
// file to the subfolder "replay" asks the agent to put its events back.
package aside

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/disk"
	"github.com/flumec/flumec/runtime/internal/record"
)

const (
	suffix    = ".events"
	replayDir = "replay"
	blockSize = 4096 // the least that a file takes of a disk
)

// ErrFull says that a store has reached its limit.
var ErrFull = errors.New("the set-aside store is full")

// Entry is an event that was set aside.
type Entry struct {
	Event  event.Event
	Reason string
	Time   time.Time
}

// Store is the set-aside events of one sink. One goroutine may call Add.
type Store struct {
	FS     disk.FS
	Dir    string         // made by the first Add
	Cipher channel.Cipher // may be nil
	Limit  int64          // bytes; an empty store takes any one transaction

	used    int64
	counted bool
	last    int64 // the number in the newest file's name
}

// Add stores entries so that they survive a power cut.
func (s *Store) Add(entries []Entry) error {
	events := make([]event.Event, 0, 2*len(entries))
	for _, e := range entries {
		events = append(events, e.Event, event.Event{Body: []byte(e.Reason)})
	}
	now := time.Now()
	data := record.Append(record.AppendPreamble(nil), events, now, s.Cipher)
	record.Place(data[record.PreambleSize:], 0, record.PreambleSize)

	size := max(int64(len(data)), blockSize)
	if !s.counted || s.used+size > s.Limit {
		// A command may have emptied the store.
		if err := s.count(); err != nil {
			return err
		}
		if s.used > 0 && s.used+size > s.Limit {
			return ErrFull
		}
	}
	if err := disk.MkdirAll(s.FS, s.Dir); err != nil {
		return err
	}
	s.last = max(s.last+1, now.UnixNano())
	if err := disk.WriteFile(s.FS, filepath.Join(s.Dir, fmt.Sprintf("%019d%s", s.last, suffix)), data); err != nil {
		return err
	}
	s.used += size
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
		s.used += max(size, blockSize)
	}
	s.counted = true
	return nil
}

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

// Read returns the entries of one file.
func (s *Store) Read(path string) ([]Entry, error) {
	data, err := disk.ReadFile(s.FS, path)
	if err != nil {
		return nil, err
	}
	var scanner record.Scanner
	scanner.Reset(bytes.NewReader(data), 0)
	r, err := scanner.Next(int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("%s holds no intact record: %w", path, err)
	}
	b, decoder := event.Of(), record.Decoder{Cipher: s.Cipher}
	if err := decoder.Decode(b, r.Header, r.Payload); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	entries := make([]Entry, len(b.Events)/2)
	for i := range entries {
		entries[i] = Entry{b.Events[2*i], string(b.Events[2*i+1].Body), r.Time}
	}
	return entries, nil
}

// Replay asks the agent to put the events of one of Files back in the channel.
func (s *Store) Replay(path string) error {
	dir := filepath.Join(s.Dir, replayDir)
	if err := disk.MkdirAll(s.FS, dir); err != nil {
		return err
	}
	return s.FS.Rename(path, filepath.Join(dir, filepath.Base(path)))
}
