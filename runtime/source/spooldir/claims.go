package spooldir

import (
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/flumec/flumec/runtime/component"
	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/internal/store/disk"
	"github.com/flumec/flumec/runtime/source"
)

// This keeps file channels from having an event twice after a crash. See source.Claimer.
//
// A stream is one version of a file, from when it is first read until it is retired.
// The high bits of a position are an offset at which reading can resume. The low bits
// count the events since, for formats that cannot resume at each. The event that reaches
// the next such offset has the last position before it.
const (
	countBits = 24
	maxCount  = 1<<countBits - 1
	maxOffset = 1<<(64-countBits) - 1
)

func positionOf(offset int64) uint64 { return uint64(min(offset, maxOffset)) << countBits }

// stream is a file that has not been retired.
type stream struct {
	name string
	version
	saved   int64 // the offset in the tracker
	wasRead bool  // since this start
	// held is how far each channel had it before this start.
	held []heldPart
}

type heldPart struct {
	from, end uint64
	progress  progress
}

// proof is that of a claim.
type proof struct {
	Path     []byte   `json:"path"` // A string would lose bytes that are not UTF-8.
	Size     int64    `json:"size"`
	Modified int64    `json:"modified"`
	Progress progress `json:"progress"`
}

// claims is what the spooler knows of the channels' claims.
type claims struct {
	out     source.Claimer     // nil if no channel has a use for claims
	streams map[string]*stream // by path
	// retired are the files whose retirement a power cut could still undo.
	retired   []retiredFile
	positions []uint64
}

type retiredFile struct{ path, stream string }

// inheritClaims finds the streams of the files that were being read at a crash.
func (s *spooler) inheritClaims() {
	out, ok := s.out.(source.Claimer)
	if !ok || !out.Claiming() {
		return
	}
	c := &s.claims
	c.out = out
	c.streams = map[string]*stream{}
	unused := map[string]uint64{}
	for _, claim := range out.Claims() {
		var p proof
		err := json.Unmarshal(claim.Proof, &p)
		path := string(p.Path)
		st := c.streams[path]
		if err != nil || st != nil && st.name != claim.Stream {
			unused[claim.Stream] = source.AllOfIt
			continue
		}
		if st == nil {
			st = &stream{name: claim.Stream, version: version{p.Size, p.Modified}}
			c.streams[path] = st
		}
		st.held = append(st.held, heldPart{from: claim.From, end: claim.End, progress: p.Progress})
	}
	out.Forget(unused)
}

// numbering gives positions to the events of one reading of a file.
type numbering struct {
	stream *stream // nil if they get none
	offset int64   // the last at which reading can resume
	count  uint64  // of the events since
}

// numberFrom chooses the stream of a file that is about to be read from an offset.
func (s *spooler) numberFrom(offset int64, f spooled, file io.ReaderAt) numbering {
	if s.claims.out == nil {
		return numbering{}
	}
	// After a crash, a tracker that is behind a claim would be taken for an operator's edit.
	saved := s.progress[f.path].Offset
	if saved > 0 && s.unsaved {
		_ = s.save() // The next settle tries again, and reports.
	}
	st := s.claims.streams[f.path]
	// A file that is read from its top once more may have been replaced.
	if st == nil || st.version != f.version || st.wasRead && offset == 0 || !st.fits(file, saved) {
		st = s.beginStream(f, saved)
	}
	st.saved = saved
	st.wasRead = true
	return numbering{stream: st, offset: offset}
}

// fits reports whether a file has what the channels have had, and has not been moved back.
func (st *stream) fits(file io.ReaderAt, saved int64) bool {
	if saved < st.saved {
		return false
	}
	for _, held := range st.held {
		now, err := progressAt(file, held.progress.Offset)
		if err != nil || now != held.progress || positionOf(saved) < held.from {
			return false
		}
	}
	return true
}

// beginStream replaces any stream that a file has.
func (s *spooler) beginStream(f spooled, saved int64) *stream {
	c := &s.claims
	if old := c.streams[f.path]; old != nil {
		c.out.Forget(map[string]uint64{old.name: source.AllOfIt})
	}
	st := &stream{name: strconv.FormatUint(rand.Uint64(), 36), version: f.version, saved: saved}
	c.streams[f.path] = st
	return st
}

// number returns the positions of the next events, from their offsets to resume at. It
// reports false if one has none.
func (n *numbering) number(positions []uint64, resume []int64) ([]uint64, bool) {
	for _, offset := range resume {
		switch {
		case offset < n.offset || offset >= maxOffset || n.count >= maxCount:
			return positions, false
		case offset == n.offset:
			positions = append(positions, positionOf(offset)+n.count)
			n.count++
		default:
			positions = append(positions, positionOf(offset)-1)
			n.offset = offset
			n.count = 0
		}
	}
	return positions, true
}

// isCutAlike reports whether, among some events, one ends wherever a channel's last did.
// It may not if the deserializer's settings have changed.
func (st *stream) isCutAlike(from uint64, positions []uint64) bool {
	for _, held := range st.held {
		isAmong := from < held.end && held.end-1 <= positions[len(positions)-1]
		if isAmong && !slices.Contains(positions, held.end-1) {
			return false
		}
	}
	return true
}

// addRun tells the channels where the events of a batch come from.
func (s *spooler) addRun(b *event.Batch, n *numbering, f spooled, file io.ReaderAt) {
	if n.stream == nil || len(s.resume) == 0 {
		return
	}
	from := positionOf(n.offset) + n.count
	positions, ok := n.number(s.claims.positions[:0], s.resume)
	s.claims.positions = positions
	if !ok {
		n.stream = nil
		return
	}
	if !n.stream.isCutAlike(from, positions) {
		n.stream = s.beginStream(f, n.stream.saved)
		n.stream.wasRead = true
	}
	b.Provenance.Runs = []event.Run{{
		Stream:    n.stream.name,
		Positions: positions,
		Ordered:   true,
		Saved:     positionOf(n.stream.saved),
		Proof: func(events int) []byte {
			p, err := progressAt(file, s.resume[events-1])
			if err != nil {
				return nil // The next start drops the claim.
			}
			data, _ := json.Marshal(proof{Path: []byte(f.path), Size: f.size, Modified: f.modified, Progress: p}) // Numbers and bytes cannot fail.
			return data
		},
	}}
}

// forgetSaved follows a save of the tracker.
func (s *spooler) forgetSaved() {
	c := &s.claims
	if c.out == nil {
		return
	}
	below := map[string]uint64{}
	for path, p := range s.progress {
		if st := c.streams[path]; st != nil && p.Offset > st.saved {
			st.saved = p.Offset
			below[st.name] = positionOf(p.Offset)
		}
	}
	c.out.Forget(below)
}

// endStream follows a file's retirement. Whatever comes under its name from now on is new.
func (c *claims) endStream(path string) {
	if c.out == nil {
		return
	}
	retired := retiredFile{path: path}
	if st := c.streams[path]; st != nil {
		retired.stream = st.name
	}
	c.retired = append(c.retired, retired)
	delete(c.streams, path)
}

// forgetRetired has the channels forget files, once no power cut can bring those back.
func (s *spooler) forgetRetired() {
	c := &s.claims
	if len(c.retired) == 0 {
		return
	}
	below := map[string]uint64{}
	var dirs []string
	for _, retired := range c.retired {
		below[retired.stream] = source.AllOfIt
		changed := retired.path
		if s.config.TrackingPolicy == "tracker_dir" && s.config.DeletePolicy != "immediate" {
			changed = s.marker(changed)
		}
		dirs = append(dirs, filepath.Dir(changed))
	}
	c.retired = nil
	slices.Sort(dirs)
	var err error
	for _, dir := range slices.Compact(dirs) {
		err = errors.Join(err, disk.OS{}.SyncDir(dir))
	}
	if err != nil {
		s.env.Warn("cannot sync a folder, so a power cut may repeat its finished files", component.Err(err))
	}
	c.out.Forget(below)
}

// forgetAbsent has the channels forget the files that a whole listing has not found.
func (c *claims) forgetAbsent(present map[string]bool) {
	if len(c.streams) == 0 {
		return
	}
	below := map[string]uint64{}
	for path, st := range c.streams {
		if !present[path] {
			below[st.name] = source.AllOfIt
			delete(c.streams, path)
		}
	}
	c.out.Forget(below)
}
