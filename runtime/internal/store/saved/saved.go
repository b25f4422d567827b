// Package saved keeps the events that a channel could not deliver or take before
// its agent stopped, until the next start.
//
// A store is a folder of files that are only ever made whole, and removed. Each holds
// a few megabytes of records (see package record), and is called
//
//	RUN-TIME-EVENTS.events
//
// The names sort in the order of delivery. RUN, in hex, numbers the files that one
// Writer made. TIME is in nanoseconds, and makes the name unique on its host. EVENTS
// is how many the file holds, so that counting them needs no reading.
package saved

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

// Folder is the name of a store within its channel's state folder.
const Folder = "saved"

const nameFormat = "%016x-%019d-%d.events"

// ErrDamaged says that some of a file's events cannot be read, and never will be.
var ErrDamaged = errors.New("damaged")

// Store is the saved events of one channel.
type Store struct {
	FS     disk.FS
	Dir    string
	Cipher channel.Cipher // may be nil
}

// File is one file of a store.
type File struct {
	Path   string
	Events int
	Time   time.Time // when it was written

	run uint64
}

func fileName(run uint64, nanos int64, events int) string {
	return fmt.Sprintf(nameFormat, run, nanos, events)
}

// Files returns the store's files in the order of delivery.
func (s Store) Files() ([]File, error) {
	names, err := s.FS.List(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var files []File
	for _, name := range names {
		if f, isOurs := s.parseName(name); isOurs {
			files = append(files, f)
		}
	}
	return files, err
}

func (s Store) parseName(name string) (f File, isOurs bool) {
	var nanos int64
	_, err := fmt.Sscanf(name, nameFormat, &f.run, &nanos, &f.Events)
	// Sscanf alone would also take the ".tmp" file of a write that a crash cut short.
	if err != nil || name != fileName(f.run, nanos, f.Events) {
		return File{}, false
	}
	f.Path = filepath.Join(s.Dir, name)
	f.Time = time.Unix(0, nanos)
	return f, true
}

// Read returns the events of a file. With ErrDamaged it returns those that are intact.
// Any other error, such as a missing key, may be mended, so the file must be kept.
func (s Store) Read(f File) (*event.Batch, error) {
	data, err := disk.ReadFile(s.FS, f.Path)
	if err != nil {
		return nil, err
	}
	var scanner record.Scanner
	scanner.Reset(bytes.NewReader(data), 0)
	decoder := record.Decoder{Cipher: s.Cipher}
	batch := event.Of()
	batch.Spare(len(data)) // One allocation then holds all the events.
	for {
		r, err := scanner.Next(int64(len(data)))
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		err = decoder.Decode(batch, r.Header, r.Payload)
		if err != nil && !errors.Is(err, record.ErrMalformed) {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
	}

	// Damaged records were passed over, and the count in the name shows it.
	if len(batch.Events) != f.Events {
		return batch, fmt.Errorf("%s is %w: %d of its %d events are intact", f.Path, ErrDamaged, len(batch.Events), f.Events)
	}
	return batch, nil
}
