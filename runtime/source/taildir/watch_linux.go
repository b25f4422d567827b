package taildir

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source/internal/folder"
)

// What to watch for: new folders, changes to the files of a folder, and changes
// to the file behind a symbolic link.
const (
	watchFolders = syscall.IN_CREATE | syscall.IN_MOVED_TO | watchSelf
	watchFiles   = watchFolders | syscall.IN_MODIFY | syscall.IN_ATTRIB | syscall.IN_MOVED_FROM | syscall.IN_DELETE
	watchTarget  = syscall.IN_MODIFY | syscall.IN_ATTRIB | watchSelf
	watchSelf    = syscall.IN_MOVE_SELF | syscall.IN_DELETE_SELF
)

// watcher is an inotify instance, for one goroutine. What it reports is only a
// hint to look, so a lost notice costs time and nothing else. A nil watcher
// reports nothing.
type watcher struct {
	fd      int
	file    *os.File
	watches map[int32]*watch
	buf     [16 << 10]byte

	// The first half of the last rename.
	cookie uint32
	from   string
}

type watch struct {
	paths  []string // Links can give one inode several.
	target bool
	wanted bool // It has been added since the last sweep.
}

func newWatcher() (*watcher, error) {
	fd, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init", err)
	}
	return &watcher{fd: fd, file: os.NewFile(uintptr(fd), "inotify"), watches: map[int32]*watch{}}, nil
}

// add watches what is at a path now, until a sweep finds it not added again.
func (w *watcher) add(path string, mask uint32) error {
	if w == nil {
		return nil
	}
	id, err := syscall.InotifyAddWatch(w.fd, path, mask|syscall.IN_MASK_ADD)
	if errors.Is(err, syscall.ENOSPC) {
		err = errors.New("fs.inotify.max_user_watches is used up")
	}
	if err != nil {
		return &os.PathError{Op: "watch", Path: path, Err: err}
	}
	x := w.watches[int32(id)]
	if x == nil || !x.wanted {
		x = &watch{target: true, wanted: true}
		w.watches[int32(id)] = x
	}
	x.target = x.target && mask == watchTarget
	if !slices.Contains(x.paths, path) {
		x.paths = append(x.paths, path)
	}
	return nil
}

func (w *watcher) sweep() {
	if w == nil {
		return
	}
	for id, x := range w.watches {
		if !x.wanted {
			_, _ = syscall.InotifyRmWatch(w.fd, uint32(id)) // It has gone already if its file has.
			delete(w.watches, id)
		}
		x.wanted = false
	}
}

// wait returns what has changed, or nothing once the time has come or ctx has ended.
func (w *watcher) wait(ctx context.Context, until time.Time) (news notices) {
	if w == nil || w.file.SetReadDeadline(until) != nil {
		component.Sleep(ctx, time.Until(until))
		return news
	}
	defer context.AfterFunc(ctx, func() { _ = w.file.SetReadDeadline(time.Now()) })()
	n, err := w.file.Read(w.buf[:])
	if err != nil {
		component.Sleep(ctx, time.Until(until))
		return news
	}
	for rest := w.buf[:n]; len(rest) >= syscall.SizeofInotifyEvent; {
		x, mask := w.watches[int32(binary.NativeEndian.Uint32(rest))], binary.NativeEndian.Uint32(rest[4:])
		cookie := binary.NativeEndian.Uint32(rest[8:])
		size := syscall.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
		name := bytes.TrimRight(rest[syscall.SizeofInotifyEvent:size], "\x00")
		rest = rest[size:]
		switch {
		case x == nil:
			news.all = news.all || mask&syscall.IN_Q_OVERFLOW != 0
		case x.target:
			news.paths = append(news.paths, x.paths...)
		case mask&(syscall.IN_ISDIR|watchSelf) != 0:
			news.all = true
		default:
			for _, dir := range x.paths {
				news.paths = append(news.paths, folder.Join(dir, string(name)))
			}
			if path := news.paths[len(news.paths)-1]; mask&syscall.IN_MOVED_FROM != 0 {
				w.cookie, w.from = cookie, path
			} else if mask&syscall.IN_MOVED_TO != 0 && cookie == w.cookie {
				news.renames = append(news.renames, rename{w.from, path})
			}
		}
	}
	slices.Sort(news.paths)
	news.paths = slices.Compact(news.paths)
	return news
}

func (w *watcher) close() {
	if w != nil {
		// The kernel takes some milliseconds over this, which nobody need wait for.
		go w.file.Close() //nolint:errcheck // It was only read.
	}
}
