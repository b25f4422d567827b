// Package disktest is a disk in memory that can fail, fill up and lose power.
package disktest

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
)

// Disk is a disk.FS.
type Disk struct {
	mu       sync.Mutex
	live     map[string]*node // by path
	durable  map[string]*node // as of each folder's last sync
	locks    map[string]bool
	capacity int64
	hook     func(op, path string) error
}

type node struct {
	dir          bool
	data, synced []byte
	// dropped is set by a failed sync. As on Linux, the next one then succeeds
	// without having written these bytes.
	dropped [2]int
}

// ErrSkip is what a hook returns to make a sync succeed and do nothing.
var ErrSkip = errors.New("skip")

// New returns an empty disk with no limit.
func New() *Disk {
	root := map[string]*node{string(filepath.Separator): {dir: true}}
	return &Disk{live: root, durable: maps.Clone(root), locks: map[string]bool{}, capacity: math.MaxInt64}
}

// SetHook has f called before each operation, which fails if f does. The disk is locked meanwhile.
func (d *Disk) SetHook(f func(op, path string) error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.hook = f
}

// SetCapacity limits the bytes in all files.
func (d *Disk) SetCapacity(bytes int64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.capacity = bytes
}

// Used returns the bytes in all files.
func (d *Disk) Used() int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.used()
}

func (d *Disk) used() (bytes int64) {
	for _, n := range d.live {
		bytes += int64(len(n.data))
	}
	return bytes
}

// PowerCut returns the disk as it might be found after one. With no source of
// chance, all that was not synced is gone. With one, any part of it may be there.
func (d *Disk) PowerCut(chance *rand.Rand) *Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.PowerCutInHook(chance)
}

// PowerCutInHook is PowerCut for a hook to call.
func (d *Disk) PowerCutInHook(chance *rand.Rand) *Disk {
	const sector = 64
	lucky := func() bool { return chance != nil && chance.IntN(2) == 0 }
	after, all := New(), maps.Clone(d.durable)
	maps.Copy(all, d.live)
	for _, path := range slices.Sorted(maps.Keys(all)) {
		n := d.durable[path]
		if lucky() {
			n = d.live[path]
		}
		if n == nil || after.live[filepath.Dir(path)] == nil {
			continue
		}
		data := slices.Clone(n.synced)
		for at := 0; at < len(n.data); at += sector {
			if piece := n.data[at:min(at+sector, len(n.data))]; lucky() {
				data = writeAt(data, piece, at)
			}
		}
		after.live[path] = &node{dir: n.dir, data: data, synced: slices.Clone(data)}
	}
	after.durable = maps.Clone(after.live)
	return after
}

// Locked calls f between two operations, as if it were a hook.
func (d *Disk) Locked(f func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	f()
}

// KillInHook returns the disk as a killed process leaves it: with all that was written, and no more of it synced.
func (d *Disk) KillInHook() *Disk {
	copies := map[*node]*node{}
	copyAll := func(nodes map[string]*node) map[string]*node {
		all := map[string]*node{}
		for path, n := range nodes {
			if copies[n] == nil {
				// A sync replaces the synced bytes, and never changes them, so they can be shared.
				copies[n] = &node{dir: n.dir, data: slices.Clone(n.data), synced: n.synced, dropped: n.dropped}
			}
			all[path] = copies[n]
		}
		return all
	}
	after := New()
	after.live = copyAll(d.live)
	after.durable = copyAll(d.durable)
	return after
}

func writeAt(data, p []byte, at int) []byte {
	if grow := at + len(p) - len(data); grow > 0 {
		data = append(data, make([]byte, grow)...)
	}
	copy(data[at:], p)
	return data
}

// do runs one operation under the lock, unless the hook fails it.
func (d *Disk) do(op, path string, f func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var err error
	if d.hook != nil {
		err = d.hook(op, path)
	}
	if err == nil {
		err = f()
	}
	if err == nil || errors.Is(err, ErrSkip) {
		return nil
	}
	return &fs.PathError{Op: op, Path: path, Err: err}
}

func (d *Disk) create(path string, n *node) error {
	switch {
	case d.live[path] != nil:
		return fs.ErrExist
	case d.live[filepath.Dir(path)] == nil:
		return fs.ErrNotExist
	}
	d.live[path] = n
	return nil
}

// OpenFile implements disk.FS.
func (d *Disk) OpenFile(path string, flag int) (disk.File, error) {
	f := &file{disk: d, path: path}
	err := d.do("open", path, func() error {
		if flag&os.O_CREATE != 0 {
			if err := d.create(path, &node{}); err != nil && (flag&os.O_EXCL != 0 || !errors.Is(err, fs.ErrExist)) {
				return err
			}
		}
		if f.node = d.live[path]; f.node == nil {
			return fs.ErrNotExist
		} else if flag&os.O_TRUNC != 0 {
			f.data = nil
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Mkdir implements disk.FS.
func (d *Disk) Mkdir(path string) error {
	return d.do("mkdir", path, func() error { return d.create(path, &node{dir: true}) })
}

// List implements disk.FS.
func (d *Disk) List(dir string) (names []string, err error) {
	err = d.do("list", dir, func() error {
		if d.live[dir] == nil {
			return fs.ErrNotExist
		}
		for _, path := range slices.Sorted(maps.Keys(d.live)) {
			if path != dir && filepath.Dir(path) == dir {
				names = append(names, filepath.Base(path))
			}
		}
		return nil
	})
	return names, err
}

// Remove implements disk.FS.
func (d *Disk) Remove(path string) error { return d.move("remove", path, "") }

// Rename implements disk.FS.
func (d *Disk) Rename(from, to string) error { return d.move("rename", from, to) }

func (d *Disk) move(op, from, to string) error {
	return d.do(op, from, func() error {
		if d.live[from] == nil {
			return fs.ErrNotExist
		} else if to != "" {
			d.live[to] = d.live[from]
		}
		delete(d.live, from)
		return nil
	})
}

// SyncDir implements disk.FS.
func (d *Disk) SyncDir(dir string) error {
	return d.do("syncdir", dir, func() error {
		maps.DeleteFunc(d.durable, func(path string, _ *node) bool { return filepath.Dir(path) == dir })
		for path, n := range d.live {
			if filepath.Dir(path) == dir {
				d.durable[path] = n
			}
		}
		return nil
	})
}

// Free implements disk.FS.
func (d *Disk) Free(dir string) (free int64, err error) {
	err = d.do("free", dir, func() error {
		free = d.capacity - d.used()
		return nil
	})
	return free, err
}

// Lock implements disk.FS.
func (d *Disk) Lock(path string) (io.Closer, error) {
	err := d.do("lock", path, func() error {
		if d.locks[path] {
			return lock.ErrHeld
		}
		d.locks[path] = true
		return nil
	})
	if err != nil {
		return nil, err
	}
	return held{d, path}, nil
}

type held struct {
	disk *Disk
	path string
}

func (h held) Close() error {
	h.disk.mu.Lock()
	defer h.disk.mu.Unlock()
	delete(h.disk.locks, h.path)
	return nil
}

type file struct {
	*node
	disk *Disk
	path string
}

func (f *file) ReadAt(p []byte, at int64) (n int, err error) {
	err = f.disk.do("read", f.path, func() error {
		n = copy(p, f.data[min(int(at), len(f.data)):])
		return nil
	})
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// WriteAt writes half of p if the hook fails it, and what fits if the disk is full.
func (f *file) WriteAt(p []byte, at int64) (n int, err error) {
	n = len(p) / 2
	err = f.disk.do("write", f.path, func() error {
		room := max(f.disk.capacity-f.disk.used(), 0)
		n = int(max(min(int64(len(p)), min(room, math.MaxInt32)+int64(len(f.data))-at), 0))
		if n < len(p) {
			return syscall.ENOSPC
		}
		return nil
	})
	f.disk.mu.Lock()
	defer f.disk.mu.Unlock()
	if n > 0 {
		if f.data = writeAt(f.data, p[:n], int(at)); int(at) <= f.dropped[0] {
			f.dropped[0] = max(f.dropped[0], int(at)+n)
		}
	}
	return n, err
}

func (f *file) Size() (size int64, err error) {
	err = f.disk.do("size", f.path, func() error {
		size = int64(len(f.data))
		return nil
	})
	return size, err
}

func (f *file) Truncate(size int64) error {
	return f.disk.do("truncate", f.path, func() error {
		f.data = writeAt(f.data, nil, int(size))[:size]
		return nil
	})
}

func (f *file) Sync() error {
	err := f.disk.do("sync", f.path, func() error {
		f.synced = slices.Clone(f.data)
		if end := min(f.dropped[1], len(f.synced)); f.dropped[0] < end {
			clear(f.synced[f.dropped[0]:end])
		}
		return nil
	})
	if err != nil {
		f.disk.mu.Lock()
		defer f.disk.mu.Unlock()
		f.dropped = [2]int{len(f.synced), len(f.data)}
	}
	return err
}

func (f *file) Close() error { return f.disk.do("close", f.path, func() error { return nil }) }
