package agent

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/saved"
)

// restorer puts the events that the last stop saved back in their channel, ahead of
// all others. A file goes once its events are safe, so a crash only repeats them.
type restorer struct {
	channel *Channel
	store   saved.Store

	left     atomic.Int64 // events that are not yet in the channel
	finished atomic.Bool  // All are safe, and their files are gone.

	// These belong to the goroutine of run, and then to the stop.
	unread     []saved.File
	rest       channel.Lease // of the last file that was read
	underway   []restored    // the files that were read, oldest first
	unreadable []string      // paths
}

type restored struct {
	path string
	end  uint64 // the channel's position after its events; neverSafe until all are put
}

func (s *storage) savedStoreIn(stateDir string) saved.Store {
	_, cipher := s.channelFolder()
	return saved.Store{FS: disk.OS{}, Dir: filepath.Join(stateDir, saved.Folder), Cipher: cipher}
}

// findSaved looks for saved events, and keeps others out until they are back.
func (c *Channel) findSaved() error {
	dir, err := c.storage.dir(false)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	r := &c.restorer
	r.store = c.storage.savedStoreIn(dir)
	r.unread, err = r.store.Files()
	if err != nil || len(r.unread) == 0 {
		return err
	}
	for _, f := range r.unread {
		r.left.Add(int64(f.Events))
	}
	c.restoring.Store(true)
	c.env.Counter("EventRecoveredCount").Add(r.left.Load())
	c.env.Log.Info("has events that the last stop saved, and delivers them first", "events", r.left.Load())
	return nil
}

// run returns when it has finished, or ctx has ended.
func (r *restorer) run(ctx context.Context) {
	c := r.channel
	for !r.allPut() || len(r.underway) > 0 {
		changed := c.changed.next()
		r.removeSafe()
		if ctx.Err() != nil {
			return
		}
		advanced := r.advance()
		if r.allPut() && c.restoring.Load() {
			c.restoring.Store(false)
			c.wakeSources()
		}
		if !advanced && len(r.underway) > 0 {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
	r.finished.Store(true)
	c.wakeSources()
}

// allPut reports whether every saved event is back in the channel.
func (r *restorer) allPut() bool { return len(r.rest.Events) == 0 && len(r.unread) == 0 }

// advance puts some events or reads a file. It reports false if it can do neither.
func (r *restorer) advance() bool {
	switch {
	case len(r.rest.Events) > 0:
		return r.putSome()
	case len(r.unread) > 0:
		r.readNext()
		return true
	}
	return false
}

func (r *restorer) readNext() {
	f := r.unread[0]
	r.unread = r.unread[1:]
	env := r.channel.env
	b, err := r.store.Read(f)
	switch {
	case errors.Is(err, saved.ErrDamaged):
		lost := int64(f.Events - len(b.Events))
		r.left.Add(-lost)
		env.Counter("EventLostCount").Add(lost)
		env.Log.Error("damage", component.Err(err))
	case err != nil:
		// A missing key or a failing disk may be mended.
		r.left.Add(-int64(f.Events))
		r.unreadable = append(r.unreadable, f.Path)
		env.Counter("EventRecoveredCount").Add(-int64(f.Events))
		env.Log.Error("cannot read saved events, which stay for the next start", "events", f.Events, component.Err(err))
		return
	}
	r.rest = channel.NewLease(b.Events, b)
	file := restored{path: f.Path}
	if len(b.Events) > 0 {
		file.end = neverSafe
	}
	r.underway = append(r.underway, file)
}

// putSome puts one transaction, if there is room.
func (r *restorer) putSome() bool {
	c := r.channel
	part, rest := r.rest, channel.Lease{}
	if size := min(c.limits.TransactionCapacity, maxPutSize); len(part.Events) > size {
		// The batch has no pool, so its references need no counting.
		part, rest = part.Split(size)
	}
	room, err := c.queue.Reserve(part, int(c.held.Load()))
	if err != nil {
		return false
	}
	end := c.queue.Put(room, part)
	r.left.Add(-int64(len(part.Events)))
	r.rest = rest
	if len(rest.Events) == 0 {
		r.underway[len(r.underway)-1].end = end
	}
	c.publish()
	return true
}

// removeSafe removes the files whose events have become safe.
func (r *restorer) removeSafe() {
	if len(r.underway) == 0 {
		return
	}
	r.channel.requestSync(syncGap)
	r.removeUpTo(r.channel.safe())
}

func (r *restorer) removeUpTo(position uint64) {
	for len(r.underway) > 0 && r.underway[0].end <= position {
		err := r.store.FS.Remove(r.underway[0].path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			r.channel.env.Warn("cannot delete saved events that are delivered, so the next start will repeat them", component.Err(err))
		}
		r.underway = r.underway[1:]
	}
}

// has reports whether one of the files that are yet to be read has a name, and is intact.
func (r *restorer) has(name string) bool {
	i := slices.IndexFunc(r.unread, func(f saved.File) bool { return filepath.Base(f.Path) == name })
	if i < 0 {
		return false
	}
	_, err := r.store.Read(r.unread[i])
	return err == nil
}

// conclude follows run and the channel's Close, since which more may have become safe.
func (r *restorer) conclude() {
	r.removeUpTo(r.channel.safe())
	r.finished.Store(len(r.underway) == 0 && len(r.unread) == 0)
}
