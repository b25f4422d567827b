package inuse

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/flumec/flumec/runtime/sink"
)

const journalName = "in-use-files"

// Journal lists a sink's unfinished files, in its state folder. It is safe for concurrent use.
//
// The entries in memory are the truth. Each change is made to them first, and is then
// appended to the file. So whenever the file is in doubt, it is written afresh from them.
type Journal struct {
	path     string
	log      *slog.Logger
	durable  bool // The channel is, so each flush of a local file is a sync.
	optional bool // A failure turns the journal off, and does not stop the sink.

	commits sink.Commits // nil unless the channel stores notes

	mu      sync.Mutex
	entries map[int64]*Entry // by key
	lastKey int64
	buffer  []byte // empty, with room for the next lines

	// See commits.go. The run is 0 if there are no notes.
	run           uint64
	firstKeyOfRun int64
	inTransaction bool
	waiting       []func()

	file       *os.File // nil if it must be written afresh
	growthLeft int      // the bytes that may be appended before that is done to shorten it

	// Changes are numbered from 1. Most may be lost in a power cut, so the file is
	// synced only when one that is needed is not yet on the disk.
	lastChange     int64
	syncedChange   int64 // the last that is on the disk
	neededByCommit int64
	neededBySync   int64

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
	return j, j.sortedEntries(), nil
}

// OpenOptional is Open for a sink that can work without a journal. If the state
// folder cannot be used, now or later, the journal warns once and records nothing.
func OpenOptional(env sink.Env) (*Journal, []*Entry) {
	j := newJournal(env)
	j.optional = true
	if err := j.open(env); err != nil {
		j.turnOff(err)
	}
	return j, j.sortedEntries()
}

func newJournal(env sink.Env) *Journal {
	return &Journal{log: env.Log, durable: env.Durable, commits: env.Commits, entries: map[int64]*Entry{}}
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
	if j.commits != nil {
		j.applyNote(j.commits.LastNote())
	}
	j.beginRun()
	// The old file may end in half a line, to which nothing can be appended.
	if err := j.rewrite(); err != nil {
		return err
	}
	if j.commits != nil {
		// Without a note of this run, a crash in the first transaction would repeat it.
		j.storeNote()
	}
	return nil
}

// Path returns where the journal is.
func (j *Journal) Path() string { return j.path }

// sortedEntries returns the oldest first.
func (j *Journal) sortedEntries() []*Entry {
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
	err := j.record(e, e.appendOpen(j.buffer))
	if err != nil {
		delete(j.entries, e.key)
	}
	return err
}

// markCreated records that a file exists. Without that, the next start would take it
// for another writer's, so it must be on the disk before any of its events is committed.
// With notes it must be there before the first write, or nothing would cut that off.
func (j *Journal) markCreated(e *Entry, id uint64, c *content) error {
	j.mu.Lock()
	e.ID = id
	e.content = c
	err := j.record(e, e.appendID(j.buffer))
	change := j.lastChange
	if j.commits == nil {
		j.neededByCommit = change
	}
	j.mu.Unlock()

	if err != nil || j.commits == nil {
		return err
	}
	return j.syncUpTo(&change)
}

// Renumber changes the number in a file's last name, before that name is tried. An upload
// that is done twice must go to the same name, or there would be two copies.
func (j *Journal) Renumber(e *Entry, number int64) {
	j.mu.Lock()
	e.Number = number
	needed := j.commits != nil && e.key != 0
	if needed {
		_ = j.record(e, fmt.Appendf(j.buffer, numberLine, e.key, number)) // The sync then writes the journal afresh.
	}
	change := j.lastChange
	j.mu.Unlock()

	if needed {
		_ = j.syncUpTo(&change) // A full disk must not hold up the uploads that empty it.
	}
}

// markWrite records where a write will end.
func (j *Journal) markWrite(e *Entry, flushed int64, sent prefix) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.growthLeft < 0 {
		// Only the sink's own writes shorten the journal, so that they never wait
		// for a rewrite that a sync in the background began.
		j.dropFile()
	}
	e.Flushed = flushed
	e.Sent = sent.size
	lines := e.appendMark(j.buffer)
	if e.summed() {
		e.content.addSum(sent)
		lines = e.appendPrefix(lines, "sum", sent)
	}
	return j.record(e, lines)
}

// markAbandoned records a write that never ends, so that the file is cut at its last flush.
func (j *Journal) markAbandoned(e *Entry, flushed int64) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.Flushed = flushed
	e.Sent = math.MaxInt64
	return j.record(e, e.appendMark(j.buffer))
}

// markSynced records how much of a file is on the disk, if mending must know that.
func (j *Journal) markSynced(e *Entry, synced prefix) error {
	if !e.summed() {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	e.content.synced = synced
	return j.recordNeeded(e, e.appendPrefix(j.buffer, "synced", synced))
}

// disown removes a file that the journal no longer describes.
func (j *Journal) disown(e *Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.entries, e.key)
	return j.recordNeeded(e, e.appendDone(j.buffer))
}

// Remove records that a file is finished.
func (j *Journal) Remove(e *Entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.entries, e.key)
	_ = j.record(e, e.appendDone(j.buffer)) // At worst, the next start looks at a file that is gone or whole.
}

// Commit is called at the end of each Flush. It makes the list of files survive a
// power cut, and behind a durable channel also what is known of their sizes.
func (j *Journal) Commit() error { return j.syncUpTo(&j.neededByCommit) }

// syncSizes makes what has been recorded of synced files survive a power cut.
func (j *Journal) syncSizes() error { return j.syncUpTo(&j.neededBySync) }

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
		j.dropFile()
	}
	return j.outdated
}
