package spooldir

import (
	"encoding/json"
	"slices"

	"github.com/flumec/flumec/runtime/source"
)

// skipped is the part of one file that a stop has saved, or that was delivered
// ahead of the rest. A bookmark is a JSON array of these, in the order of reading.
type skipped struct {
	Path     string   `json:"path"`
	Size     int64    `json:"size"`
	Modified int64    `json:"modified"`
	From     progress `json:"from"` // what the tracker said then
	To       progress `json:"to"`
	Finished bool     `json:"finished,omitempty"`
	MayGrow  bool     `json:"mayGrow,omitempty"`
}

// ReadsAgain implements source.Rereader.
func (s *spooler) ReadsAgain() bool { return true }

// Bookmark implements source.Rereader.
func (s *spooler) Bookmark(source.Mark) source.Bookmark {
	// A folder that never appeared has not used up the last bookmark.
	skips := slices.Clone(s.skips)
	if s.lock != nil {
		s.settle()
	}
	index := map[string]int{}
	for _, st := range s.steps {
		f := st.file
		if st.outcome == interrupted {
			continue
		}
		if _, listed := index[f.path]; !listed {
			index[f.path] = len(skips)
			skips = append(skips, skipped{Path: f.path, From: s.progress[f.path], To: s.progress[f.path]})
		}
		skip := &skips[index[f.path]]
		skip.Size = f.size
		skip.Modified = f.modified
		skip.MayGrow = f.mayGrow
		if st.outcome == finished {
			skip.Finished = true
		} else {
			skip.To = st.progress
		}
	}
	b := source.Bookmark{Mark: source.Everything}
	if len(skips) > 0 {
		b.Data, _ = json.Marshal(skips) // Numbers and strings cannot fail.
	}
	return b
}

// Resume implements source.Rereader.
func (s *spooler) Resume(data []byte, m source.Mark) {
	if json.Unmarshal(data, &s.skips) != nil {
		s.skips = nil // That only repeats events.
	}
	s.lastMark = m
}

// applySkips follows the loading of the tracker. It makes the steps that were
// waiting at the stop wait again.
func (s *spooler) applySkips() {
	for _, skip := range s.skips {
		if s.progress[skip.Path] != skip.From {
			continue
		}
		f := spooled{path: skip.Path, version: version{skip.Size, skip.Modified}, mayGrow: skip.MayGrow}
		s.steps = append(s.steps, step{mark: s.lastMark, file: f, outcome: advanced, progress: skip.To})
		if skip.Finished {
			s.busy[f.path] = true
			s.steps = append(s.steps, step{mark: s.lastMark, file: f, outcome: finished})
		} else {
			s.ahead[f.path] = skip.To
		}
	}
	s.skips = nil
}

// reached returns where to go on in a file, if it has been begun.
func (s *spooler) reached(path string) (p progress, begun bool) {
	if p, begun = s.ahead[path]; begun {
		return p, true
	}
	p, begun = s.progress[path]
	return p, begun
}
