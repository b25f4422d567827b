package inuse

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/localfile"
)

// This is how a Journal's changes reach the disk. All but syncUpTo expect the lock to be held.

// maxGrowth is how much is appended to a journal before it is written afresh.
const maxGrowth = 1 << 20

// record writes the lines for a change that has been made to an entry.
func (j *Journal) record(e *Entry, lines []byte) error {
	j.buffer = lines[:0]
	if j.off {
		return j.riskTo(e)
	}
	j.lastChange++
	err := j.write(lines)
	if err != nil && j.optional {
		j.giveUp(err)
		return j.riskTo(e)
	}
	return err
}

// riskTo returns an error if a file must not grow while the journal is off. That is so
// if an outdated journal lists it with checksums, since it would be cut at the last of those.
func (j *Journal) riskTo(e *Entry) error {
	if listed := e.key != 0; listed && e.summed() {
		return j.outdated
	}
	return nil
}

// recordNeeded is record for lines that must be on the disk before the file's events are forgotten.
func (j *Journal) recordNeeded(e *Entry, lines []byte) error {
	err := j.record(e, lines)
	j.neededBySync = j.lastChange
	if j.durable {
		j.neededByCommit = j.lastChange
	}
	return err
}

func (j *Journal) write(lines []byte) error {
	if j.file == nil {
		return j.rewrite() // The entries have the change already.
	}
	j.growthLeft -= len(lines)
	_, err := j.file.Write(lines)
	if err != nil {
		j.dropFile() // It may end in half a line.
	}
	return err
}

// syncUpTo brings a change to the disk. It reads its number under the lock.
func (j *Journal) syncUpTo(needed *int64) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	goal := *needed
	if j.syncedChange < goal && j.file != nil {
		j.syncFile()
	}
	if j.syncedChange >= goal {
		return nil
	}

	// After a failed write or sync, nobody knows what the old file holds.
	if !j.off {
		err := j.rewrite()
		if err == nil || !j.optional {
			return err
		}
		j.giveUp(err)
	}
	*needed = 0 // Later files are not in the journal, so they are not at risk.
	return j.outdated
}

// syncFile lets go of the lock while it waits, so that the sink can go on writing.
func (j *Journal) syncFile() {
	file := j.file
	covered := j.lastChange
	j.mu.Unlock()
	err := localfile.Sync(file)
	j.mu.Lock()
	switch {
	case j.file != file: // It has been rewritten, or has failed.
	case err != nil:
		j.dropFile()
	default:
		j.syncedChange = max(j.syncedChange, covered)
	}
}

// rewrite replaces the journal, so that after any crash it is all old or all new.
func (j *Journal) rewrite() error {
	j.dropFile()
	data := []byte(version2)
	if j.run != 0 {
		data = fmt.Appendf(data, runLine, j.run)
	}
	for _, e := range j.sortedEntries() {
		data = e.appendAll(data)
	}
	if err := replaceFile(j.path, data); err != nil {
		return err
	}
	file, err := os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	j.file = file
	// A long journal may grow by its own size, so that rewrites stay a small part of the work.
	j.growthLeft = len(data) + maxGrowth
	j.syncedChange = j.lastChange
	return nil
}

func replaceFile(path string, data []byte) error {
	temporary := path + ".tmp"
	err := writeSynced(temporary, data)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // The next try overwrites it anyway.
		return err
	}
	return localfile.SyncFolder(filepath.Dir(path))
}

func writeSynced(path string, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil {
		err = localfile.Sync(file)
	}
	return errors.Join(err, file.Close())
}

// dropFile has the next change, or the next sync that is needed, write the journal afresh.
func (j *Journal) dropFile() {
	if j.file != nil {
		_ = j.file.Close() // What it holds is about to be replaced, or has been synced.
		j.file = nil
	}
}

// erase removes the journal from the disk.
func (j *Journal) erase() error {
	j.dropFile()
	err := os.Remove(j.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return localfile.SyncFolderIfAble(filepath.Dir(j.path))
}

// giveUp ends an optional journal that cannot be kept up to date.
func (j *Journal) giveUp(cause error) {
	j.turnOff(cause)
	j.outdated = j.erase()
}

func (j *Journal) turnOff(cause error) {
	j.off = true
	j.log.Warn("the state folder cannot be used, so a crash may leave a file with a half-written end", component.Err(cause))
}
