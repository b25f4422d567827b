package taildir

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"syscall"

	"github.com/flumec/flumec/runtime/source/internal/folder"
)

// inotify is one instance, and its watches.
type inotify struct {
	fd      int
	watches map[int32]*watch

	// The first half of the last rename.
	cookie uint32
	from   string
}

type watch struct {
	paths  []string // Links can give one inode several.
	isFile bool
	wanted bool // It has been added since the last sweep.
	listed bool // Its paths are in the notices that are being read.
}

func newInotify() (*inotify, error) {
	fd, err := syscall.InotifyInit1(syscall.IN_CLOEXEC | syscall.IN_NONBLOCK)
	if err != nil {
		return nil, os.NewSyscallError("inotify_init", err)
	}
	return &inotify{fd: fd, watches: map[int32]*watch{}}, nil
}

// add watches what is at a path now, until a sweep finds it not added or kept again.
func (n *inotify) add(path string, mask uint32, isFile bool) (id int32, err error) {
	number, err := syscall.InotifyAddWatch(n.fd, path, mask|syscall.IN_MASK_ADD)
	if errors.Is(err, syscall.ENOSPC) {
		err = errors.New("fs.inotify.max_user_watches is used up")
	}
	if err != nil {
		return 0, &os.PathError{Op: "watch", Path: path, Err: err}
	}
	id = int32(number)
	if n.watches[id] == nil {
		n.watches[id] = &watch{}
	}
	n.keep(id, path, isFile)
	return id, nil
}

// keep is add for a watch that is known to be there still. It reports false if it is not.
func (n *inotify) keep(id int32, path string, isFile bool) bool {
	x := n.watches[id]
	if x == nil {
		return false
	}
	if !x.wanted {
		*x = watch{paths: x.paths[:0], isFile: true, wanted: true}
	}
	x.isFile = x.isFile && isFile
	if !slices.Contains(x.paths, path) {
		x.paths = append(x.paths, path)
	}
	return true
}

func (n *inotify) sweep() {
	for id, x := range n.watches {
		if !x.wanted {
			_, _ = syscall.InotifyRmWatch(n.fd, uint32(id)) // It has gone already if its file has.
			delete(n.watches, id)
		}
		x.wanted = false
	}
}

// read adds what has been reported to news, without waiting. It reports whether there was anything.
func (n *inotify) read(buffer []byte, news *notices) (found bool) {
	var listed []*watch
	// Writers that never pause must not keep us here.
	for range 64 {
		size, err := syscall.Read(n.fd, buffer)
		if err != nil {
			break
		}
		found = true
		listed = n.parse(buffer[:size], news, listed)
		if size < len(buffer)/2 {
			break
		}
	}
	for _, x := range listed {
		x.listed = false
	}
	return found
}

func (n *inotify) parse(reports []byte, news *notices, listed []*watch) []*watch {
	for len(reports) >= syscall.SizeofInotifyEvent {
		id := int32(binary.NativeEndian.Uint32(reports))
		mask := binary.NativeEndian.Uint32(reports[4:])
		cookie := binary.NativeEndian.Uint32(reports[8:])
		size := syscall.SizeofInotifyEvent + binary.NativeEndian.Uint32(reports[12:])
		name := bytes.TrimRight(reports[syscall.SizeofInotifyEvent:size], "\x00")
		reports = reports[size:]

		x := n.watches[id]
		switch {
		case x == nil:
			news.all = news.all || mask&syscall.IN_Q_OVERFLOW != 0
		case x.isFile && !x.listed:
			x.listed = true
			listed = append(listed, x)
			news.paths = append(news.paths, x.paths...)
		case x.isFile:
		case mask&(syscall.IN_ISDIR|watchSelf) != 0:
			news.all = true
		case len(name) > 0:
			for _, dir := range x.paths {
				news.paths = append(news.paths, folder.Join(dir, string(name)))
			}
			n.pair(mask, cookie, news)
		}
		if mask&syscall.IN_IGNORED != 0 {
			// The system has dropped the watch, and a new file may get the same inode.
			delete(n.watches, id)
		}
	}
	return listed
}

// pair joins the two halves of a rename, of which the last of the paths may be one.
func (n *inotify) pair(mask, cookie uint32, news *notices) {
	path := news.paths[len(news.paths)-1]
	if mask&syscall.IN_MOVED_FROM != 0 {
		n.cookie = cookie
		n.from = path
	} else if mask&syscall.IN_MOVED_TO != 0 && cookie == n.cookie {
		news.renames = append(news.renames, rename{n.from, path})
	}
}
