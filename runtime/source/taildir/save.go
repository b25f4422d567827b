package taildir

import (
	"context"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/budget/gather"
	"github.com/flumec/flumec/runtime/source/internal/packed"
)

// saveGap is the least time between two saves that new files ask for.
const saveGap = 200 * time.Millisecond

func (t *tailer) keepSaving(ctx context.Context) {
	clock := gather.Of(t.out).Clock()
	due := time.NewTimer(clock.Until(t.config.WritePosInterval))
	defer due.Stop()
	for failing := false; ; {
		saved := time.Now()
		if err := t.save(); err != nil {
			t.env.Failing(err)
			failing = true
		} else if failing {
			t.env.Working()
			failing = false
		}
		select {
		case <-due.C:
			t.out.Sync()
			due.Reset(clock.Until(t.config.WritePosInterval))
		case <-t.saveNow:
			if !component.Sleep(ctx, min(saveGap, t.config.WritePosInterval)-time.Since(saved)) {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// entries returns the safe position of every file. The caller holds the mutex.
func (t *tailer) entries() []entry {
	safe := t.out.Safe()
	entries := make([]entry, 0, len(t.files))
	taken := map[place]bool{} // on the inodes of orphans, which come last
	for f := range t.allFiles() {
		f.settle(safe)
		if f.isUnzipped() && len(f.unsafe) == 0 {
			// It is an archive like any other now, and no start need unzip it.
			t.swapProgress(f, progress{readAs: f.readAs, unzippedAt: f.modified})
			f.layout.format = packed.Gzip
		}
		if f.state == spent && len(f.unsafe) == 0 {
			continue
		}
		e := f.entryAt(f.safe)
		if taken[e.place] {
			e.Inode = -e.Inode // Another file has the inode by now, and a place has only one proof.
		}
		if len(t.orphans[f.id.inode]) > 0 {
			taken[e.place] = true
		}
		entries = append(entries, e)
		if forName, needed := f.entryForName(); needed {
			entries = append(entries, forName)
		}
	}
	return entries
}

func (f *file) entryAt(p position) entry {
	e := entry{
		place{Inode: int64(f.id.inode), Pos: p.offset, File: f.path},
		proof{
			Head: p.head, Tail: p.tail, Generation: f.generation, Half: p.half, Sketch: p.sketch, known: !p.bare,
			Target: f.target, Unread: max(f.extent-p.offset, 0), Since: f.sinceAt(p), Unzip: f.unzip, Guessed: f.guessed,
			UnzippedAt: f.unzippedAt, Stream: f.streamNumber(),
		},
	}
	if f.readAs.path != "" && f.readAs.path != f.path {
		e.ReadAs = f.readAs.path
		e.Target = f.readAs.target
	}
	return e
}

// sinceAt returns the time that leads to the lines after a position. The top of a file has
// no sums, so if the file is compressed before the next start, only its time can lead there.
func (f *file) sinceAt(p position) int64 {
	hasLines := f.guessed || f.extent > 0
	if f.since == 0 && p.offset == 0 && hasLines && !f.isCompressed() && !f.state.isOver() {
		return f.modified
	}
	return f.since
}

// entryForName returns a second entry for a file that has had no turn under its name.
// It may be a new log that has got the inode of an old file, whose entry does not lead
// to the rotations of that log.
func (f *file) entryForName() (e entry, needed bool) {
	if !f.state.isNamed() || f.readAs.path == f.path || f.readAs.isOfTheSameLog(f.path) || f.namedAt <= 0 {
		return entry{}, false
	}
	noInode := -f.namedAt
	return entry{place{Inode: noInode, File: f.path}, proof{Target: f.target, Since: f.namedAt, known: true}}, true
}

// save stores the safe positions, and has the channels forget what those cover.
func (t *tailer) save() error {
	t.mu.Lock()
	entries := t.entries()
	begun := len(t.claims.reading)
	t.mu.Unlock()
	if err := t.store.save(entries); err != nil {
		return err
	}
	if t.claims.out != nil {
		t.claims.out.Forget(t.noteSaved(entries, begun))
	}
	return nil
}
