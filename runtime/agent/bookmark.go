package agent

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/channel"
	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/state"
	"github.com/flumec/flumec/runtime/source"
)

const (
	bookmarkVersion = 1
	// resumeMark is the mark of the saved events that a bookmark skips.
	resumeMark source.Mark = 1
)

// storedBookmark is the file in which a component's bookmark waits for the next start.
// Ignoring one only ever repeats events, so that is what any doubt leads to.
type storedBookmark struct {
	Version int    `json:"version"`
	Type    string `json:"type"` // of the component
	// Needs names the files of saved events that stand in for what the bookmark skips.
	Needs []string `json:"needs,omitempty"`
	Data  []byte   `json:"data"`
}

// loadBookmark returns the component's bookmark. It has no data if there is none.
func (s *storage) loadBookmark() (b storedBookmark) {
	dir, err := s.dir(false)
	if err != nil {
		return storedBookmark{}
	}
	data, err := os.ReadFile(filepath.Join(dir, state.BookmarkName))
	if err == nil {
		err = json.Unmarshal(data, &b)
	}
	if err != nil || b.Version != bookmarkVersion || b.Type != s.typeName {
		return storedBookmark{}
	}
	return b
}

// storeBookmark replaces the component's bookmark, or removes it if there is no data.
func (s *storage) storeBookmark(data []byte, needs []string) {
	var err error
	if len(data) > 0 {
		err = s.writeBookmark(storedBookmark{Version: bookmarkVersion, Type: s.typeName, Needs: needs, Data: data})
	} else {
		err = s.removeBookmark()
	}
	if err != nil {
		s.env.Log.Warn("cannot store where to go on, so some events may be delivered again", component.Err(err))
	}
}

func (s *storage) removeBookmark() error {
	dir, err := s.dir(false)
	if err == nil {
		err = os.Remove(filepath.Join(dir, state.BookmarkName))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

func (s *storage) writeBookmark(b storedBookmark) error {
	data, err := json.Marshal(b)
	if err != nil {
		return err
	}
	dir, err := s.dir(true)
	if err != nil {
		return err
	}
	return disk.WriteFile(disk.OS{}, filepath.Join(dir, state.BookmarkName), data)
}

// resume gives the source its bookmark, if all the events that were saved with it are
// about to be restored.
func (s *Source) resume() {
	if s.rereader == nil {
		return
	}
	b := s.storage.loadBookmark()
	if len(b.Data) == 0 {
		return
	}
	for _, name := range b.Needs {
		if !slices.ContainsFunc(s.targets, func(t *target) bool { return t.channel.restorer.has(name) }) {
			s.env.Log.Info("reads again from its position, since the events that were saved are not all there")
			return
		}
	}
	for _, t := range s.targets {
		if !t.optional && t.channel.restoring.Load() {
			s.inherited = append(s.inherited, &t.channel.restorer)
		}
	}
	s.mark = resumeMark
	s.markReached(resumeMark)
	s.resumed = true
	s.rereader.Resume(b.Data, resumeMark)
}

// forgetBookmarks follows a start that has succeeded. A bookmark with saved events
// lapses when the first of them goes, and until then it serves after a crash too. Any
// other would never lapse, and might one day match a position that an operator has set.
func (a *Agent) forgetBookmarks() {
	for _, s := range a.sources {
		if s.storage.declared && len(s.inherited) == 0 {
			s.storage.storeBookmark(nil, nil)
		}
	}
	for _, c := range a.channels {
		c.storage.storeBookmark(nil, nil)
	}
}

// markReached records that an event of a put has been delivered or stored, so that reading
// the put again would repeat it.
func (s *Source) markReached(mark source.Mark) { raiseTo(&s.reached, uint64(mark)) }

// raiseTo sets a number to a value, unless it is higher already.
func raiseTo(number *atomic.Uint64, value uint64) {
	for {
		old := number.Load()
		if value <= old || number.CompareAndSwap(old, value) {
			return
		}
	}
}

// readsAgain reports whether the source's unsafe events would come again if they were dropped.
func (s *Source) readsAgain() bool {
	_, isReplay := s.impl.(*replay)
	return s.rereader != nil || isReplay
}

func (s *Source) channelsAreOnDisk() bool {
	return !slices.ContainsFunc(s.targets, func(t *target) bool { return !t.optional && !t.channel.atStop.allOnDisk })
}

// bookmark asks where the source will go on. The channels have closed.
func (s *Source) bookmark() (b source.Bookmark) {
	if s.rereader == nil || s.state.Load() != sourceStopped {
		return source.Bookmark{Mark: source.Everything}
	}
	safe := s.safeMark()
	if !s.channelsAreOnDisk() {
		return source.Bookmark{Mark: safe}
	}
	err := guard(s.env, func() error {
		b = s.rereader.Bookmark(max(safe, source.Mark(s.reached.Load())))
		return nil
	})
	if err != nil {
		return source.Bookmark{Mark: source.Everything}
	}
	b.Mark = max(b.Mark, safe)
	return b
}

// keepBookmark follows the saving of the events up to a bookmark.
func (s *Source) keepBookmark(b source.Bookmark) {
	if s.channelsAreOnDisk() {
		s.savedUpTo = b.Mark
	} else {
		b.Data = nil
	}
	if s.rereader == nil {
		return
	}
	var needs []string
	for _, t := range s.targets {
		if t.optional || len(b.Data) == 0 {
			continue
		}
		names, err := t.channel.savedNames()
		if err != nil {
			b.Data = nil
		}
		needs = append(needs, names...)
	}
	s.storage.storeBookmark(b.Data, needs)
}

func (c *Channel) resume() {
	if bookmarker, ok := c.queue.(channel.Bookmarker); ok {
		if b := c.storage.loadBookmark(); len(b.Data) > 0 {
			bookmarker.Resume(b.Data)
		}
	}
}

func (c *Channel) keepBookmark() {
	if bookmarker, ok := c.queue.(channel.Bookmarker); ok {
		c.storage.storeBookmark(bookmarker.Bookmark(), nil)
	}
}
