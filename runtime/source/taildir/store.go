package taildir

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"

	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/internal/store/lock"
)

const (
	identitySuffix  = ".identity"
	lockSuffix      = ".lock"
	identityVersion = 1
)

// place is an element of Flume's position file, which may have no other field.
type place struct {
	Inode int64  `json:"inode"`
	Pos   int64  `json:"pos"`
	File  string `json:"file"`
}

// proof is what the identity file adds to a place.
type proof struct {
	Head       uint32 `json:"head"`
	Tail       uint32 `json:"tail"`
	Generation uint32 `json:"generation,omitempty"`

	// Any of the rest may be missing. See position and progress for their meaning.
	Half    uint32 `json:"half,omitempty"`
	Sketch  uint64 `json:"sketch,omitempty,string"`
	Target  string `json:"target,omitempty"`
	Unread  int64  `json:"unread,omitempty"` // bytes that were seen after the position
	Since   int64  `json:"since,omitempty,string"`
	Unzip   bool   `json:"gzip,omitempty"`
	Guessed bool   `json:"guessed,omitempty"`

	UnzippedAt int64 `json:"unzipped,omitempty,string"`
	// ReadAs is the file's old name, if it has had no turn under the new one.
	ReadAs string `json:"readAs,omitempty"`
	// Stream is the number under which file channels know the lines.
	Stream uint64 `json:"stream,omitempty,string"`

	known bool
}

func (e entry) position() position {
	return position{offset: e.Pos, head: e.Head, tail: e.Tail, half: e.Half, sketch: e.Sketch, bare: !e.known}
}

type entry struct {
	place
	proof
}

// identities is the identity file. It only vouches for places, so a position
// that Flume or an operator has since changed is taken as it stands. It is
// written first, and Previous covers the position file until that follows.
type identities struct {
	Version  int     `json:"version"`
	Files    []entry `json:"files"`
	Previous []entry `json:"previous,omitempty"`
}

// proofsFor returns the proofs by place. A crash may have come between the two files. A new
// proof would then say that a log's rotations have entries, which the position file lacks.
func (ids identities) proofsFor(places []place, intact bool) map[place]proof {
	listed := make(map[place]bool, len(places))
	for _, p := range places {
		listed[p] = true
	}
	byRisingRank := slices.Concat(ids.Previous, ids.Files)
	if intact && slices.ContainsFunc(ids.Files, func(e entry) bool { return !listed[e.place] }) {
		byRisingRank = slices.Concat(ids.Files, ids.Previous)
	}
	proofs := map[place]proof{}
	for _, e := range byRisingRank {
		e.known = true
		proofs[e.place] = e.proof
	}
	return proofs
}

// store is the position file and the files beside it.
type store struct {
	fs      disk.FS
	path    string
	lock    io.Closer
	stored  []entry // what the position file holds
	written bool    // by this process
	// wasMissing is set if load found no position file.
	wasMissing bool
	// durable is set if a save must survive a power cut. Without claims, old positions
	// only repeat lines. With them, they would be taken for an operator's edit.
	durable bool
}

func openStore(path string) (*store, error) {
	s := &store{fs: disk.OS{}, path: path}
	err := disk.MkdirAll(s.fs, filepath.Dir(path))
	if err == nil {
		s.lock, err = lock.Inherit(s.fs.Lock, path+lockSuffix)
	}
	if errors.Is(err, lock.ErrHeld) {
		return nil, fmt.Errorf("position file %s is in use by another source or agent; give each its own positionFile", path)
	} else if err != nil {
		return nil, fmt.Errorf("position file %s: %w", path, err)
	}
	return s, nil
}

func (s *store) close() error { return s.lock.Close() }

// load returns the saved entries. If the position file is damaged, they are
// those before the damage and the identity file's for the rest.
func (s *store) load() (entries []entry, damage, err error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		s.wasMissing = true
		return nil, nil, nil
	} else if err != nil {
		return nil, nil, fmt.Errorf("position file: %w", err)
	}
	places, damage := parsePlaces(data)

	var ids identities
	if data, err := os.ReadFile(s.path + identitySuffix); err != nil || json.Unmarshal(data, &ids) != nil || ids.Version != identityVersion {
		ids = identities{} // The positions stand without it, as Flume's do.
	}
	proofs := ids.proofsFor(places, damage == nil)
	if damage != nil {
		for _, e := range ids.Files {
			places = append(places, e.place)
		}
	}
	have := map[place]bool{}
	for _, p := range places {
		key := place{Inode: p.Inode, File: p.File}
		// Two of our own are of a log and of a later file that has got its inode.
		isOwn := damage == nil && proofs[p].known
		if p.Pos >= 0 && (!have[key] || isOwn && !slices.ContainsFunc(entries, func(e entry) bool { return e.place == p })) {
			have[key] = true
			entries = append(entries, entry{p, proofs[p]})
		}
	}
	s.stored = entries
	return entries, damage, nil
}

// parsePlaces returns what precedes any damage. Flume leaves an empty file when
// it has no positions.
func parsePlaces(data []byte) (places []place, err error) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		return nil, nil
	}
	d := json.NewDecoder(bytes.NewReader(data))
	if token, err := d.Token(); err != nil || token != json.Delim('[') {
		return nil, errors.New("it is not a JSON array")
	}
	for d.More() {
		p := place{Pos: -1}
		if err := d.Decode(&p); err != nil {
			return places, err
		}
		if p.Pos < 0 || p.File == "" {
			return places, fmt.Errorf("entry %d lacks a position or a file", len(places)+1)
		}
		places = append(places, p)
	}
	_, err = d.Token()
	return places, err
}

// save replaces both files, unless nothing has changed.
func (s *store) save(entries []entry) error {
	// Each use of slices.SortFunc on a struct would add 20 kB to every agent.
	sort.Slice(entries, func(i, j int) bool { return comparePlaces(entries[i].place, entries[j].place) < 0 })
	if s.written && slices.Equal(entries, s.stored) {
		return nil
	}
	ids := identities{Version: identityVersion, Files: make([]entry, 0, len(entries))}
	places := make([]place, len(entries))
	for i, e := range entries {
		places[i] = e.place
		if e.known {
			ids.Files = append(ids.Files, e)
		}
	}
	for _, e := range s.stored {
		i, samePlace := slices.BinarySearchFunc(places, e.place, comparePlaces)
		if e.known && (!samePlace || entries[i] != e) {
			ids.Previous = append(ids.Previous, e)
		}
	}
	if err := writeJSON(s, s.path+identitySuffix, ids); err != nil {
		return err
	}
	if err := writeJSON(s, s.path, places); err != nil {
		return err
	}
	s.stored, s.written = entries, true
	return nil
}

func comparePlaces(a, b place) int {
	return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Inode, b.Inode), cmp.Compare(a.Pos, b.Pos))
}

func writeJSON[T identities | []place](s *store, path string, value T) error {
	data, err := json.Marshal(value)
	if err == nil {
		err = disk.Replace(s.fs, path, data)
	}
	if err == nil && s.durable {
		err = s.fs.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		return fmt.Errorf("saving positions: %w", err)
	}
	return nil
}
