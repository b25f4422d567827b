package sql

import (
	"encoding/json"

	"github.com/flumec/flumec/runtime/source"
)

// bookmark is the rows that a stop has saved, or that were delivered ahead of others.
type bookmark struct {
	From string `json:"from"` // the index in the status file then
	To   string `json:"to"`

	mark source.Mark
}

// ReadsAgain implements source.Rereader.
func (s *Source) ReadsAgain() bool { return true }

// Bookmark implements source.Rereader.
func (s *Source) Bookmark(source.Mark) source.Bookmark {
	b := source.Bookmark{Mark: source.Everything}
	if from := s.position.indexAt(s.out.Safe()); from != s.index {
		b.Data, _ = json.Marshal(bookmark{From: from, To: s.index}) // Strings cannot fail.
	}
	return b
}

// Resume implements source.Rereader.
func (s *Source) Resume(data []byte, m source.Mark) {
	b := bookmark{mark: m}
	if json.Unmarshal(data, &b) == nil {
		s.bookmark = &b
	}
}

// skip moves past the rows of the bookmark, if the status file still ends before them.
func (s *Source) skip() {
	b := s.bookmark
	if b != nil && s.position.continued && b.From == s.index {
		s.index = b.To
		s.position.add(checkpoint{b.mark, b.To})
	}
}
