package sql

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/flumec/flumec/runtime/event"
	"github.com/flumec/flumec/runtime/source"
)

// This keeps file channels from having a row twice after a crash. See source.Claimer.
//
// A position counts the rows that were sent. The table may have changed by the next start,
// so a count alone says nothing of which rows a channel has. A start goes on from the place in
// the earliest claim, if every channel has one. A channel that is further on skips rows
// only if they have been read again, and found to be the same.

const (
	// maxProvenRows is the most fingerprints in a proof. A place with more is left out.
	maxProvenRows = 512
	// maxHeldRows bounds a page that grows to compare all that a channel has had.
	maxHeldRows = 1 << 20
)

// tally is how many rows of a stream have been sent, and their sum. The zero value is for no stream.
type tally struct {
	Stream uint64 `json:"stream"`
	Rows   uint64 `json:"rows"`
	Sum    uint64 `json:"sum"`
}

func (t tally) name() string { return strconv.FormatUint(t.Stream, 36) }

// after returns the tally once some rows of a page are sent too.
func (t tally) after(p *page, rows []int) tally {
	const prime = 1099511628211 // as in FNV, so that the order counts
	for _, n := range rows {
		t.Sum = (t.Sum ^ fingerprint(p.text[p.rows[n].start:p.rows[n].end])) * prime
	}
	t.Rows += uint64(len(rows))
	return t
}

// tallyLayout is the fingerprint of the index, and the tally. As in sentLayout, the first
// shows if an operator has moved the index.
const tallyLayout = "%x %x %d %x"

// tallyText returns a place's tally for the status file.
func (p *place) tallyText() string {
	if p.tally.Stream == 0 {
		return ""
	}
	return fmt.Sprintf(tallyLayout, fingerprint([]byte(p.index)), p.tally.Stream, p.tally.Rows, p.tally.Sum)
}

// parseTally is the reverse of tallyText. Text that is not for this index is ignored.
func parseTally(index, text string) (t tally) {
	var owner uint64
	_, err := fmt.Sscanf(text, tallyLayout, &owner, &t.Stream, &t.Rows, &t.Sum)
	if err != nil || owner != fingerprint([]byte(index)) {
		return tally{}
	}
	return t
}

// proof is that of a claim: the tally at its end, and the place as the status file has it.
type proof struct {
	Tally    tally  `json:"tally"`
	HasPlace bool   `json:"hasPlace,omitempty"`
	Index    []byte `json:"index,omitempty"`
	Sent     string `json:"sent,omitempty"`
}

// claims is what the source knows of the channels' claims.
type claims struct {
	out   source.Claimer // nil if no channel has a use for claims
	tally tally          // of the source's place
	// held is how far the channels that are further on had come before this start.
	held []tally
	// savedRows is the count in the status file.
	savedRows atomic.Uint64
}

// startClaiming follows the loading of the status file, which then names a stream.
func (s *Source) startClaiming() error {
	out, ok := s.out.(source.Claimer)
	if !ok || !out.Claiming() {
		return nil
	}
	c := &s.claims
	c.out = out
	c.tally = parseTally(s.place.index, s.position.saved.Tally)
	if c.tally.Stream == 0 {
		c.tally.Stream = newStream()
	}
	c.savedRows.Store(c.tally.Rows)
	s.reach(s.place, 0)
	return s.position.save(0)
}

func newStream() uint64 { return rand.Uint64() | 1 }

// takeUpClaims moves on as far as every channel has come. It follows a bookmark's skip.
func (s *Source) takeUpClaims() {
	c := &s.claims
	if c.out == nil {
		return
	}
	obsolete := map[string]uint64{}
	var proofs []proof
	isEverywhere, isDoubtful := false, false
	for _, claim := range c.out.Claims() {
		if claim.Stream != c.tally.name() {
			obsolete[claim.Stream] = source.AllOfIt
			continue
		}
		var p proof
		err := json.Unmarshal(claim.Proof, &p)
		isDoubtful = isDoubtful || err != nil || c.savedRows.Load() < claim.From
		isEverywhere = claim.IsEverywhere
		proofs = append(proofs, p)
	}
	c.out.Forget(obsolete)
	if isDoubtful || c.tally.Stream == 0 {
		s.beginStream()
		return
	}

	var earliest proof
	for i, p := range proofs {
		if i == 0 || p.Tally.Rows < earliest.Tally.Rows {
			earliest = p
		}
	}
	if isEverywhere && earliest.HasPlace && earliest.Tally.Rows > c.tally.Rows {
		c.tally = earliest.Tally
		s.reach(*parsePlace(string(earliest.Index), earliest.Sent), s.lastMark)
	}
	for _, p := range proofs {
		if p.Tally.Rows > c.tally.Rows {
			c.held = append(c.held, p.Tally)
		}
	}
}

// beginStream has no channel skip any of the rows to come.
func (s *Source) beginStream() {
	c := &s.claims
	c.out.Forget(map[string]uint64{c.tally.name(): source.AllOfIt})
	c.tally.Stream = newStream()
	c.held = nil
	s.reach(s.place, s.lastMark)
}

// maxRows returns how many new rows to ask for. It is 0 or less for all.
func (s *Source) maxRows() int64 {
	limit := int64(s.config.MaxRows)
	for _, held := range s.claims.held {
		if rows := held.Rows - s.claims.tally.Rows; limit > 0 && rows <= maxHeldRows {
			limit = max(limit, int64(rows))
		}
	}
	return limit
}

// compareHeld comes before the put of some rows of the page. Unless they begin with all
// that each channel has had, they are all taken for new.
func (s *Source) compareHeld(rows []int) {
	c := &s.claims
	differs := slices.ContainsFunc(c.held, func(held tally) bool {
		count := held.Rows - c.tally.Rows
		return count > uint64(len(rows)) || c.tally.after(&s.page, rows[:count]) != held
	})
	if differs {
		s.beginStream()
	}
	c.held = nil
}

// addRun tells the channels which rows a batch has. placeAfter gives the place for when so
// many of them are put.
func (s *Source) addRun(b *event.Batch, rows []int, placeAfter func(n int) place) {
	c := &s.claims
	if c.out == nil {
		return
	}
	positions := make([]uint64, len(rows))
	for i := range positions {
		positions[i] = c.tally.Rows + uint64(i)
	}
	b.Provenance.Runs = []event.Run{{
		Stream:    c.tally.name(),
		Positions: positions,
		Ordered:   true,
		Saved:     c.savedRows.Load(),
		Proof: func(n int) []byte {
			p := proof{Tally: c.tally.after(&s.page, rows[:n])}
			if at := placeAfter(n); len(at.rows) <= maxProvenRows {
				p.HasPlace = true
				p.Index = []byte(at.index)
				p.Sent = at.sent()
			}
			data, _ := json.Marshal(p) // Numbers and text cannot fail.
			return data
		},
	}}
}

// count adds rows that were put to the tally.
func (c *claims) count(p *page, rows []int) {
	if c.out != nil {
		c.tally = c.tally.after(p, rows)
	}
}

// save writes the status file, and has the channels forget what that covers. Calls must not overlap.
func (s *Source) save() error {
	before := s.position.place
	if err := s.position.save(s.out.Safe()); err != nil {
		return err
	}
	if saved := s.position.place; s.claims.out != nil && saved != before {
		s.claims.savedRows.Store(saved.tally.Rows)
		s.claims.out.Forget(map[string]uint64{saved.tally.name(): saved.tally.Rows})
	}
	return nil
}
