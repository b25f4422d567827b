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

const (
	nameFormat = "%016x-%019d-%d.events"
	// firstRun leaves room for runs on both sides.
	firstRun = 1 << 32
	// fileSize bounds the memory for writing and reading, and what a crash repeats.
	fileSize = 2 << 20
)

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

// Files returns the store's files in the order of delivery.
func (s Store) Files() (files []File, err error) {
	names, err := s.FS.List(s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, name := range names {
		f := File{Path: filepath.Join(s.Dir, name)}
		var nanos int64
		_, mismatch := fmt.Sscanf(name, nameFormat, &f.run, &nanos, &f.Events)
		if mismatch == nil && name == fmt.Sprintf(nameFormat, f.run, nanos, f.Events) {
			f.Time = time.Unix(0, nanos)
			files = append(files, f)
		}
	}
	return files, err
}

// Read returns the events of a file. With ErrDamaged it returns those that are intact.
func (s Store) Read(f File) (*event.Batch, error) {
	data, err := disk.ReadFile(s.FS, f.Path)
	if err != nil {
		return nil, err
	}
	var scanner record.Scanner
	scanner.Reset(bytes.NewReader(data), 0)
	decoder := record.Decoder{Cipher: s.Cipher}
	b := event.Of()
	b.Spare(len(data))
	for {
		r, err := scanner.Next(int64(len(data)))
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil {
			err = decoder.Decode(b, r.Header, r.Payload)
		}
		if err != nil && !errors.Is(err, record.ErrMalformed) {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	if len(b.Events) != f.Events {
		return b, fmt.Errorf("%s is %w: %d of its %d events are intact", f.Path, ErrDamaged, len(b.Events), f.Events)
	}
	return b, nil
}

// Prepend returns a writer whose events come before all that the store has now.
func (s Store) Prepend() (*Writer, error) {
	files, err := s.Files()
	w := &Writer{store: s, run: firstRun - 1}
	if len(files) > 0 {
		// Staying below firstRun keeps these ahead of an Append to a store that was empty.
		w.run = min(files[0].run, firstRun) - 1
	}
	return w, err
}

// Append returns a writer whose events come after all that the store has now.
func (s Store) Append() (*Writer, error) {
	files, err := s.Files()
	w := &Writer{store: s, run: firstRun}
	if len(files) > 0 {
		w.run = max(files[len(files)-1].run+1, firstRun)
	}
	return w, err
}

// Writer adds events to a store, whose folder must exist.
type Writer struct {
	store  Store
	run    uint64
	nanos  int64  // in the name of the last file
	data   []byte // of the next file
	events int    // in data
}

// Add copies events to the writer's buffer.
func (w *Writer) Add(events []event.Event) {
	if len(w.data) == 0 {
		w.data = record.AppendPreamble(w.data)
	}
	start := len(w.data)
	w.data = record.Append(w.data, events, time.Now(), w.store.Cipher)
	record.Place(w.data[start:], uint64(w.events), int64(start))
	w.events += len(events)
}

// Full reports whether it is time to Flush.
func (w *Writer) Full() bool { return len(w.data) >= fileSize }

// Flush empties the buffer into a file that survives a power cut. If it fails,
// those events are not stored.
func (w *Writer) Flush() error {
	if w.events == 0 {
		return nil
	}
	w.nanos = max(w.nanos+1, time.Now().UnixNano())
	name := fmt.Sprintf(nameFormat, w.run, w.nanos, w.events)
	err := disk.WriteFile(w.store.FS, filepath.Join(w.store.Dir, name), w.data)
	w.data = w.data[:0]
	w.events = 0
	return err
}
