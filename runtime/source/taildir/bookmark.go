package taildir

import (
	"encoding/json"
	"iter"

	"github.com/flumec/flumec/runtime/source"
)

// skipped is the part of one file that a stop has saved, or that was delivered
// ahead of the rest. A bookmark is a JSON array of these.
type skipped struct {
	From entry `json:"from"` // what the position file said then
	To   entry `json:"to"`
}

// skipKey is what must be unchanged in an entry for its skip to apply.
type skipKey struct {
	place
	head, tail uint32
}

func (e entry) skipKey() skipKey { return skipKey{e.place, e.Head, e.Tail} }

// ReadsAgain implements source.Rereader.
func (t *tailer) ReadsAgain() bool { return true }

// Bookmark implements source.Rereader. All that was read is saved, since the file
// may be rotated away before the next start.
func (t *tailer) Bookmark(source.Mark) source.Bookmark {
	t.mu.Lock()
	defer t.mu.Unlock()
	safe := t.out.Safe()
	var skips []skipped
	for f := range t.allFiles() {
		f.settle(safe)
		if f.read != f.safe && !f.guided {
			skips = append(skips, skipped{From: f.entryAt(f.safe), To: f.entryAt(f.read)})
		}
	}
	b := source.Bookmark{Mark: source.Everything}
	if len(skips) > 0 {
		b.Data, _ = json.Marshal(skips) // Numbers and strings cannot fail.
	}
	return b
}

// Resume implements source.Rereader.
func (t *tailer) Resume(data []byte, m source.Mark) {
	var skips []skipped
	if json.Unmarshal(data, &skips) != nil {
		return // That only repeats lines.
	}
	t.lastMark = m
	t.skips = make(map[skipKey]position, len(skips))
	for _, s := range skips {
		s.To.known = true
		t.skips[s.From.skipKey()] = s.To.position()
	}
}

// allFiles yields the files that are followed, and the orphans.
func (t *tailer) allFiles() iter.Seq[*file] {
	return func(yield func(*file) bool) {
		for _, f := range t.files {
			if !yield(f) {
				return
			}
		}
		for _, files := range t.orphans {
			for _, f := range files {
				if !yield(f) {
					return
				}
			}
		}
	}
}
