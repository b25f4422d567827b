package taildir

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/source/internal/folder"
)

// What to watch for, besides writes: new folders, changes among the files of a folder,
// and changes to the file behind a symbolic link.
const (
	watchFolders = syscall.IN_CREATE | syscall.IN_MOVED_TO | watchSelf
	watchFiles   = watchFolders | syscall.IN_ATTRIB | syscall.IN_MOVED_FROM | syscall.IN_DELETE
	watchTarget  = syscall.IN_ATTRIB | watchSelf
	watchSelf    = syscall.IN_MOVE_SELF | syscall.IN_DELETE_SELF
)

// maxFollowed bounds the files with a watch of their own, since a user has only so many.
// The writes to further ones are seen through their folder, with those of all its files.
const maxFollowed = 2048

// watcher hears of changes, for one goroutine. What it reports is only a hint to look,
// so a lost notice costs time and nothing else. A nil watcher reports nothing.
//
// New and renamed files are reported at once, since they may soon be gone. Writes can
// wait, and must then not wake the process. Go's poller would wake it for any descriptor
// that it knows, so it knows only an epoll instance, in which writes can be switched off.
type watcher struct {
	names, writes *inotify
	followed      map[string]followed // by path

	poller     *os.File
	pollerFD   int
	hearWrites bool
	buffer     [16 << 10]byte
}

// followed is a file whose writes are watched.
type followed struct {
	file    fileID
	watch   int32
	watched string // its path, or its folder's
	wanted  bool   // It has been followed since the last sweep.
}

func newWatcher() (_ *watcher, err error) {
	w := &watcher{followed: map[string]followed{}, hearWrites: true}
	defer func() {
		if err != nil {
			w.close()
		}
	}()
	if w.names, err = newInotify(); err != nil {
		return nil, err
	}
	if w.writes, err = newInotify(); err != nil {
		return nil, err
	}
	if w.pollerFD, err = syscall.EpollCreate1(syscall.EPOLL_CLOEXEC); err != nil {
		return nil, os.NewSyscallError("epoll_create", err)
	}
	readable := &syscall.EpollEvent{Events: syscall.EPOLLIN}
	err = errors.Join(
		syscall.EpollCtl(w.pollerFD, syscall.EPOLL_CTL_ADD, w.names.fd, readable),
		syscall.EpollCtl(w.pollerFD, syscall.EPOLL_CTL_ADD, w.writes.fd, readable),
		syscall.SetNonblock(w.pollerFD, true), // That has Go's poller take it on.
	)
	w.poller = os.NewFile(uintptr(w.pollerFD), "epoll")
	if err != nil {
		return nil, os.NewSyscallError("epoll_ctl", err)
	}
	return w, nil
}

// add watches what is at a path now, until a sweep finds it not added again.
func (w *watcher) add(path string, mask uint32) error {
	if w == nil {
		return nil
	}
	_, err := w.names.add(path, mask, mask == watchTarget)
	return err
}

// follow does the same for the writes to a file. Only those that are followed cost
// anything, however busy their neighbours are.
func (w *watcher) follow(path string, file fileID, isLink bool) (err error) {
	if w == nil || w.keep(path, file) {
		return nil
	}
	f := followed{file: file, watched: path, wanted: true}
	err = errors.ErrUnsupported
	if isLink || len(w.writes.watches) < maxFollowed {
		f.watch, err = w.writes.add(path, syscall.IN_MODIFY, true)
	}
	if err != nil && !isLink {
		f.watched, _ = folder.Split(path)
		f.watch, err = w.writes.add(f.watched, syscall.IN_MODIFY, false)
	}
	if err == nil {
		w.followed[path] = f
	}
	return err
}

// keep is follow for a file that is followed already. It reports false for any other.
func (w *watcher) keep(path string, file fileID) bool {
	if w == nil {
		return false
	}
	f, known := w.followed[path]
	if !known || f.file != file || !w.writes.keep(f.watch, f.watched, f.watched == path) {
		return false
	}
	f.wanted = true
	w.followed[path] = f
	return true
}

func (w *watcher) sweep() {
	if w == nil {
		return
	}
	w.names.sweep()
	w.writes.sweep()
	for path, f := range w.followed {
		if f.wanted {
			f.wanted = false
			w.followed[path] = f
		} else {
			delete(w.followed, path)
		}
	}
}

// wait returns what has changed, or nothing once the time has come or ctx has ended.
// While it is resting, writes are no reason to return before the time.
func (w *watcher) wait(ctx context.Context, until time.Time, resting bool) (news notices) {
	if w == nil || w.await(ctx, until, resting, &news) != nil {
		component.Sleep(ctx, time.Until(until))
	}
	slices.Sort(news.paths)
	news.paths = slices.Compact(news.paths)
	return news
}

func (w *watcher) await(ctx context.Context, until time.Time, resting bool, news *notices) error {
	raw, err := w.poller.SyscallConn()
	if err = errors.Join(err, w.hear(!resting), w.poller.SetReadDeadline(until)); err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = w.poller.SetReadDeadline(time.Now()) })()
	wrote := false
	err = raw.Read(func(uintptr) (done bool) {
		news.namesChanged = w.names.read(w.buffer[:], news)
		wrote = !resting && w.writes.read(w.buffer[:], news)
		return news.namesChanged || wrote
	})
	if errors.Is(err, os.ErrDeadlineExceeded) {
		// A deadline that has passed leaves no time even for a first look.
		news.namesChanged = w.names.read(w.buffer[:], news)
		err = nil
	}
	if !wrote {
		w.writes.read(w.buffer[:], news)
	}
	return err
}

func (w *watcher) hear(writes bool) error {
	if writes == w.hearWrites {
		return nil
	}
	// To ask for no events is not enough: inotify wakes its waiters without saying what for.
	operation := syscall.EPOLL_CTL_DEL
	if writes {
		operation = syscall.EPOLL_CTL_ADD
	}
	w.hearWrites = writes
	return syscall.EpollCtl(w.pollerFD, operation, w.writes.fd, &syscall.EpollEvent{Events: syscall.EPOLLIN})
}

func (w *watcher) close() {
	if w == nil {
		return
	}
	// The kernel takes some milliseconds over this, which nobody need wait for.
	go func() {
		_ = w.poller.Close() // It was only read, as the others were. It may be nil.
		for _, n := range []*inotify{w.names, w.writes} {
			if n != nil {
				_ = syscall.Close(n.fd)
			}
		}
	}()
}
