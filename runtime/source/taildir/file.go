package taildir

import (
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

const (
	// maxOpen bounds the open files of one source however large the budget, since
	// finding one to close takes a look at each. Others are opened for a turn.
	maxOpen = 512
	// fixedDescriptors are for the lock, the watcher, a folder that is being listed,
	// a copy that is being compared, and the position file with its folder.
	fixedDescriptors = 6
	// maxUnsafe bounds a file's checkpoints. Past it, every other one is dropped.
	maxUnsafe = 256
)

type fileID struct{ device, inode uint64 }

// status is what the file system says of a file.
type status struct {
	id       fileID
	size     int64
	modified int64 // in Unix nanoseconds
	mode     os.FileMode
	deleted  bool
}

// file is a file that is followed, under whatever name.
type file struct {
	status
	generation uint32 // of the inode, or 0 if that is not known
	path       string // the last name that a group matched
	location   string // where to open it, which differs from path for a stray
	group      *group
	headers    []event.Header
	handle     *os.File

	read     position // after the last event put
	safe     position // after the last event that no crash can lose
	unsafe   []checkpoint
	unproven bool  // The position is Flume's, and has no sums yet.
	seen     int64 // The bytes from read to here complete no event.

	lastSize int64     // at the last turn
	grew     time.Time // when a turn last found another size, or the file strayed
	gone     time.Time // when it was given up, or zero
	timer    *time.Timer
	scan     int // the last one that saw it

	queued  bool
	stray   bool // No group matches it any more.
	rotated bool // It has lost its name, and is read to the end before its successor.
	retry   bool // Its last turn failed.

	checked  bool // It has been inspected since it was opened.
	recycled bool // Its inode now belongs to another file.
}

// checkpoint is a position that becomes safe with a mark.
type checkpoint struct {
	mark source.Mark
	position
}

// settle moves the safe position as far as the mark allows.
func (f *file) settle(safe source.Mark) {
	n := 0
	for ; n < len(f.unsafe) && f.unsafe[n].mark <= safe; n++ {
		f.safe = f.unsafe[n].position
	}
	f.unsafe = slices.Delete(f.unsafe, 0, n)
}

// advance records that all before p has been put.
func (t *tailer) advance(f *file, p position) {
	f.read, f.seen = p, max(f.seen, p.offset)
	if len(f.unsafe) >= maxUnsafe {
		for i := range maxUnsafe / 2 {
			f.unsafe[i] = f.unsafe[2*i+1]
		}
		f.unsafe = f.unsafe[:maxUnsafe/2]
	}
	f.unsafe = append(f.unsafe, checkpoint{t.lastMark, p})
}

// startAt sets a position that depends on no put.
func (f *file) startAt(p position) {
	f.read, f.safe, f.seen, f.unsafe, f.unproven = p, p, p.offset, nil, false
}

func (f *file) entryAt(p position) entry {
	return entry{
		place{Inode: int64(f.id.inode), Pos: p.offset, File: f.path},
		proof{Head: p.head, Tail: p.tail, Generation: f.generation, known: !f.unproven},
	}
}

// name gives a file the path and the group that its events carry.
func (t *tailer) name(f *file, path string, g *group) {
	f.path, f.group, f.headers = path, g, g.headers
	if t.config.FileHeader {
		f.headers = slices.Clip(event.Set(slices.Clone(g.headers), t.config.FileHeaderKey, []byte(path)))
	}
}

// enqueue asks for a turn.
func (t *tailer) enqueue(f *file) {
	if !f.queued {
		f.queued = true
		t.queue = append(t.queue, f)
		nudge(t.work)
	}
}

// enqueueAfter asks for a turn later, in place of any such request before.
func (t *tailer) enqueueAfter(f *file, d time.Duration) {
	if f.timer != nil {
		f.timer.Reset(d)
		return
	}
	f.timer = time.AfterFunc(d, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.enqueue(f)
	})
}

func (f *file) stopTimer() {
	if f.timer != nil {
		f.timer.Stop()
		f.timer = nil
	}
}

// need says how much would be risked by closing a file.
type need int

const (
	needNone   need = iota // It has been read, and has its name.
	needLate               // It has been read, but late writes could be missed.
	needUnread             // It could be deleted before it is read.
	needOnly               // Nothing else may lead to its unread lines.
)

func (f *file) need() need {
	switch unread := f.queued || f.seen < f.size; {
	case f.stray && (f.rotated || f.read.offset < f.size):
		return needOnly
	case f.stray:
		return needLate
	case unread:
		return needUnread
	}
	return needNone
}

// makeRoom reports whether another file may be opened. To that end it closes files
// that are needed no more than the limit says.
func (t *tailer) makeRoom(limit need) bool {
	for len(t.open) >= maxOpen || !t.descriptors.HasRoom() {
		if !t.closeLeastNeeded(limit) {
			return false
		}
	}
	return true
}

// shrink gives up the descriptors that other components need.
func (t *tailer) shrink() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for t.descriptors.Owes() {
		if !t.closeLeastNeeded(needUnread) {
			return
		}
	}
}

// closeLeastNeeded closes the file that has been quiet longest among the least
// needed, and reports false if all are needed more than the limit says.
func (t *tailer) closeLeastNeeded(limit need) bool {
	if len(t.open) == 0 {
		return false
	}
	victim, least := t.open[0], t.open[0].need()
	for _, f := range t.open[1:] {
		if n := f.need(); n < least || n == least && f.grew.Before(victim.grew) {
			victim, least = f, n
		}
	}
	if least > limit {
		return false
	}
	t.release(victim)
	if !victim.stray && victim.read.offset == victim.size {
		victim.stopTimer()
	}
	return true
}

// acquire opens a file. It fails with os.ErrNotExist if the file has moved.
func (t *tailer) acquire(f *file) error {
	handle, err := openFile(f.location)
	if err != nil {
		return err
	}
	s, err := statFile(handle)
	if err == nil && (s.id != f.id || !s.mode.IsRegular()) {
		err = os.ErrNotExist
	}
	if err != nil {
		_ = handle.Close() // It was only read.
		return err
	}
	f.handle, f.checked = handle, false
	t.open = append(t.open, f)
	t.descriptors.Add()
	return nil
}

func (t *tailer) release(f *file) {
	if f.handle != nil {
		_ = f.handle.Close() // It was only read.
		f.handle = nil
		t.open = slices.DeleteFunc(t.open, func(o *file) bool { return o == f })
		t.descriptors.Release()
	}
}

// giveUp stops following a stray. Its position is kept for a while, in case it
// was only between two names.
func (t *tailer) giveUp(f *file) {
	t.abandon(f, f.size-f.read.offset)
	t.release(f)
	f.stopTimer()
	f.gone, f.lastSize = time.Now(), f.read.offset
	if f.deleted {
		delete(t.files, f.id)
	}
}

func (t *tailer) abandon(f *file, bytes int64) {
	if bytes > 0 {
		t.abandoned.Add(bytes)
		t.env.Warn("part of a file is gone before it was delivered", slog.String("file", f.path), slog.Int64("bytes", bytes))
	}
}
