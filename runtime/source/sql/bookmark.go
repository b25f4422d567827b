package sql

import (
	"encoding/json"

	"github.com/flumec/flumec/runtime/source"
)

// bookmark is the rows that a stop has saved, or that were delivered ahead of others.
type bookmark struct {
	From string `json:"from"` // the index in the status file then
	To   string `json:"to"`
	// What was sent of each index, as the status file has it.
	FromSent string `json:"fromSent,omitempty"`
	ToSent   string `json:"toSent,omitempty"`
	ToTally  string `json:"toTally,omitempty"`

	mark source.Mark
}

// ReadsAgain implements source.Rereader.
func (s *Source) ReadsAgain() bool { return true }

// Bookmark implements source.Rereader.
func (s *Source) Bookmark(source.Mark) source.Bookmark {
	b := source.Bookmark{Mark: source.Everything}
	from := s.position.placeAt(s.out.Safe())
	to := s.position.latest()
	if from != to {
		b.Data, _ = json.Marshal(bookmark{From: from.index, FromSent: from.sent(), To: to.index, ToSent: to.sent(), ToTally: to.tallyText()}) // Strings cannot fail.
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
	if b != nil && s.position.continued && b.From == s.place.index && b.FromSent == s.place.sent() {
		if s.claims.out != nil {
			s.claims.tally = parseTally(b.To, b.ToTally)
		}
		s.reach(*parsePlace(b.To, b.ToSent), b.mark)
	}
}
