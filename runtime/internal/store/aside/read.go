package aside

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
	"github.com/flumec/flumec/runtime/internal/store/record"
)

// Lock keeps the agent from appending to any file until the result is closed. A
// command needs it from reading a file until it has moved or removed it.
func (s *Store) Lock() (io.Closer, error) { return lock.Await(filepath.Join(s.Dir, lockName)) }

// Read returns the entries of one file, or with an error those that are intact. A torn
// last record is no error: its Add never returned, so its events stayed where they were.
func (s *Store) Read(path string) ([]Entry, error) {
	data, err := disk.ReadFile(s.FS, path)
	if err != nil {
		return nil, err
	}
	scanner := record.Scanner{NewestVersion: version}
	scanner.Reset(bytes.NewReader(data), 0)
	decoder := record.Decoder{Cipher: s.Cipher}
	var (
		entries []Entry
		reason  string // An empty one repeats the one before, from record to record.
		damage  error
	)
	for {
		r, err := scanner.Next(int64(len(data)))
		// A file is made whole with its first record, so to find none is an error.
		if errors.Is(err, io.EOF) && len(entries) > 0 {
			return entries, damage
		}
		if err != nil {
			return nil, fmt.Errorf("%s holds no intact record: %w", path, err)
		}
		if r.Skipped > 0 {
			damage = fmt.Errorf("%s is damaged before byte %d", path, r.Offset)
		}

		batch := event.Of()
		if err := decoder.Decode(batch, r.Header, r.Payload); err != nil {
			return entries, fmt.Errorf("%s: %w", path, err)
		}
		for pair := range slices.Chunk(batch.Events, 2) {
			if given := pair[len(pair)-1].Body; len(given) > 0 {
				reason = string(given)
			}
			entries = append(entries, Entry{Event: pair[0], Reason: reason, Time: r.Time})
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
