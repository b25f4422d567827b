package taildir

import (
	"container/list"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// maxUnsafe bounds a file's checkpoints. Past it, every other one is dropped.
const maxUnsafe = 256

type fileID struct{ device, inode uint64 }

// status is what the file system says of a file.
type status struct {
	id       fileID
	size     int64
	modified int64 // in Unix nanoseconds
	mode     os.FileMode
	deleted  bool
}

// alias is a name under which a group has matched a file.
type alias struct {
	path   string
	target string // where path leads if it is a symbolic link, or empty
	group  *group
}

// file is a file that is followed, under whatever name. One that is not in
// tailer.files is an orphan: a position that waits for a file to fit it.
type file struct {
	status
	alias // the last one
	progress

	state      state
	entered    time.Time // when the state last changed
	generation uint32    // of the inode, or 0 if that is not known
	location   string    // where to open it, which differs from path for a stray
	headers    []event.Header
	handle     *opened // or nil

	// namedAt is the modification time that it had when it got its name.
	namedAt int64

	place *list.Element // in the queue, or nil
	timer *time.Timer
	scan  int       // the last one that saw it
	grew  time.Time // when a turn last found another end, or the file strayed
	// lastEnd is the end that the last turn found, or that was saved.
	lastEnd int64

	layout layout
	// shrank is set if the file has been seen to get shorter since its last turn.
	shrank bool
	// missed is when the file was found not to be at its location, or zero.
	missed time.Time
	// searches counts those that have not found it since.
	searches int
	// suspicion is set while a new file seems to be the copy of another.
	suspicion *suspicion
}

// progress is what is known of a file's lines. It goes with them when they turn
// out to be in another file.
type progress struct {
	read   position // after the last event put
	safe   position // after the last event that no crash can lose
	unsafe []checkpoint
	seen   int64 // The bytes from read to here complete no event.
	// readAs is the file's name at its last turn, before its inode can have gone to another.
	readAs alias
	// extent is the furthest end that the lines were seen to have.
	extent int64
	// since is a modification time. Rotations that are older hold no unread line. It
	// is 0 once a later file is the log, whose business the later rotations are.
	since int64
	// unzip is set if the lines are inside a gzip file. No other archive is read.
	unzip bool
	// unzippedAt is the modification time at which a gzip file was read to its end, or 0.
	unzippedAt int64
	// guessed is set if only the name of the file says that it is a rotation of a log.
	guessed bool
	// wasCut is set if the lines were truncated away, which is when a copy is usual.
	wasCut bool

	// stream is nil until the lines are first read, and if no channel has a use for claims.
	stream *stream
	// savedStream is the number that their stream had before this start, or 0.
	savedStream uint64
	// begunAt is the offset at which this start found them.
	begunAt int64
	// guided is set while read is where a channel's claim ends, and only serves to find
	// the lines. The saved position is the top, which has no sums to find them by.
	guided bool
	// announced is set once the log has said that the lines are being read.
	announced bool
}

// checkpoint is a position that becomes safe with a mark.
type checkpoint struct {
	mark source.Mark
	position
}

// isFresh reports whether nothing has been read from the file.
func (f *file) isFresh() bool { return f.read.offset == 0 }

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
	t.heads.move(f, f.read, p)
	f.read = p
	f.seen = max(f.seen, p.offset)
	if f.guided {
		return
	}
	if len(f.unsafe) >= maxUnsafe {
		for i := range maxUnsafe / 2 {
			f.unsafe[i] = f.unsafe[2*i+1]
		}
		f.unsafe = f.unsafe[:maxUnsafe/2]
	}
	f.unsafe = append(f.unsafe, checkpoint{t.lastMark, p})
}

// startAt sets a position that depends on no put.
func (t *tailer) startAt(f *file, p position) {
	t.heads.move(f, f.read, p)
	f.read = p
	f.safe = p
	f.seen = p.offset
	f.unsafe = nil
	f.guided = false
	f.begunAt = p.offset
}

// swapProgress gives a file other progress, and returns what it had.
func (t *tailer) swapProgress(f *file, next progress) progress {
	last := f.progress
	t.heads.move(f, last.read, next.read)
	f.progress = next
	f.layout = layout{}
	f.suspicion = nil
	if f.handle != nil {
		f.handle.checked = false
	}
	nudge(t.saveNow)
	return last
}

// name gives a file the path and the group that its events carry.
func (t *tailer) name(f *file, a alias) {
	f.alias = a
	f.headers = t.headersOf(a)
	if f.readAs.path == "" {
		f.readAs = a
	}
}

func (t *tailer) headersOf(a alias) []event.Header {
	if !t.config.FileHeader {
		return a.group.headers
	}
	return slices.Clip(event.Set(slices.Clone(a.group.headers), t.config.FileHeaderKey, []byte(a.path)))
}

// giveUp stops following a stray. Unless it is deleted, its position is kept for
// a while, in case it was only between two names.
func (t *tailer) giveUp(f *file) {
	t.logFinished(f)
	t.abandon(f)
	t.release(f)
	f.stopTimer()
	f.on(givenUp)
	if f.deleted {
		t.discard(f)
	}
}

// discard forgets a stray. While some of its events are not safe, an orphan keeps
// their position, since after a crash they may still be found in a copy.
func (t *tailer) discard(f *file) {
	if len(f.unsafe) > 0 {
		t.spend(t.detach(f))
	}
	t.release(f)
	t.spend(f)
	if t.files[f.id] == f {
		delete(t.files, f.id)
	} else {
		t.removeOrphan(f)
	}
}

func (t *tailer) spend(f *file) {
	f.stopTimer()
	f.on(usedUp)
	t.heads.move(f, f.read, position{})
}

// detach moves a file's progress to a new orphan, and starts the file at its top.
func (t *tailer) detach(f *file) *file {
	// The position file needs an inode for it, and no file has a negative one.
	t.lastOrphan = min(t.lastOrphan-1, -time.Now().UnixMicro())
	orphan := &file{state: draining, entered: time.Now(), grew: time.Now(), alias: f.readAs}
	orphan.id.inode = uint64(t.lastOrphan)
	if orphan.group == nil {
		orphan.group = f.group
	}
	t.swapProgress(orphan, t.swapProgress(f, progress{readAs: f.alias}))
	t.addOrphan(orphan)
	return orphan
}

// hasNoInode reports whether the file is an orphan that detach made.
func (f *file) hasNoInode() bool { return f.id.device == 0 && int64(f.id.inode) < 0 }

func (t *tailer) addOrphan(f *file) { t.orphans[f.id.inode] = append(t.orphans[f.id.inode], f) }

func (t *tailer) removeOrphan(f *file) {
	inode := f.id.inode
	t.orphans[inode] = slices.DeleteFunc(t.orphans[inode], func(o *file) bool { return o == f })
	if len(t.orphans[inode]) == 0 {
		delete(t.orphans, inode)
	}
}

// abandon reports the lines that were seen in a file, and now cannot be read.
func (t *tailer) abandon(f *file) {
	if bytes := f.extent - f.read.offset; bytes > 0 {
		t.abandoned.Add(bytes)
		t.env.Warn("part of a file is gone before it was delivered", slog.String("file", f.path), slog.Int64("bytes", bytes))
	}
	f.extent = f.read.offset
}
