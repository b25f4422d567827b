package saved

import (
	"path/filepath"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

const (
	// middleRun divides the runs: Prepend counts down from below it, and Append up from
	// it. So even two writers that both found the store empty keep their order.
	middleRun = 1 << 32
	// fileSize bounds the memory for writing and reading, and what a crash repeats.
	fileSize = 2 << 20
)

// Writer adds events to a store, whose folder must exist.
type Writer struct {
	store     Store
	run       uint64
	lastNanos int64  // in the name of the last file
	buffer    []byte // the next file
	events    int    // in buffer
}

// Prepend returns a writer whose events come before all that the store has now.
func (s Store) Prepend() (*Writer, error) {
	files, err := s.Files()
	lowest := uint64(middleRun)
	if len(files) > 0 {
		lowest = min(files[0].run, middleRun)
	}
	return &Writer{store: s, run: lowest - 1}, err
}

// Append returns a writer whose events come after all that the store has now.
func (s Store) Append() (*Writer, error) {
	files, err := s.Files()
	run := uint64(middleRun)
	if len(files) > 0 {
		run = max(files[len(files)-1].run+1, middleRun)
	}
	return &Writer{store: s, run: run}, err
}

// Add copies events to the writer's buffer. They are not stored until Flush.
func (w *Writer) Add(events []event.Event) {
	if len(w.buffer) == 0 {
		w.buffer = record.AppendPreamble(w.buffer)
	}
	start := len(w.buffer)
	w.buffer = record.Append(w.buffer, events, time.Now(), w.store.Cipher)
	record.Place(w.buffer[start:], uint64(w.events), int64(start))
	w.events += len(events)
}

// Full reports whether it is time to Flush.
func (w *Writer) Full() bool { return len(w.buffer) >= fileSize }

// Flush empties the buffer into a file that survives a power cut. If it fails,
// those events are not stored.
func (w *Writer) Flush() error {
	if w.events == 0 {
		return nil
	}
	// The names give the order of delivery, so they must rise even if the clock does not.
	w.lastNanos = max(w.lastNanos+1, time.Now().UnixNano())
	path := filepath.Join(w.store.Dir, fileName(w.run, w.lastNanos, w.events))
	err := disk.WriteFile(w.store.FS, path, w.buffer)
	w.buffer = w.buffer[:0]
	w.events = 0
	return err
}
