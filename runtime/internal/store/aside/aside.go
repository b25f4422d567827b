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
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
)

// Folder is the name of a store within its component's state folder.
const Folder = "set-aside"

const (
	version   = 2
	suffix    = ".events"
	replayDir = "replay"
	lockName  = "lock"
)

// ErrFull says that a store has reached its limit.
var ErrFull = errors.New("the set-aside store is full")

// Entry is an event that was set aside.
type Entry struct {
	Event  event.Event
	Reason string
	Time   time.Time // Add ignores it, and records its own.
}

// Store is the set-aside events of one component. One goroutine may call Add.
type Store struct {
	FS     disk.FS
	Dir    string         // made by the first Add
	Cipher channel.Cipher // may be nil
	Limit  int64          // bytes; an empty store takes any one transaction

	// usedBytes may be too high, since commands remove files. It is unknown until measured is set.
	usedBytes int64
	measured  bool

	lastNumber int64   // in the name of the newest file
	newest     fileEnd // zero unless Add may append to that file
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
	var paths []string
	for _, name := range names {
		if strings.HasSuffix(name, suffix) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}
