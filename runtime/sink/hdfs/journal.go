package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flumec/flumec/runtime/internal/disk"
	"github.com/flumec/flumec/runtime/internal/filesystem"
)

// The journal is lines of text. The first number of each is the file's key.
const (
	journalName    = "in-use-files"
	journalVersion = "flumec in-use files 1\n"

	openLine = "open %d %q %q %q %d %q %q\n" // name, owner, stem, number, suffix, trailer
	idLine   = "id %d %d\n"
	markLine = "mark %d %d %d\n" // flushed, sent
	doneLine = "done %d\n"

	journalSlack = 1 << 20 // the growth after which it is written afresh
)

// entry is what it takes to finish a file.
type entry struct {
	key   int64
	claim filesystem.Claim
	// Its last name is these three.
	stem   string
	number int64
	suffix string

	trailer string
	// The file can end at flushed and at sent, and nothing after flushed is
	// committed until it reaches sent. That stays true however old the mark is,
	// so marks need no sync: a file that ends between them can be cut at flushed.
	flushed, sent int64
}

// journal lists the sink's files that do not have their last names. It is safe
// for concurrent use, and only it changes an entry's ID and marks.
type journal struct {
	path string

	mu       sync.Mutex
	file     *os.File // nil if it must be written afresh
	room     int
	entries  map[int64]*entry
	lastKey  int64
	unsynced bool // A file was made.
	line     []byte
}

// openJournal also returns what the last run left unfinished.
func openJournal(dir string, log *slog.Logger) (*journal, []*entry, error) {
	j := &journal{path: filepath.Join(dir, journalName), entries: map[int64]*entry{}}
	data, err := os.ReadFile(j.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	lines, ok := strings.CutPrefix(string(data), journalVersion)
	if !ok && len(data) > 0 {
		return nil, nil, fmt.Errorf("%s is damaged, or is from a newer flumec", j.path)
	}
	for line := range strings.Lines(lines) {
		// A line without its end was being written, so nothing has relied on it.
		if strings.HasSuffix(line, "\n") && j.replay(line) != nil {
			log.Warn("skipped a damaged line, so a file may keep its in-use name", "journal", j.path)
		}
	}
	return j, j.sorted(), j.rewrite()
}

func (j *journal) replay(line string) (err error) {
	var n entry
	switch word, _, _ := strings.Cut(line, " "); word {
	case "open":
		if _, err = fmt.Sscanf(line, openLine, &n.key, &n.claim.Name, &n.claim.Owner, &n.stem, &n.number, &n.suffix, &n.trailer); err == nil {
			j.entries[n.key], j.lastKey = &n, max(j.lastKey, n.key)
		}
	case "id":
		if _, err = fmt.Sscanf(line, idLine, &n.key, &n.claim.ID); err == nil && j.entries[n.key] != nil {
			j.entries[n.key].claim.ID = n.claim.ID
		}
	case "mark":
		if _, err = fmt.Sscanf(line, markLine, &n.key, &n.flushed, &n.sent); err == nil && j.entries[n.key] != nil {
			j.entries[n.key].flushed, j.entries[n.key].sent = n.flushed, n.sent
		}
	default:
		if _, err = fmt.Sscanf(line, doneLine, &n.key); err == nil {
			delete(j.entries, n.key)
		}
	}
	return err
}

func (j *journal) sorted() []*entry {
	return slices.SortedFunc(maps.Values(j.entries), func(a, b *entry) int { return cmp.Compare(a.key, b.key) })
}

func (e *entry) appendOpen(dst []byte) []byte {
	return fmt.Appendf(dst, openLine, e.key, e.claim.Name, e.claim.Owner, e.stem, e.number, e.suffix, e.trailer)
}

// appendMark is markLine without an allocation.
func (e *entry) appendMark(dst []byte) []byte {
	dst = append(dst, "mark"...)
	for _, n := range [...]int64{e.key, e.flushed, e.sent} {
		dst = strconv.AppendInt(append(dst, ' '), n, 10)
	}
	return append(dst, '\n')
}

func (j *journal) rewrite() (err error) {
	j.drop()
	data := []byte(journalVersion)
	for _, e := range j.sorted() {
		data = e.appendMark(fmt.Appendf(e.appendOpen(data), idLine, e.key, e.claim.ID))
	}
	if err = disk.WriteFile(disk.OS{}, j.path, data); err == nil {
		j.file, err = os.OpenFile(j.path, os.O_WRONLY|os.O_APPEND, 0)
		j.room, j.unsynced = len(data)+journalSlack, false
	}
	return err
}

func (j *journal) drop() {
	if j.file != nil {
		_ = j.file.Close() // It is about to be replaced.
		j.file = nil
	}
}

// write records a change that has been made to the entries.
func (j *journal) write(line []byte) error {
	if j.line, j.room = line[:0], j.room-len(line); j.file == nil || j.room < 0 {
		return j.rewrite()
	}
	_, err := j.file.Write(line)
	if err != nil {
		j.drop()
	}
	return err
}

// add is called before a file is made.
func (j *journal) add(e *entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastKey++
	e.key, j.entries[j.lastKey] = j.lastKey, e
	err := j.write(e.appendOpen(j.line))
	if err != nil {
		delete(j.entries, e.key)
	}
	return err
}

func (j *journal) identify(e *entry, id uint64) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.claim.ID, j.unsynced = id, true
	return j.write(fmt.Appendf(j.line, idLine, e.key, id))
}

func (j *journal) mark(e *entry, flushed, sent int64) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	e.flushed, e.sent = flushed, sent
	return j.write(e.appendMark(j.line))
}

func (j *journal) remove(e *entry) {
	j.mu.Lock()
	defer j.mu.Unlock()
	delete(j.entries, e.key)
	_ = j.write(fmt.Appendf(j.line, doneLine, e.key)) // At worst, the next start looks for a file that is gone.
}

// sync makes the list of files survive a power cut.
func (j *journal) sync() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.unsynced && (j.file == nil || j.file.Sync() != nil) {
		return j.rewrite()
	}
	j.unsynced = false
	return nil
}

func (j *journal) close() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.drop()
	return j.rewrite()
}
