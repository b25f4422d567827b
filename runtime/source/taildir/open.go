package taildir

import (
	"io"
	"os"
)

const (
	// maxCompared is how many open files are looked at to choose one that is closed.
	maxCompared = 256
	// fixedDescriptors are for the lock, the watcher, a folder that is being listed,
	// a copy that is being compared, and the position file with its folder.
	fixedDescriptors = 6
)

// opened is a file while it is open.
type opened struct {
	file *os.File
	// text is where the lines are: the file, or what it holds if it is unzipped.
	text io.ReaderAt
	// checked is set once the file's position has been found to fit it.
	checked bool
	// index is the file's place in tailer.open.
	index int
}

func (f *file) isChecked() bool { return f.handle != nil && f.handle.checked }

// need says how much would be risked by closing a file.
type need int

const (
	needNone   need = iota // It has been read, and has its name.
	needLate               // It has been read, but late writes could be missed.
	needUnread             // It could be deleted before it is read.
	needOnly               // Nothing else may lead to its unread lines.
)

func (f *file) need() need {
	switch {
	case f.state == draining || f.state == lingering && f.read.offset < f.end():
		return needOnly
	case !f.state.isNamed():
		return needLate
	case f.isQueued() || f.seen < f.end():
		return needUnread
	}
	return needNone
}

// makeRoom reports whether another file may be opened. To that end it closes files
// that are needed no more than the limit says.
func (t *tailer) makeRoom(limit need) bool {
	for !t.descriptors.HasRoom() {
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

// closeLeastNeeded closes the file that has been quiet longest among the least needed of
// some. It reports false if all that it looked at are needed more than the limit says.
func (t *tailer) closeLeastNeeded(limit need) bool {
	var victim *file
	least := limit
	for looked := range len(t.open) {
		// Only a pin can do without room, and each of thousands may ask.
		if looked >= maxCompared && (victim != nil || limit == needNone) {
			break
		}
		t.lastCompared = (t.lastCompared + 1) % len(t.open)
		f := t.open[t.lastCompared]
		n := f.need()
		if n < least || n == least && (victim == nil || f.grew.Before(victim.grew)) {
			victim = f
			least = n
		}
	}
	if victim == nil {
		return false
	}
	t.release(victim)
	if victim.state.isNamed() && victim.read.offset == victim.size {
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
	f.handle = &opened{file: handle, text: handle, index: len(t.open)}
	t.open = append(t.open, f)
	t.descriptors.Add()
	return nil
}

func (t *tailer) release(f *file) {
	if f.handle == nil {
		return
	}
	last := len(t.open) - 1
	moved := t.open[last]
	moved.handle.index = f.handle.index
	t.open[f.handle.index] = moved
	t.open[last] = nil
	t.open = t.open[:last]

	_ = f.handle.file.Close() // It was only read.
	f.handle = nil
	t.descriptors.Release()
}

// pin opens a file that has or may get unread lines, if there is room. It can
// then be read after it is deleted, however long it waits for its turn.
func (t *tailer) pin(f *file) {
	if f.handle == nil && (f.size > f.read.offset || f.size == 0 || f.unzip) && t.makeRoom(needNone) {
		_ = t.acquire(f) // Its turn tries again, and reports.
	}
}
