package inuse

import (
	"cmp"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/localfile"
	"github.com/flumec/flumec/runtime/sink"
)

const (
	journalName = "in-use-files"
	version1    = "flumec in-use files 1\n"
	version2    = "flumec in-use files 2\n"

	journalSlack = 1 << 20 // the growth after which it is written afresh
)

// Journal lists a sink's unfinished files, in its state folder. It is safe for concurrent use.
type Journal struct {
	path     string
	log      *slog.Logger
	durable  bool
	optional bool // A failure turns the journal off, and does not stop the sink.

	mu      sync.Mutex
	file    *os.File // nil if it must be written afresh
	room    int
	entries map[int64]*Entry
	lastKey int64
	line    []byte

	// Changes are counted. Those up to synced are on the disk. Commit needs those up
	// to commitNeeds to be there, and syncSizes those up to syncNeeds.
	changes, synced, commitNeeds, syncNeeds int64

	// Nothing is written once off is set. If the disk then holds an outdated
	// journal, which would cut files too far, outdated says why.
	off      bool
	outdated error
}

// Open opens a sink's journal, and returns what the last run left unfinished.
func Open(env sink.Env) (*Journal, []*Entry, error) {
	j := newJournal(env)
	if err := j.open(env); err != nil {
		return nil, nil, err
	}
	return j, j.sorted(), nil
}

// OpenOptional is Open for a sink that can work without a journal. If the state
// folder cannot be used, now or later, the journal warns once and records nothing.
func OpenOptional(env sink.Env) (*Journal, []*Entry) {
	j := newJournal(env)
	j.optional = true
	if err := j.open(env); err != nil {
		j.turnOff(err)
	}
	return j, j.sorted()
}

func newJournal(env sink.Env) *Journal {
	return &Journal{log: env.Log, durable: env.Durable, entries: map[int64]*Entry{}}
}

func (j *Journal) open(env sink.Env) error {
	if env.StateDir == nil {
		return errors.New("the sink has no state folder")
	}
	dir, err := env.StateDir()
	if err != nil {
		return err
	}
	j.path = filepath.Join(dir, journalName)
	if err := j.load(); err != nil {
		return err
	}
	return j.rewrite()
}

// Path returns where the journal is.
func (j *Journal) Path() string { return j.path }

func (j *Journal) sorted() []*Entry {
	return slices.SortedFunc(maps.Values(j.entries), func(a, b *Entry) int { return cmp.Compare(a.key, b.key) })
}

// Add lists a file, which need not exist yet.
func (j *Journal) Add(e *Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.off {
		return nil
	}
	j.lastKey++
	e.key = j.lastKey
	j.entries[e.key] = e
	err := j.record(e, e.appendOpen(j.line))
	if err != nil {
		delete(j.entries, e.key)
	}
	return err
}

// identify records that a file exists.
func (j *Journal) identify(e *Entry, id uint64, c *content) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.ID = id
	e.content = c
	err := j.record(e, e.appendID(j.line))
	j.commitNeeds = j.changes
	return err
}

// markWrite records where a write will end.
func (j *Journal) markWrite(e *Entry, flushed int64, sent prefix) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.room < 0 {
		// Only the sink's own writes shorten the journal, so that they never wait
		// for a rewrite that a sync in the background began.
		j.drop()
	}
	e.Flushed, e.Sent = flushed, sent.size
	lines := e.appendMark(j.line)
	if e.summed() {
		e.content.addSum(sent)
		lines = e.appendPrefix(lines, "sum", sent)
	}
	return j.record(e, lines)
}

// mark records a change of Flushed and Sent alone.
func (j *Journal) mark(e *Entry, flushed, sent int64) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.Flushed, e.Sent = flushed, sent
	return j.record(e, e.appendMark(j.line))
}

// markSynced records how much of a file is on the disk, if mending must know that.
func (j *Journal) markSynced(e *Entry, synced prefix) error {
	if !e.summed() {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	e.content.synced = synced
	return j.recordNeeded(e, e.appendPrefix(j.line, "synced", synced))
}

// disown removes a file that the journal no longer describes.
func (j *Journal) disown(e *Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.entries, e.key)
	return j.recordNeeded(e, appendLine(j.line, "done", e.key))
}

// Remove records that a file is finished.
func (j *Journal) Remove(e *Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.entries, e.key)
	_ = j.record(e, appendLine(j.line, "done", e.key)) // At worst, the next start looks at a file that is gone or whole.
}

// recordNeeded is record for lines that must be on the disk before the file's events are forgotten.
func (j *Journal) recordNeeded(e *Entry, lines []byte) error {
	err := j.record(e, lines)
	j.syncNeeds = j.changes
	if j.durable {
		j.commitNeeds = j.changes
	}
	return err
}

// record writes the lines for a change that has been made to an entry.
func (j *Journal) record(e *Entry, lines []byte) error {
	j.line = lines[:0]
	if !j.off {
		j.changes++
		err := j.write(lines)
		if err == nil || !j.optional {
			return err
		}
		j.giveUp(err)
	}
	if e.key != 0 && e.summed() {
		return j.outdated
	}
	return nil
}

func (j *Journal) write(lines []byte) error {
	if j.file == nil {
		return j.rewrite()
	}
	j.room -= len(lines)
	_, err := j.file.Write(lines)
	if err != nil {
		j.drop()
	}
	return err
}

// Commit is called at the end of each Flush. It makes the list of files survive a
// power cut, and behind a durable channel also what is known of their sizes.
func (j *Journal) Commit() error { return j.syncUpTo(&j.commitNeeds) }

// syncSizes makes what has been recorded of synced files survive a power cut.
func (j *Journal) syncSizes() error { return j.syncUpTo(&j.syncNeeds) }

// syncUpTo syncs the journal, unless one of its counts of changes is on the disk already.
func (j *Journal) syncUpTo(needed *int64) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	goal := *needed
	if goal > j.synced && j.file != nil {
		j.syncFile()
	}
	if goal > j.synced && !j.off {
		// After a failed sync, nobody knows what the old file holds.
		err := j.rewrite()
		if err == nil || !j.optional {
			return err
		}
		j.giveUp(err)
	}
	if goal > j.synced {
		*needed = 0 // Later files are not in the journal, so they are not at risk.
		return j.outdated
	}
	return nil
}

// syncFile lets go of the lock while it waits, so that the sink can go on writing.
func (j *Journal) syncFile() {
	file := j.file
	changes := j.changes
	j.mu.Unlock()
	err := localfile.Sync(file)
	j.mu.Lock()
	switch {
	case j.file != file: // It has been rewritten, or has failed.
	case err != nil:
		j.drop()
	default:
		j.synced = max(j.synced, changes)
	}
}

// rewrite replaces the journal, so that after any crash it is all old or all new.
func (j *Journal) rewrite() error {
	j.drop()
	data := []byte(version2)
	for _, e := range j.sorted() {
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
	j.room = len(data) + journalSlack
	j.synced = j.changes
	return nil
}

func replaceFile(path string, data []byte) error {
	temporary := path + ".tmp"
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err == nil {
		err = localfile.Sync(file)
	}
	err = errors.Join(err, file.Close())
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // The next try overwrites it anyway.
		return err
	}
	return localfile.SyncFolder(filepath.Dir(path))
}

func (j *Journal) drop() {
	if j.file != nil {
		_ = j.file.Close() // What it holds is about to be replaced, or has been synced.
		j.file = nil
	}
}

// erase removes the journal from the disk.
func (j *Journal) erase() error {
	j.drop()
	if err := os.Remove(j.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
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

// Close leaves a journal behind only if a file is unfinished.
func (j *Journal) Close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.off {
		return nil
	}
	j.off = true
	if len(j.entries) == 0 {
		j.outdated = j.erase()
	} else {
		j.outdated = j.rewrite()
		j.drop()
	}
	return j.outdated
}
