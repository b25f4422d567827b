package sql

import "slices"

// maxRewrites is after how many polls in a row, each of which found all the rows of
// the same index changed, the query is taken to give other values every time.
const maxRewrites = 10

// history is what the polls so far have shown of the index.
type history struct {
	hasTies  bool // Two rows have had the same index.
	rewrites int  // See maxRewrites.
}

// walk moves a place over the rows of a page that are yet to be sent.
type walk struct {
	page  *page
	fresh []int // those rows
	place place // covers the first done of them
	done  int
	// keepsAll is set if the next query may return rows whose index is not the place's,
	// byte for byte. To a server, "a" may equal "A", and 1.0 equals 1.00.
	keepsAll bool
}

// newWalk sorts out the rows of s.page that were sent before. With cut set, a limit
// may have left rows out.
func (s *Source) newWalk(cut bool) *walk {
	p, from := &s.page, &s.place
	w := &walk{page: p, keepsAll: !p.exact, place: place{index: from.index, inclusive: from.inclusive}}

	// Equal rows have equal fingerprints, so these are counted.
	unseen := make(map[uint64]int, len(from.rows))
	for _, row := range from.rows {
		unseen[row]++
	}
	var unknownTies []int
	endsInSent := false
	for n := range p.rows {
		isTie := p.hasIndex(n, from.index)
		endsInSent = isTie
		if len(unseen) > 0 {
			row := fingerprint(p.body(n))
			if unseen[row] > 0 {
				unseen[row]--
				w.remember(n)
				w.keepsAll = w.keepsAll || !isTie
				endsInSent = true
				continue
			}
		}
		w.fresh = append(w.fresh, n)
		if isTie {
			unknownTies = append(unknownTies, n)
		}
	}

	if s.areEdits(len(unknownTies), w.place.ties) {
		for _, n := range unknownTies {
			w.remember(n)
		}
		w.fresh = slices.DeleteFunc(w.fresh, func(n int) bool { return p.hasIndex(n, from.index) })
	} else if cut && endsInSent {
		// The sent rows that are not in the page may lie beyond its end.
		w.place.rows = slices.Clone(from.rows)
		w.place.ties = from.ties
	}
	return w
}

// areEdits judges the rows that have the place's index, and are like no row that was
// sent. It reports whether they are sent rows that have changed. Where that is
// unclear it reports false, since to repeat a row is better than to lose one.
func (s *Source) areEdits(unknown, unchanged int) bool {
	missing := s.place.ties - unchanged
	if unknown == 0 || unknown > missing {
		s.history.rewrites = 0
		return false
	}
	if unchanged == 0 {
		s.history.rewrites++
	}
	isKey := !s.page.timed && !s.history.hasTies && s.place.ties == 1
	return isKey || s.query.volatile || s.history.rewrites > maxRewrites
}

func (w *walk) remember(n int) {
	w.place.rows = append(w.place.rows, fingerprint(w.page.body(n)))
	if w.page.hasIndex(n, w.place.index) {
		w.place.ties++
	}
}

// advance returns the place for when the first done fresh rows are put.
func (w *walk) advance(done int) place {
	p := w.page
	rows := w.fresh[w.done:done]
	w.done = done
	last := rows[len(rows)-1]

	// Rows in no order let the index move only once they are all put.
	switch {
	case done == len(w.fresh) && p.unordered:
		w.moveTo(p.highest)
	case done == len(w.fresh):
		w.moveTo(len(p.rows) - 1)
	case !p.unordered:
		w.moveTo(last)
	}
	mayReturn := w.keepsAll || p.unordered && done < len(w.fresh)
	for _, n := range rows {
		if mayReturn || p.hasIndex(n, w.place.index) {
			w.remember(n)
		}
	}
	return w.place
}

// preview is advance, but leaves the walk where it is. The place is valid until the next call of either.
func (w *walk) preview(done int) place {
	ahead := *w
	return ahead.advance(done)
}

// moveTo gives the place the index of row n.
func (w *walk) moveTo(n int) {
	p := w.page
	if p.hasIndex(n, w.place.index) {
		return
	}
	w.place.index = string(p.index(n))
	w.place.inclusive = true
	w.place.ties = 0
	// In rows of no order, some that have this index may have been put long before.
	if !w.keepsAll && !p.unordered {
		w.place.rows = nil
	}
}
