package sql

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/source"
	"github.com/flumec/flumec/runtime/source/sql/jdbc"
)

// status is SQLSource's status file, as its versions 1.4 and 1.5 have it.
type status struct {
	SourceName      string
	URL             string
	LastIndex       string
	Query           string `json:",omitempty"`
	ColumnsToSelect string `json:",omitempty"`
	Table           string `json:",omitempty"`
	// SentRows is flumec's own: see place.sent. The plug-in ignores it.
	SentRows string `json:",omitempty"`
	// Tally is flumec's own too: see place.tallyText.
	Tally string `json:",omitempty"`
}

// differs names a value, other than the index, in which a saved status is not s.
func (s status) differs(saved status) string {
	switch {
	case saved.SourceName != s.SourceName:
		return "the source's name"
	case !sameURL(saved.URL, s.URL):
		return "the URL"
	case s.Query != "" && saved.Query != s.Query:
		return "the query"
	case s.Query == "" && (saved.Table != s.Table || saved.ColumnsToSelect != s.ColumnsToSelect):
		return "the table or its columns"
	}
	return ""
}

// sameURL leaves out the password and the way of connecting. A change of those must not
// have a table read again.
func sameURL(a, b string) bool {
	u, uErr := jdbc.Parse(a)
	v, vErr := jdbc.Parse(b)
	if uErr != nil || vErr != nil {
		return a == b
	}
	return u.SameDatabase(v)
}

// flumeSlash is how Flume writes a slash. It tells a password that Flume stored, which
// stays, from one that an earlier flumec did.
const flumeSlash = `\/`

// maxPending bounds the checkpoints. Dropping some only makes the index move in larger steps.
const maxPending = 4096

// position moves the status file over the puts that are safe.
type position struct {
	path  string
	saved status
	// place is what saved says.
	place *place
	// continued is set if the index came from the file.
	continued bool

	mu      sync.Mutex
	pending []checkpoint
}

// checkpoint says that every row up to a place is covered by a mark.
type checkpoint struct {
	mark  source.Mark
	place *place
}

// load takes the index from the file. One that is not for this query is kept under another name.
func (p *position) load(env *component.Env) error {
	wholeURL := p.saved.URL
	p.saved.URL = jdbc.WithoutPassword(wholeURL)
	data, err := disk.ReadFile(disk.OS{}, p.path)
	if errors.Is(err, fs.ErrNotExist) {
		return p.write(p.saved)
	} else if err != nil {
		return err
	}
	var found status
	why := "it is not a status file"
	if json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &found) == nil && found.LastIndex != "" {
		changed := p.saved.differs(found)
		if changed == "" {
			p.saved.LastIndex = found.LastIndex
			p.saved.SentRows = found.SentRows
			p.saved.Tally = found.Tally
			p.continued = true
			// Flume goes on from its own file only if the URL is still whole.
			if found.URL == wholeURL && bytes.Contains(data, []byte(flumeSlash)) {
				p.saved.URL = wholeURL
			}
			return p.write(p.saved) // A folder that cannot be written is best found now.
		}
		why = changed + " has changed"
	}
	backup := fmt.Sprintf("%s.bak.%d", p.path, time.Now().UnixMilli())
	env.Log.Warn("the status file does not apply, so reading begins at start.from", "why", why, "backup", backup)
	if err := (disk.OS{}).Rename(p.path, backup); err != nil {
		return err
	}
	return p.write(p.saved)
}

func (p *position) write(s status) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(s); err != nil {
		return err
	}
	data := text.Bytes()
	if s.URL != jdbc.WithoutPassword(s.URL) {
		data = bytes.ReplaceAll(data, []byte("/"), []byte(flumeSlash))
	}
	if err := disk.WriteFile(disk.OS{}, p.path, data); err != nil {
		return err
	}
	p.saved = s
	return nil
}

func (p *position) add(c checkpoint) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.pending) >= maxPending {
		// One event that waits must not let the list grow for ever.
		p.pending = slices.Delete(p.pending, maxPending/4, maxPending*3/4)
	}
	p.pending = append(p.pending, c)
}

// latest returns the place of the last put.
func (p *position) latest() *place {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.pending) == 0 {
		return p.place
	}
	return p.pending[len(p.pending)-1].place
}

// placeAt returns the last place that safe covers.
func (p *position) placeAt(safe source.Mark) *place {
	p.mu.Lock()
	defer p.mu.Unlock()
	for len(p.pending) > 1 && p.pending[1].mark <= safe {
		p.pending = p.pending[1:]
	}
	if len(p.pending) > 0 && p.pending[0].mark <= safe {
		return p.pending[0].place // It stays in the list, in case the write fails.
	}
	return p.place
}

// save writes the last place that safe covers. Calls must not overlap.
func (p *position) save(safe source.Mark) error {
	reached := p.placeAt(safe)
	if reached == p.place {
		return nil
	}
	next := p.saved
	next.LastIndex = reached.index
	next.SentRows = reached.sent()
	next.Tally = reached.tallyText()
	if err := p.write(next); err != nil {
		return err
	}
	p.place = reached
	return nil
}
