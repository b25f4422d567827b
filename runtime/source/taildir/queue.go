package taildir

import "time"

// enqueue asks for a turn.
func (t *tailer) enqueue(f *file) {
	if f.place == nil {
		f.place = t.queue.PushBack(f)
		nudge(t.work)
	}
}

// enqueueFirst asks for the next turn.
func (t *tailer) enqueueFirst(f *file) {
	t.enqueue(f)
	t.queue.MoveToFront(f.place)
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

// dequeue returns the file whose turn it is, or nil.
func (t *tailer) dequeue() *file {
	first := t.queue.Front()
	if first == nil {
		return nil
	}
	f := t.queue.Remove(first).(*file)
	f.place = nil
	return f
}

// queued returns the files that wait for a turn, in order.
func (t *tailer) queued() (files []*file) {
	for e := t.queue.Front(); e != nil; e = e.Next() {
		files = append(files, e.Value.(*file))
	}
	return files
}

func (f *file) isQueued() bool { return f.place != nil }

func (f *file) stopTimer() {
	if f.timer != nil {
		f.timer.Stop()
		f.timer = nil
	}
}
